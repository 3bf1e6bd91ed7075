"""Read from a scored table what a chart of its uses needs, without holding all its texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.tables import Rows, Table
from senselens.tables.table import PREFIX
from senselens.text.uses import Use
from senselens.views.charts.parts import distinct, excerpt, short


@dataclass(frozen=True)
class Scored:
    """The rows that have scores."""

    rows: np.ndarray
    """Their positions in the table."""
    scores: np.ndarray
    """(rows, scales)."""
    groups: np.ndarray
    """Each row's position in `names`."""
    names: list[str]

    @classmethod
    def of(cls, table: Table, scales: Sequence[str], by: str | None, most: int) -> "Scored":
        """Past `most` groups, the smallest become one."""
        columns = [table.find(PREFIX + name) or table.require(name) for name in scales]
        grouping = None if by is None else table.require(by)
        numbers, cells = [np.empty((0, len(columns)), np.float32)], [pl.Series(dtype=pl.String)]
        for batch in table.batches():
            numbers.append(np.stack([batch.floats(c) for c in columns], axis=1, dtype=np.float32))
            cells.append(pl.Series(batch.cells(grouping), dtype=pl.String))
        scores = np.concatenate(numbers)
        rows = np.flatnonzero(np.isfinite(scores).all(axis=1))
        if not len(rows):
            raise InputError(f"No row of {table.name} has scores, so there is nothing to draw.")
        return cls(rows, scores[rows], *_grouped(pl.concat(cells).gather(rows), most))

    def members(self, group: int) -> np.ndarray:
        return np.flatnonzero(self.groups == group)

    def sample(self, size: int) -> np.ndarray:
        """About `size` of the rows, by a fixed seed, with each group's extremes on each scale."""
        if len(self.rows) <= size:
            return np.arange(len(self.rows))
        random = np.random.default_rng(0)
        chosen = [random.choice(len(self.rows), size, replace=False)]
        for members in map(self.members, range(len(self.names))):
            scores = self.scores[members]
            chosen += [members[scores.argmin(axis=0)], members[scores.argmax(axis=0)]]
        return np.unique(np.concatenate(chosen))


def uses_at(table: Table, rows: np.ndarray, text_column: str | None = None) -> Iterator[Use]:
    """The uses in these rows, which ascend. A row without a target has an empty one."""
    text = table.require(text_column) if text_column else table.find(*TEXT_COLUMNS, "word")
    start, end = (table.find(PREFIX + name, name) for name in ("start", "end"))
    first = 0
    for batch in table.batches():
        wanted = rows[(rows >= first) & (rows < first + batch.frame.height)] - first
        first += batch.frame.height
        part = Rows(batch.name, batch.frame[wanted], [batch.numbers[at] for at in wanted])
        texts = part.frame[text].cast(pl.String).fill_null("") if text else part.cells(None)
        yield from map(_use, texts, part.cells(start), part.cells(end))


def caption(use: Use, length: int) -> str:
    return excerpt(use.text, use.start, use.end, length) if use.target else short(use.text, length)


def _use(text: str, start: str, end: str) -> Use:
    offsets = [cell.removesuffix(".0") for cell in (start, end)]
    first, last = map(int, offsets) if all(map(str.isdecimal, offsets)) else (0, 0)
    return Use(text, first, last).unbracketed()


def _grouped(cells: pl.Series, most: int) -> tuple[np.ndarray, list[str]]:
    counts = cells.alias("cell").value_counts().sort("count", "cell", descending=[True, False])
    kept = counts["cell"] if counts.height <= most else counts["cell"].head(most - 1)
    as_numbers = kept.cast(pl.Float64, strict=False)
    kept = kept.sort() if as_numbers.has_nulls() else kept.gather(as_numbers.arg_sort())
    groups = cells.replace_strict(kept, range(len(kept)), default=len(kept)).to_numpy()
    names = [short(cell, 40) or "(empty)" for cell in kept]
    if others := counts.height - len(kept):
        names.append(f"{others:,} other groups")
    return groups, distinct(names)
