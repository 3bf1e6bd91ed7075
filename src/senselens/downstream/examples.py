"""A table of texts or pairs for a classifier, with their labels if it has any."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.progress import notice
from senselens.stats.labels import tidied
from senselens.tables import Rows, TableLike, read_table
from senselens.text.targets import fold

if TYPE_CHECKING:  # it brings in torch, which a bad table should not have to wait for
    from senselens.downstream.states import Text

MAX_TEXTS = 500_000
_PAIR_COLUMNS = (
    ("text", "text_pair"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("question", "context"),
    ("#1 String", "#2 String"),
)


@dataclass(frozen=True)
class Examples:
    """`texts` come from the positions `kept` of `rows`."""

    texts: list["Text"]
    label: str | None
    rows: Rows
    kept: list[int]
    notes: list[str]

    def classes(self) -> list[str]:
        """The labels, each as it is first spelled, whatever its case or a closing full stop."""
        cells = _labels(self.rows, self.label)[self.kept]
        spellings: dict[str, str] = {}
        return [spellings.setdefault(fold(cell).rstrip("."), cell) for cell in cells]

    def numbers(self) -> np.ndarray:
        return self.rows.floats(self.label or "")[self.kept]


def read_examples(
    table: TableLike,
    *,
    label: str | None = None,
    text_column: str | None = None,
    pair_column: str | None = None,
) -> Examples:
    """Rows that lack a text or their label are left out, with a notice."""
    usual = [*TEXT_COLUMNS, *(name for pair in _PAIR_COLUMNS for name in pair)]
    named = [name for name in (label, pair_column) if name]
    rows = read_table(table, expect=named + ([text_column] if text_column else usual))
    if rows.frame.height > MAX_TEXTS:
        raise InputError(f"{rows.name} has over {MAX_TEXTS:,} rows; give a sample of it.")
    label = rows.require(label) if label else None
    parts = list(zip(*map(rows.cells, _text_columns(rows, text_column, pair_column)), strict=True))
    labelled = _labels(rows, label).is_not_null() | (label is None)
    whole = [all(texts) and has_label for texts, has_label in zip(parts, labelled, strict=True)]
    kept, notes = np.flatnonzero(whole).tolist(), []
    wanted = "a text and a label" if label else "a text"
    if not kept:
        raise InputError(f"No row of {rows.name} has {wanted}; check the file.")
    if len(kept) < len(whole):
        notes.append(
            f"Left out {len(whole) - len(kept):,} of {len(whole):,} rows for want of {wanted}; "
            f"the first is row {rows.numbers[whole.index(False)]}."
        )
        notice(notes[0])
    texts = [parts[row] if len(parts[row]) == 2 else parts[row][0] for row in kept]
    return Examples(texts, label, rows, kept, notes)


def _labels(rows: Rows, column: str | None) -> pl.Series:
    return tidied(pl.Series(rows.cells(column), dtype=pl.String))


def _text_columns(rows: Rows, text_column: str | None, pair_column: str | None) -> list[str]:
    if not (text_column or pair_column):
        for pair in _PAIR_COLUMNS:
            if all(map(rows.find, pair)):
                if rows.find(*TEXT_COLUMNS):
                    notice(f"The columns {pair[0]} and {pair[1]} are read as pairs of texts.")
                return [rows.require(name) for name in pair]
    first = rows.require(text_column) if text_column else rows.require(*TEXT_COLUMNS)
    return [first, rows.require(pair_column)] if pair_column else [first]
