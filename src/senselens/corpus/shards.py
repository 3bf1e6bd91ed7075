"""Cut a table into shards: the pieces that are worked on, saved and resumed one by one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.query import Finding
from senselens.tables import Table, as_text, our_column
from senselens.tables.cells import are_nested
from senselens.tables.table import TEXT_COLUMNS as TEXT_COLUMNS

_DWUG_OFFSETS = "indexes_target_token"
_ROW_COST = 40


@dataclass(frozen=True)
class Shard:
    """Consecutive rows of a table."""

    first: int
    """The position of its first row in the table."""
    inputs: pl.DataFrame
    """What bears on the targets, a column for each role, `problem`, `group` and `brackets_mark`."""
    kept: np.ndarray | None = None
    """The positions, among the uses found, of those that a sample took."""


@dataclass(frozen=True)
class ColumnRoles:
    """The columns of a table that say where the targets are."""

    roles: dict[str, str | None]
    groups: list[str]
    dwug_offsets: str | None
    brackets_mark: bool = True
    """Whether brackets can contradict offsets. Where few rows have any, they are an editor's."""

    @classmethod
    def of(cls, table: Table, finding: Finding) -> "ColumnRoles":
        text, word = finding.text_column, finding.word_column
        target, start, end = (our_column(table.schema, name) for name in ("target", "start", "end"))
        if not (start and end):
            start = end = None
        roles = {
            "text": table.require(text) if text else table.text_column(),
            "word": table.require(word) if word else table.find("word"),
            "target": target,
            "start": start,
            "end": end,
            "lemma": table.find("lemma"),
            "pos": table.find("pos"),
        }
        groups = [table.require(name) for name in finding.groups]
        return cls(roles, groups, None if start else table.find(_DWUG_OFFSETS))

    def inputs(self, frame: pl.DataFrame, problems: pl.Series) -> pl.DataFrame:
        nothing = pl.Series(dtype=pl.String).clear(frame.height)
        columns = {
            role: nothing if name is None else as_text(frame[name])
            for role, name in self.roles.items()
        }
        if self.dwug_offsets:
            offsets = as_text(frame[self.dwug_offsets]).str.splitn(":", 2).struct
            columns["start"], columns["end"] = offsets[0], offsets[1]
        # As text, a list of tokens would pass for one target in brackets.
        problems = problems.set(are_nested(frame[str(self.roles["text"])]), "text is no string")
        group = nothing.fill_null("")
        for name in self.groups:
            group = (
                group
                + "\x1f"
                + as_text(frame[name])
                .fill_null("")
                .str.replace_all(r"\s", "")
                .str.normalize()
                .str.to_lowercase()
            )
        inputs = pl.DataFrame({**columns, "problem": problems, "group": group})
        return inputs.with_columns(brackets_mark=pl.lit(self.brackets_mark))


def cut(table: Table, layout: ColumnRoles, size: int) -> Iterator[tuple[pl.DataFrame, Shard]]:
    """Yield the rows as they came, and as a shard of about `size` bytes of text."""
    frames: list[pl.DataFrame] = []
    inputs: list[pl.DataFrame] = []
    first = held = 0
    for rows in table.batches():
        problems = pl.Series(dtype=pl.String).clear(rows.frame.height)
        if rows.problems:
            problems.scatter(list(rows.problems), list(rows.problems.values()))
        batch = layout.inputs(rows.frame, problems)
        costs = text_bytes(batch) + _ROW_COST
        for part in slices_of_size(costs, size, held):
            frames.append(rows.frame[part])
            inputs.append(batch[part])
            held += int(costs[part].sum())
            if held >= size:
                yield pl.concat(frames), (shard := Shard(first, pl.concat(inputs)))
                frames, inputs, first, held = [], [], first + shard.inputs.height, 0
    if frames:
        yield pl.concat(frames), Shard(first, pl.concat(inputs))


def text_bytes(inputs: pl.DataFrame) -> np.ndarray:
    return inputs["text"].str.len_bytes().fill_null(0).to_numpy().astype(int)


def slices_of_size(costs: np.ndarray, size: int, held: int = 0) -> Iterator[slice]:
    """Consecutive slices that each just reach `size`, the first with `held` already in it."""
    totals = costs.cumsum()
    start, goal = 0, size - held
    while start < len(costs):
        stop = min(int(np.searchsorted(totals, goal)) + 1, len(costs))
        yield slice(start, stop)
        start, goal = stop, totals[stop - 1] + size
