"""Find a target from brackets, a word or offsets."""

import operator
import re
import reprlib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import regex

from senselens.errors import TargetError
from senselens.progress import notice
from senselens.text.cleaning import addresses, clean
from senselens.text.uses import Span, Use, parse_pos

WordForms = Callable[[str], Collection[str]]
"""From a folded word form to the lemmas that it may be a form of."""

MAX_TEXT_LENGTH = 10_000_000

# Scripts that put no spaces between words: there, every character may begin or end a target.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_JOINERS = "\u00ad\u200c\u200d\u2060"
TOKEN = regex.compile(
    rf"(?V1){_LETTERS}(?:[{_JOINERS}]{_LETTERS})*|[^\s\p{{Cc}}\p{{Cf}}\p{{Pd}}_]\p{{M}}*"
)
"""A word or a sign. Spaces, dashes and underscores separate tokens, so they match each other."""

# The same pattern for Latin letters and common punctuation, in `re`, which is four times as quick.
_LATIN = "".join(map(chr, [*range(0xAD), *range(0xAE, 0x250), *range(0x2010, 0x2028)]))
_LATIN_LETTERS = "".join(regex.findall(r"[\p{L}\p{N}]", _LATIN))
_LATIN_SIGNS = "".join(sign for sign in _LATIN if TOKEN.match(sign) and sign not in _LATIN_LETTERS)
_LATIN_TOKEN = re.compile(f"[{_LATIN_LETTERS}]+|[{re.escape(_LATIN_SIGNS)}]")
_NOT_LATIN = re.compile(f"[^{re.escape(_LATIN)}]")

_FOLDS = str.maketrans("\u2019\u02bc", "''", _JOINERS + "\ufe0f")
APOSTROPHES = "'\u2019\u02bc"
CONTRACTION = regex.compile(rf"[{APOSTROPHES}]t\b", regex.IGNORECASE)
_BRACKETED = regex.compile(r"\[([^\[\]]*)\]")
_VISIBLE = regex.compile(r"(?s)[^\s\p{Cc}\p{Cf}](?:.*[^\s\p{Cc}\p{Cf}])?")
_SURROGATE = regex.compile(r"\p{Cs}")

_quote = reprlib.Repr()
_quote.maxstring = 60
quote = _quote.repr


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The spelling under which words are compared: composed, in lower case, plain apostrophes."""
    return unicodedata.normalize("NFKC", word).lower().translate(_FOLDS)


def locate(
    text: str,
    forms: WordForms,
    *,
    word: str | None = None,
    span: Span | None = None,
    on_more: Callable[[str], None] | None = None,
) -> Use:
    """The one target of a text. Offsets win over `word`, and `word` over brackets.

    Marking brackets are taken out of the text; beside `word` or `span` they are ordinary text.
    `on_more` gets a notice when the word stands there more than once.
    """
    check_text(text)
    if span is not None:
        return _at_offsets(text, span, word, forms)
    if word is not None:
        if not (spans := occurrences(text, word, forms)):
            raise TargetError(
                f"The word {quote(word)} is not in {quote(text)}; "
                "check its spelling, or give its base form."
            )
        if on_more and len(spans) > 1:
            on_more(
                f"{quote(word)} stands {len(spans)} times in {quote(text)}; the one at "
                f"{spans[0][0]} was read. Brackets or offsets pick another."
            )
        return Use(text, *spans[0])
    uses = marked_uses(text)
    if len(uses) > 1:
        raise _several_targets(text, len(uses))
    return uses[0]


def one_use(
    text: str | Use, forms: WordForms, *, word: str | None = None, span: Span | None = None
) -> Use:
    """`find_uses` for a text that must have exactly one target."""
    first, *others = find_uses([text], forms, word=word, span=None if span is None else [span])
    if others:
        raise _several_targets(str(text), 1 + len(others))
    return first


def find_uses(
    texts: Iterable[str | Use],
    forms: WordForms,
    *,
    word: str | Sequence[str] | None = None,
    span: Span | Sequence[Span] | None = None,
) -> list[Use]:
    """Every target of many texts. `word` and `span` are one for all, or one for each."""
    texts = [texts] if isinstance(texts, str | Use) else list(texts)
    one_span = span is None or not any(isinstance(part, Iterable) for part in span)
    words: Any = [word] * len(texts) if word is None or isinstance(word, str) else word
    spans: Any = [span] * len(texts) if one_span else span
    if not len(texts) == len(words) == len(spans):
        raise TargetError(f"Give one word or span for all {len(texts)} texts, or one for each.")
    uses: list[Use] = []
    repeats: list[str] = []
    for text, its_word, its_span in zip(texts, words, spans, strict=True):
        if isinstance(text, Use):
            locate(text.text, forms, span=(text.start, text.end))
            uses.append(replace(text, pos=parse_pos(text.pos)) if text.pos else text)
        elif its_word is None and its_span is None:
            uses += marked_uses(text)
        else:
            uses.append(locate(text, forms, word=its_word, span=its_span, on_more=repeats.append))
    if repeats:
        others = f" {len(repeats) - 1:,} more texts repeat their word." if repeats[1:] else ""
        notice(repeats[0] + others)
    return uses


def marked_uses(text: str) -> list[Use]:
    """A use for every pair of brackets, in the text without them."""
    check_text(text)
    marks = list(_BRACKETED.finditer(text))
    if not marks:
        raise TargetError(f"{quote(text)} has no target; put it in [brackets], or name the word.")
    plain = _BRACKETED.sub(r"\1", text)
    return [
        _visible(plain, mark.start(1) - 2 * before - 1, mark.end(1) - 2 * before - 1, trim=True)
        for before, mark in enumerate(marks)
    ]


def occurrences(text: str, word: str, forms: WordForms) -> list[Span]:
    """Where a word or phrase stands in a text, outside markup and URLs.

    Those with the word's capitals come first, and exact forms before inflected ones.
    """
    cleaned = clean(text)
    spans = _occurrences(cleaned.text, word, forms)
    for first, last in addresses(cleaned.text) if spans else ():
        spans = [(a, b) for a, b in spans if not first <= a < last or (a == first and b >= last)]
    if word != word.lower():
        spans.sort(key=lambda span: not has_capitals_of(cleaned.text[slice(*span)], word))
    return [cleaned.to_written(*span) for span in spans]


def has_capitals_of(target: str, word: str) -> bool:
    """Whether a form of a word has the word's capitals: "NGOs" of "NGO", but not "us" of "US"."""
    pairs = zip(TOKEN.findall(target), TOKEN.findall(word), strict=False)
    letters = (pair for tokens in pairs for pair in zip(*tokens, strict=False))
    return not any(wanted.isupper() and found.islower() for found, wanted in letters)


def _occurrences(text: str, word: str, forms: WordForms) -> list[Span]:
    wanted = folded_tokens(word) if isinstance(word, str) else []
    if not wanted:
        raise TargetError(f"{quote(word)} is no word; name a word of the text.")
    folded, head = folded_tokens(text), wanted[0]
    openers = folded[: max(0, len(folded) - len(wanted) + 1)]
    firsts = [at for at, token in enumerate(openers) if token == head or head in forms(token)]
    if not firsts:
        return []
    tokens = list(islice(_token_pattern(text).finditer(text), firsts[-1] + len(wanted)))
    exact, inflected = [], []
    for first in firsts:
        found = folded[first : first + len(wanted)]
        span = tokens[first].start(), tokens[first + len(wanted) - 1].end()
        if CONTRACTION.match(text, span[1]):  # "won't" holds no form of "win"
            continue
        if found == wanted:
            exact.append(span)
        elif all(a == b or b in forms(a) for a, b in zip(found, wanted, strict=True)):
            inflected.append(span)
    return exact + inflected


def check_text(text: str) -> None:
    """Refuse what no model can read."""
    if not isinstance(text, str):
        raise TargetError(f"A text must be a string, not {quote(text)}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise TargetError(f"The text has over {MAX_TEXT_LENGTH:,} characters; split it.")
    if not text or text.isspace():
        raise TargetError("The text is empty; give a sentence with the word in it.")
    if not text.isascii() and _SURROGATE.search(text):
        raise TargetError(f"{quote(text)} is not valid Unicode; save it as UTF-8.")


def _several_targets(text: str, count: int) -> TargetError:
    return TargetError(
        f"{quote(text)} has {count} targets in brackets; mark one, or name the word."
    )


def _token_pattern(text: str) -> Any:
    return _LATIN_TOKEN if text.isascii() or not _NOT_LATIN.search(text) else TOKEN


def folded_tokens(text: str) -> list[str]:
    """Each of a text's tokens, as `fold` spells it."""
    if text.isascii():
        return _LATIN_TOKEN.findall(text.lower())
    return list(map(fold, _token_pattern(text).findall(text)))


def _at_offsets(text: str, span: Span, word: str | None, forms: WordForms) -> Use:
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise TargetError(f"Offsets are two whole numbers, not {quote(span)}.") from None
    if not 0 <= start < end <= len(text):
        raise TargetError(
            f"The offsets {start} to {end} are no span of the text; "
            f"they need 0 <= start < end <= {len(text)}."
        )
    use = _visible(text, start, end, trim=False)
    if word is not None and word != use.target and not _is_form_of(use.target, word, forms):
        raise TargetError(
            f"The offsets {start} to {end} hold {quote(use.target)}, not {quote(word)}; "
            "correct them, or leave one of the two out."
        )
    return use


def _is_form_of(target: str, word: str, forms: WordForms) -> bool:
    target = clean(target).text
    same_length = len(folded_tokens(target)) == len(folded_tokens(word))
    return same_length and bool(occurrences(target, word, forms))


def _visible(text: str, start: int, end: int, *, trim: bool) -> Use:
    if not (visible := _VISIBLE.search(text, start, end)):
        raise TargetError(f"The target at {start} to {end} is blank; mark a word.")
    return Use(text, *visible.span()) if trim else Use(text, start, end)
