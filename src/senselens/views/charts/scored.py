"""Read from a scored table what a chart of its uses needs, without holding all its texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.scored import uses_of_rows
from senselens.errors import InputError
from senselens.stats.labels import in_order
from senselens.studies.grouped import labels, read_columns
from senselens.tables import Rows, Table, our_column
from senselens.text.uses import Use
from senselens.views.charts.parts import distinct, excerpt, label, short

_LEAST_OF_A_GROUP = 20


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
    means: np.ndarray
    """(groups, scales)."""

    @classmethod
    def of(
        cls,
        table: Table,
        scales: Sequence[str],
        by: str | None,
        most: int,
        means: pl.DataFrame | None = None,
    ) -> "Scored":
        """Past `most` groups, the smallest become one. A contrast's `means` replace the uses'."""
        columns = [our_column(table.schema, name) or table.require(name) for name in scales]
        grouping = None if by is None else table.require(by)
        read = read_columns(table, [grouping, *columns])
        scores = np.column_stack([read.floats(column) for column in columns]).astype(np.float32)
        rows = np.flatnonzero(np.isfinite(scores).all(axis=1))
        if not len(rows):
            raise InputError(f"No row of {table.name} has scores, so there is nothing to draw.")
        scores, groups, names, kept = scores[rows], np.zeros(len(rows), int), [""], [""]
        if grouping is not None:
            groups, names, kept = _grouped(labels(read, grouping).gather(rows), most)
        own = np.array([scores[groups == at].mean(axis=0, dtype=float) for at in range(len(names))])
        for scale, group, mean in () if means is None else means["scale", "group", "mean"].rows():
            if scale in scales and group in kept:
                own[kept.index(group), scales.index(scale)] = mean
        return cls(rows, scores, groups, names, own)

    def members(self, group: int) -> np.ndarray:
        return np.flatnonzero(self.groups == group)

    def sample(self, size: int) -> np.ndarray:
        """About `size` of the rows, by a fixed seed, with each group's extremes and a few more."""
        if len(self.rows) <= size:
            return np.arange(len(self.rows))
        random = np.random.default_rng(0)
        chosen = [random.choice(len(self.rows), size, replace=False)]
        for members in map(self.members, range(len(self.names))):
            scores = self.scores[members]
            chosen += [members[scores.argmin(axis=0)], members[scores.argmax(axis=0)]]
            chosen.append(random.permutation(members)[:_LEAST_OF_A_GROUP])
        return np.unique(np.concatenate(chosen))


def uses_at(table: Table, rows: np.ndarray, text: str | None) -> Iterator[Use]:
    """The uses in these rows, which ascend. `text` is the column of texts."""
    first = 0
    for batch in table.batches():
        wanted = rows[(rows >= first) & (rows < first + batch.frame.height)] - first
        first += batch.frame.height
        part = Rows(batch.name, batch.frame[wanted], [batch.numbers[at] for at in wanted])
        yield from map(Use.unbracketed, uses_of_rows(part, text or table.find("word"), {}))


def caption(use: Use, length: int) -> str:
    return excerpt(use.text, use.start, use.end, length) if use.target else short(use.text, length)


def _grouped(cells: pl.Series, most: int) -> tuple[np.ndarray, list[str], list[str]]:
    """Each row's group, and the groups' names and labels. Rows without a group come last."""
    cells = cells.fill_null("").alias("cell")
    counts = cells.value_counts().sort("count", "cell", descending=[True, False])
    largest = counts["cell"].head(most if counts.height <= most else most - 1)
    kept = in_order(filter(None, largest)) + [""] * ("" in largest)
    groups = cells.replace_strict(kept, range(len(kept)), default=len(kept)).to_numpy()
    names = [label(cell) or "no group" for cell in kept]
    if others := counts.height - len(kept):
        names.append(f"{others:,} other groups")
    return groups, distinct(names), kept
