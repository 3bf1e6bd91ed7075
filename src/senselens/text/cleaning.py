"""Undo what print and the web do to a text, and keep the way back to its offsets as written.

The model and the term search read the cleaned text. Outputs keep the text as the user gave it.
"""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from html.entities import html5
from operator import itemgetter
from typing import Any

import regex

from senselens.text.uses import Span, Use

_Edit = tuple[int, int, str]
"""The start and end of a part of the written text, and what replaces it."""
_START = itemgetter(0)

# Only the names of HTML count, so that "<mask>", "<s>" and "a <b or c> d" stay text.
_INLINE_TAGS = "a|abbr|b|big|cite|code|del|em|font|i|ins|mark|small|span|strike|strong|sub|sup|u"
_BLOCK_TAGS = (
    "article|blockquote|body|br|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr"
    "|html|iframe|img|li|link|meta|nav|ol|p|pre|section|table|tbody|td|th|thead|title|tr|ul"
)
_VALUE = r"""(?:"[^"<]{0,2000}+"|'[^'<]{0,2000}+'|(?:(?!&[lg]t;)[^\s<>])++)"""
_ATTRIBUTES = rf"(?:\s++[\w:-]++={_VALUE}){{0,30}}+\s*+/?"
_TAG = rf"/?(?:{_INLINE_TAGS}|(?P<block>{_BLOCK_TAGS})){_ATTRIBUTES}"
_HIDDEN = rf"(?:script|style){_ATTRIBUTES}>[^<]*+</(?:script|style)|!--[^<]*?--|!doctype[^<>]*+"
# Every pattern opens with a literal sign, which lets the engine skip ahead to it.
_TAGS = {"<": re.compile(f"<(?i:{_TAG}|{_HIDDEN})>"), "&": re.compile(f"&lt;(?i:{_TAG})(?:>|&gt;)")}
_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)")
_BREAK = r"[ \t]*+\r?\n[ \t]*+"
_HYPHEN = re.compile(rf"-(?=\s)(?<=[^\W\d_]-)(?:({_BREAK})|[ \r])([^\W\d_]+)")
_OTHER_HYPHEN = re.compile(rf"[\u2010\u00ac](?<=[^\W\d_].)(?:({_BREAK})|[ \r])([^\W\d_]+)")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}]{1,40}")
_AFTER_SUSPENDED_HYPHEN = frozenset(["and", "or", "to", "und", "oder", "en", "og", "och"])
_INVISIBLE = re.compile(rf"\u00ad(?:{_BREAK})?|[\u2060\ufeff]")
_VARIANT = re.compile(
    "[\ufb00-\ufb06\u017f"  # ligatures and the long s
    "\u00a0\u2009\u202f"  # spaces that do not break
    "\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff]"  # wide, bold and italic letters
)
_URL_ENDING = r"""[^\s<>"\[\]]*[\w/]"""
_URL = regex.compile(rf"://(?<=([A-Za-z]{{2,8}})://){_URL_ENDING}")
_BARE_URL = re.compile(rf"()www\.(?<!\w....){_URL_ENDING}")
_HANDLE = regex.compile(r"(?a)@(?<=([\w.+-]{0,64})@)\w++(?:[.-]\w++)*+")
_ADDRESSES: tuple[Any, ...] = (_URL, _BARE_URL, _HANDLE)


@dataclass(frozen=True, slots=True)
class CleanText:
    """`text`, with the span of each change in the written text and in this one."""

    text: str
    written: tuple[Span, ...] = ()
    cleaned: tuple[Span, ...] = ()

    def to_cleaned(self, start: int, end: int) -> Span:
        return _moved(start, end, self.written, self.cleaned)

    def to_written(self, start: int, end: int) -> Span:
        return _moved(start, end, self.cleaned, self.written)


@lru_cache(maxsize=4)  # A long text is asked for once for each of its uses.
def clean(text: str) -> CleanText:
    """The text with plain letters, whole words, and neither HTML tags nor entities."""
    if not (edits := sorted(_edits(text), key=lambda edit: (edit[0], -edit[1]))):
        return CleanText(text)
    parts: list[str] = []
    written, cleaned = [], []
    done = length = 0
    last = " "
    for start, end, new in edits:
        if start < done:
            continue
        last = text[start - 1] if start > done else last
        if new == " " and (last.isspace() or not text[end : end + 1].strip()):
            new = ""
        parts += text[done:start], new
        length += start - done
        written.append((start, end))
        cleaned.append((length, length + len(new)))
        done, length, last = end, length + len(new), new[-1:] or last
    return CleanText("".join([*parts, text[done:]]), tuple(written), tuple(cleaned))


def cleaned_use(use: Use) -> Use:
    """The use in its cleaned text. A target that cleaning would remove is left as it is."""
    cleaned = clean(use.text)
    if not cleaned.written:
        return use
    start, end = cleaned.to_cleaned(use.start, use.end)
    if not cleaned.text[start:end].strip():
        return use
    return replace(use, text=cleaned.text, start=start, end=end)


def addresses(text: str) -> list[Span]:
    """The URLs, e-mail addresses and @handles of a text. Their parts are not words."""
    return [(found.start(1), found.end()) for kind in _ADDRESSES for found in kind.finditer(text)]


def _edits(text: str) -> Iterator[_Edit]:
    for opening, pattern in _TAGS.items():
        for tag in pattern.finditer(text) if opening in text else ():
            yield *tag.span(), " " if tag["block"] else ""
    if "&" in text:
        for entity in _ENTITY.finditer(text):
            if entity[1][0] == "#" or entity[1] in html5:
                character = _INVISIBLE.sub("", html.unescape("&" + entity[1]))
                yield *entity.span(), _VARIANT.sub(_plain, character)
    if "-" in text:
        yield from _rejoined(text, _HYPHEN)
    if not text.isascii():
        yield from _rejoined(text, _OTHER_HYPHEN)
        yield from ((*sign.span(), "") for sign in _INVISIBLE.finditer(text))
        yield from ((*letter.span(), _plain(letter)) for letter in _VARIANT.finditer(text))


def _plain(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", letter[0])


def _rejoined(text: str, hyphens: re.Pattern[str]) -> Iterator[_Edit]:
    """Join "con- flict". "well-known" keeps its hyphen at a line's end, and "pre- and" stays."""
    for hyphen in hyphens.finditer(text):
        start, end = hyphen.start(), hyphen.start(2)
        before = _LAST_WORD.match(text, 0, start)
        first, second = before[0] if before else "", hyphen[2]
        if second.lower() in _AFTER_SUSPENDED_HYPHEN:
            continue
        may_be_one_word = second.islower() or (first + second).isupper()
        is_compound = not may_be_one_word or is_english_word(f"{first}-{second}")
        if not is_compound and is_english_word(first + second):
            yield start, end, ""
        elif hyphen[1]:
            is_compound = is_compound or (is_english_word(first) and is_english_word(second))
            yield start, end, "-" if is_compound else ""


def is_english_word(word: str) -> bool:
    import simplemma  # Most texts never need its word list, which takes a moment to load.

    return bool(word) and simplemma.is_known(
        unicodedata.normalize("NFKC", word).lower(), "en", low_memory=True
    )


def _moved(start: int, end: int, old: tuple[Span, ...], new: tuple[Span, ...]) -> Span:
    """A span on the other side of the changes. It takes in any change that it covers in part."""
    if (at := bisect_right(old, start, key=_START) - 1) >= 0:
        start = new[at][0] if start < old[at][1] else new[at][1] + start - old[at][1]
    if (at := bisect_left(old, end, key=_START) - 1) >= 0:
        end = new[at][1] + max(0, end - old[at][1])
    return start, end
