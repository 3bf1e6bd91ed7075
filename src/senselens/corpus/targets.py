"""The one target of a row, or the reason why it has none."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from senselens.errors import InputError, TargetError
from senselens.text.targets import MAX_TEXT_LENGTH, WordForms, locate, marked_uses, occurrences
from senselens.text.uses import Use, parse_pos

OK = "ok"
NO_TARGET = "no target"
_REPEATED = "the word occurs more than once, and its first occurrence is taken"
_BRACKETED = "a word names the target, so the model reads the brackets around it as text"
_BRACKET_REACH = 8

_Offsets = tuple[str | None, str | None]


class RowTarget(NamedTuple):
    """`start` and `end` index the cell as written. `use` is what the model reads."""

    status: str
    use: Use | None = None
    start: int | None = None
    end: int | None = None
    by_offsets: bool = False
    note: str | None = None


def text_problem(text: str | None) -> str | None:
    if not text or text.isspace():
        return "empty text"
    return f"text over {MAX_TEXT_LENGTH:,} characters" if len(text) > MAX_TEXT_LENGTH else None


def locate_row(
    text: str, word: str | None, target: str | None, offsets: _Offsets, forms: WordForms
) -> RowTarget:
    """Offsets win over `word`, and `word` over brackets. A `target` cell comes last."""
    if any(offsets):
        return _by_offsets(text, word, target, offsets, forms)
    if word:
        return _by_word(text, word, forms)
    located = _by_brackets(text)
    if located.status == NO_TARGET and target:
        named = _by_word(text, target, forms)
        return named if named.use else located
    return located


def every_occurrence(first: RowTarget, word: str, forms: WordForms) -> list[RowTarget]:
    """A target for each use of the word in the row's text, unless offsets picked one."""
    if (use := first.use) is None or first.by_offsets:
        return [first]
    return [
        RowTarget(OK, unmarked(replace(use, start=start, end=end)), start, end)
        for start, end in sorted(occurrences(use.text, word, forms))
    ]


def unmarked(use: Use) -> Use:
    """A use without its brackets, if they mark this very target.

    Our own output gives a marked target by offsets, and must read back to the same result.
    """
    if "[" in use.text[max(0, use.start - _BRACKET_REACH) : use.start]:
        marked = _by_brackets(use.text)
        if marked.use and (marked.start, marked.end) == (use.start, use.end):
            return marked.use
    return use


def with_lemma(located: RowTarget, lemma: str | None, pos: str | None) -> RowTarget:
    """Narrow a use's senses. A lemma such as `lane_nn` carries its own part of speech."""
    if (use := located.use) is None or not (lemma or pos):
        return located
    stem, _, tag = (lemma or "").rpartition("_")
    if stem and tag.lower() in ("nn", "vb", "jj", "rb"):
        lemma, pos = stem, tag
    try:
        use = Use(use.text, use.start, use.end, lemma, pos and parse_pos(pos))
    except InputError:
        return located._replace(status="unknown part of speech", use=None)
    return RowTarget(OK, use, *located[2:])


def _by_offsets(
    text: str, word: str | None, target: str | None, offsets: _Offsets, forms: WordForms
) -> RowTarget:
    try:
        first, last = map(_whole_number, offsets)
    except ValueError:
        return RowTarget("offsets are not two whole numbers")
    if not 0 <= first < last <= len(text):
        return RowTarget("offsets outside the text")
    if text[0] == "'" and text[first:last] != target == text[first + 1 : last + 1]:
        return RowTarget("offsets do not count the text's leading apostrophe")
    try:
        use = locate(text, forms, word=word, span=(first, last))
    except TargetError:
        return RowTarget("offsets contradict the word" if word else "blank target")
    return RowTarget(OK, use if word else unmarked(use), first, last, by_offsets=True)


def _by_word(text: str, word: str, forms: WordForms) -> RowTarget:
    try:
        spans = occurrences(text, word, forms)
    except TargetError:
        spans = []
    if not spans:
        return RowTarget("word not found")
    start, end = spans[0]
    note = _REPEATED if len(spans) > 1 else None
    if text[start - 1 : start] + text[end : end + 1] == "[]":
        note = note or _BRACKETED
    return RowTarget(OK, Use(text, start, end), start, end, note=note)


@lru_cache(maxsize=1)  # a long text may be asked about once for each of its uses
def _by_brackets(text: str) -> RowTarget:
    try:
        use, *others = marked_uses(text)
    except TargetError:
        return RowTarget(NO_TARGET)
    if others:
        return RowTarget("several targets in brackets")
    return RowTarget(OK, use, use.start + 1, use.end + 1)


def _whole_number(cell: str | None) -> int:
    """pandas and spreadsheets write 7 as 7.0 in a column with gaps."""
    number = float(cell or "")
    if not number.is_integer():
        raise ValueError(cell)
    return int(number)
