"""Find a target from brackets, a word or offsets."""

import operator
import re
import reprlib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

import regex

from senselens.errors import TargetError
from senselens.progress import notice
from senselens.text.brackets import has_brackets, target_marks
from senselens.text.cleaning import addresses, clean
from senselens.text.uses import Span, Use, parse_pos

WordForms = Callable[[str], Collection[str]]
"""From a folded word form to the lemmas that it may be a form of."""

MAX_TEXT_LENGTH = 10_000_000
ONLY_NOTES = "brackets hold a note and no target"
OTHER_CAPITALS = "word found only without its capitals"
FROM_ONE = "seem to count from 1"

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
_TWO_LETTERS = regex.compile(rf"(?V1){_LETTERS[:-1]}{{2}}")
_BRACKET_REACH = 8
_VISIBLE = regex.compile(r"(?s)[^\s\p{Cc}\p{Cf}](?:.*[^\s\p{Cc}\p{Cf}])?")
_SURROGATE = regex.compile(r"\p{Cs}")

_quote = reprlib.Repr()
_quote.maxstring = 60
quote = _quote.repr


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The spelling under which words are compared: composed, in lower case, plain apostrophes."""
    return unicodedata.normalize("NFKC", word).lower().translate(_FOLDS)


class Target(NamedTuple):
    """`use` is what the model reads. `start` and `end` index the text as written."""

    use: Use
    start: int
    end: int
    others: int = 0
    """How many more times the word that named the target stands in the text."""


def find_target(
    text: str,
    forms: WordForms,
    *,
    word: str | None = None,
    span: Span | None = None,
    expected: str | None = None,
    cased: bool = False,
    brackets_mark: bool = False,
) -> Target:
    """The one target of a text. Offsets win over `word`, and `word` over brackets.

    Offsets must agree with `word` and cut no word. They must agree with `expected`, a table's
    `target` cell, which names the target where nothing else does, and with `brackets_mark` also
    with the brackets.
    With `cased`, the capitals of `word` count. Only brackets around the target leave the text.
    """
    check_text(text)
    if span is not None:
        return _at_offsets(text, span, word, expected, forms, brackets_mark)
    if word is not None:
        return _of_word(text, word, forms, cased)
    marked = _marked(text)
    if len(marked) > 1:
        raise _several_targets(text, len(marked))
    if not marked and expected and TOKEN.search(expected) and occurrences(text, expected, forms):
        return _of_word(text, expected, forms, cased=False)
    if not marked:
        raise _no_target(text)
    _check_visible(text, marked[0].start, marked[0].end)
    return marked[0]


def locate(
    text: str, forms: WordForms, *, word: str | None = None, span: Span | None = None
) -> Use:
    """The use that `find_target` finds."""
    return find_target(text, forms, word=word, span=span).use


def unmarked(use: Use) -> Use:
    """The use without its brackets, if they mark this target and no other.

    Our own output gives a marked target by offsets, and must read back to the same result.
    """
    if "[" in use.text[max(0, use.start - _BRACKET_REACH) : use.start]:
        marked = _marked(use.text)
        if len(marked) == 1 and (marked[0].start, marked[0].end) == (use.start, use.end):
            return marked[0].use
    return use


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
    repeats: list[tuple[str, Target]] = []
    for text, its_word, its_span in zip(texts, words, spans, strict=True):
        if isinstance(text, Use):
            check_text(text.text)
            _checked_span(text.text, (text.start, text.end))
            uses.append(replace(text, pos=parse_pos(text.pos)) if text.pos else text)
        elif its_word is None and its_span is None:
            uses += marked_uses(text)
        else:
            target = find_target(text, forms, word=its_word, span=its_span)
            uses.append(target.use)
            repeats += [(its_word, target)] if target.others else []
    if repeats:
        (its_word, first), more = repeats[0], len(repeats) - 1
        notice(
            f"{quote(its_word)} stands {first.others + 1} times in {quote(first.use.text)}; the "
            f"one at {first.start} was read. Brackets or offsets pick another."
            + (f" {more:,} more texts repeat their word." if more else "")
        )
    return uses


def marked_uses(text: str) -> list[Use]:
    """A use for every pair of brackets that marks a target, in the text without those."""
    check_text(text)
    if not (marked := _marked(text)):
        raise _no_target(text)
    for target in marked:
        _check_visible(text, target.start, target.end)
    return [target.use for target in marked]


def occurrences(text: str, word: str, forms: WordForms, *, cased: bool = False) -> list[Span]:
    """Where a word or phrase stands in a text, outside markup and URLs.

    Those with the word's capitals come first, and exact forms before inflected ones. With `cased`,
    those without the capitals are left out.
    """
    cleaned = clean(text)
    spans = _occurrences(cleaned.text, word, forms)
    for first, last in addresses(cleaned.text) if spans else ():
        spans = [(a, b) for a, b in spans if not first <= a < last or (a == first and b >= last)]
    if word != word.lower():
        alike = [span for span in spans if has_capitals_of(cleaned.text[slice(*span)], word)]
        spans = alike if cased else list(dict.fromkeys(alike + spans))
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
        f"{quote(text)} has {count} targets in brackets; mark one, or name the word.",
        "several targets in brackets",
    )


def _no_target(text: str) -> TargetError:
    if has_brackets(text):
        return TargetError(
            f"The brackets in {quote(text)} seem to hold a note, and no target; name the word.",
            ONLY_NOTES,
        )
    return TargetError(f"{quote(text)} has no target; put it in [brackets], or name the word.")


def _token_pattern(text: str) -> Any:
    return _LATIN_TOKEN if text.isascii() or not _NOT_LATIN.search(text) else TOKEN


def folded_tokens(text: str) -> list[str]:
    """Each of a text's tokens, as `fold` spells it."""
    if text.isascii():
        return _LATIN_TOKEN.findall(text.lower())
    return list(map(fold, _token_pattern(text).findall(text)))


@lru_cache(maxsize=1)  # A long text is asked about once for each of its uses.
def _marked(text: str) -> list[Target]:
    marks = list(target_marks(text))
    edges = [-1, *(at for mark in marks for at in (mark.start(), mark.end() - 1)), len(text)]
    plain = "".join(text[after + 1 : before] for after, before in pairwise(edges))
    targets = []
    for count, mark in enumerate(marks):
        visible = _VISIBLE.search(text, *mark.span(1))
        start, end = visible.span() if visible else mark.span(1)
        removed = 2 * count + 1
        targets.append(Target(Use(plain, start - removed, end - removed), start, end))
    return targets


def _of_word(text: str, word: str, forms: WordForms, cased: bool) -> Target:
    """The occurrence that brackets mark, or else the first."""
    if not (spans := occurrences(text, word, forms, cased=cased)):
        other_case = cased and occurrences(text, word, forms)
        raise TargetError(
            f"The word {quote(word)} is not in {quote(text)}; "
            "check its spelling, or give its base form.",
            OTHER_CAPITALS if other_case else "word not found",
        )
    for target in _marked(text) if "[" in text else ():
        if (target.start, target.end) in spans:
            return Target(unmarked(Use(text, target.start, target.end)), target.start, target.end)
    return Target(Use(text, *spans[0]), *spans[0], len(spans) - 1)


def _at_offsets(
    text: str,
    span: Span,
    word: str | None,
    expected: str | None,
    forms: WordForms,
    brackets_mark: bool,
) -> Target:
    start, end = _checked_span(text, span)
    held, name = text[start:end], word or expected

    def fault(cause: str, status: str) -> TargetError:
        if text[0] == "'" and name and text[start + 1 : end + 1] == name:
            cause = status = "do not count the text's leading apostrophe"
        elif _counts_from_one(text, start, end, name):
            cause, status = "seem to count from 1, where Python counts from 0", FROM_ONE
        return TargetError(
            f"The offsets {start} to {end} hold {quote(held)}, and {cause}; "
            "correct them, or leave them out.",
            f"offsets {status}",
        )

    if name and not _is_form_of(held, name, forms):
        raise fault(f"not {quote(name)}", f"contradict the {'word' if word else 'target'}")
    marked = _marked(text) if brackets_mark and "[" in text and not name else []
    if marked and not any(each.start - 1 <= start and end <= each.end + 1 for each in marked):
        raise fault("not what the brackets mark", "contradict the brackets")
    if not name and cuts_a_word(text, start, end):
        raise fault("cut a word", "cut a word")
    return Target(unmarked(Use(text, start, end)), start, end)


def _checked_span(text: str, span: Span) -> Span:
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise TargetError(f"Offsets are two whole numbers, not {quote(span)}.") from None
    if not 0 <= start < end <= len(text):
        raise TargetError(
            f"The offsets {start} to {end} are no span of the text; "
            f"they need 0 <= start < end <= {len(text)}.",
            "offsets outside the text",
        )
    _check_visible(text, start, end)
    return start, end


def cuts_a_word(text: str, start: int, end: int) -> bool:
    """Whether a span starts or ends between two letters or digits of a script with spaces."""
    return any(at > 0 and _TWO_LETTERS.match(text, at - 1) for at in (start, end))


def _counts_from_one(text: str, start: int, end: int, name: str | None) -> bool:
    """Whether the offsets give a whole word as R counts them, with or without the last place."""
    spans = [(start - 1, last) for last in (end, end - 1) if 0 < start <= last]
    words = (text[a:b] for a, b in spans if not cuts_a_word(text, a, b))
    return any(word == name if name else word.isalnum() for word in words)


def _is_form_of(target: str, word: str, forms: WordForms) -> bool:
    if target == word:
        return True
    target = clean(target).text
    same_length = len(folded_tokens(target)) == len(folded_tokens(word))
    return same_length and bool(TOKEN.search(word) and _occurrences(target, word, forms))


def _check_visible(text: str, start: int, end: int) -> None:
    if not _VISIBLE.search(text, start, end):
        raise TargetError(f"The target at {start} to {end} is blank; mark a word.", "blank target")
