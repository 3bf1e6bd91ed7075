"""The one target of a row, or the reason why it has none."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from senselens.errors import InputError, TargetError
from senselens.progress import notice
from senselens.tables.cells import NOT_WHOLE, parse_numbers, parse_offsets
from senselens.text.brackets import may_be_a_note
from senselens.text.targets import (
    FROM_ONE,
    MAX_TEXT_LENGTH,
    WordForms,
    find_target,
    occurrences,
    unmarked,
)
from senselens.text.uses import Use, parse_pos

OK = "ok"
NO_TARGET = "no target"
_REPEATED = "the word occurs more than once, and its first occurrence is taken"
_MAY_BE_A_NOTE = "the brackets that mark the target may be a transcriber's, as in [laughter]"
_ENOUGH_ROWS = 12
_CLASS = re.compile(r"(?i)-?\d\d?(\.\d+)?|true|false")

Offsets = tuple[str | None, str | None]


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
    text: str,
    word: str | None,
    target: str | None,
    offsets: Offsets,
    forms: WordForms,
    *,
    cased: bool = False,
    brackets_mark: bool = True,
) -> RowTarget:
    """`find_target` for the cells of a row, with a status in place of an error."""
    try:
        span = parse_offsets(*offsets)
        # In tables for machine learning, `target` is a class such as 1 or true.
        expected = None if target and _CLASS.fullmatch(target) else target
        found = find_target(
            text,
            forms,
            word=word,
            span=span,
            expected=expected,
            cased=cased,
            brackets_mark=brackets_mark,
        )
    except TargetError as error:
        return RowTarget(error.status)
    note = _REPEATED if found.others else None
    if not (span or word) and found.use.text != text and may_be_a_note(found.use.target):
        note = _MAY_BE_A_NOTE
    return RowTarget(OK, found.use, found.start, found.end, span is not None, note)


def brackets_are_rare(texts: pl.Series) -> bool:
    """Whether a table's first texts show that it does not mark its targets with brackets."""
    return len(texts) >= _ENOUGH_ROWS and 5 * texts.str.contains(r"\[.*\]").sum() < len(texts)


def hold_offsets(first: pl.DataFrame, word: str | None, forms: WordForms, columns: str) -> bool:
    """Whether `start` and `end` are offsets, judged by a table's first rows.

    Times would fit a few rows by chance, and give those a wrong target without any sign of it.
    """
    first = first.drop_nulls(["text", "start", "end"])
    rows = [
        locate_row(text, word or own, target, (start, end), forms)
        for text, own, target, start, end in first["text", "word", "target", "start", "end"].rows()
    ]
    statuses = Counter(row.status for row in rows if not (row.use and row.use.target[-1].isspace()))
    if first.height < 2 or 2 * statuses[OK] > first.height:
        return True
    if 2 * statuses[f"offsets {FROM_ONE}"] > first.height:
        raise InputError(
            f"{columns} seem to count from 1, as R does; subtract 1 from each start, "
            "so that they are Python's offsets."
        )
    starts, ends = (parse_numbers(first[name])[0] for name in ("start", "end"))
    follow_on = np.mean((starts[1:] >= ends[:-1]) & (ends[1:] > starts[1:])) >= 0.8
    hardly_fit = first.height >= _ENOUGH_ROWS and 4 * statuses[OK] < first.height
    if follow_on or hardly_fit or statuses[NOT_WHOLE] == first.height:
        notice(f"{columns} do not fit its texts, so they are not taken for the targets' offsets.")
        return False
    return True


def every_occurrence(first: RowTarget, text: str, word: str, forms: WordForms) -> list[RowTarget]:
    """A target for each use of the word in the row's text, unless offsets picked one."""
    if (use := first.use) is None or first.by_offsets:
        return [first]
    return [
        RowTarget(OK, replace(unmarked(Use(text, *span)), lemma=use.lemma, pos=use.pos), *span)
        for span in sorted(occurrences(text, word, forms, cased=True))
    ]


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
