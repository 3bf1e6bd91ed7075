"""A table, and the uses that are wanted from it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from senselens.corpus.finder import FOUND, Finder, Found
from senselens.corpus.finding import Finding
from senselens.corpus.sampling import draw
from senselens.corpus.shards import TEXT_COLUMNS, Layout, Shard, cut
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import progress
from senselens.store import digest
from senselens.tables import Table, TableLike, open_table

SHARD_BYTES = {"cpu": 200_000, "cuda": 4_000_000}
"""A few seconds of the model's time, which is all that an interruption loses."""

_SPARSE_SHARD_BYTES = 1_000_000


def open_corpus(
    table: TableLike, finding: Finding | None = None, *, skip: Path | None = None
) -> Table:
    """Open a table of texts. `skip` is a file to leave out of a folder."""
    text_column = finding and finding.text_column
    return open_table(table, expect=[text_column] if text_column else TEXT_COLUMNS, skip=skip)


class Job:
    def __init__(self, table: Table, finding: Finding, finder: Finder) -> None:
        self.table, self.finding, self.finder = table, finding, finder
        self.layout = Layout.of(table, finding)

    @property
    def record(self) -> dict[str, Any]:
        terms = self.finder.terms
        listed = terms and {"count": len(terms), "first": terms[:100], "checksum": digest(terms)}
        return {
            "input": {"name": self.table.name, "rows": self.table.height},
            "finding": vars(self.finding) | {"terms": listed, "by": self.finding.groups},
        }

    def shard_size(self, device: str) -> int:
        """Where most text is passed over, a shard needs more of it to fill the model's batches."""
        size = SHARD_BYTES.get(device, SHARD_BYTES["cpu"])
        is_sparse = self.finding.terms is not None or self.finding.sample is not None
        return max(size, _SPARSE_SHARD_BYTES) if is_sparse else size

    def pieces(self, size: int) -> Iterator[tuple[pl.DataFrame, Shard]]:
        return cut(self.table, self.layout, size)

    def shards(self, size: int) -> Iterator[Shard]:
        """Every shard. A sample is drawn first, in a pass of its own."""
        if self.finding.sample is None:
            return (shard for _, shard in self.pieces(size))
        with progress("Sampling", self.table.height) as advance:
            kept = draw(
                (shard for _, shard in self.pieces(size)), self.finder, self.finding, advance
            )
        none = np.empty(0, int)
        return (replace(shard, kept=kept.get(shard.first, none)) for _, shard in self.pieces(size))


def table_uses(
    table: TableLike,
    dictionary: Dictionary,
    finding: Finding | None = None,
    *,
    lemmas: bool = True,
    whole_text: bool = False,
) -> Found:
    """A table's uses, and the reasons of the rows without one. The options are `Finder`'s."""
    finding = finding or Finding()
    finder = Finder(finding, dictionary, lemmas=lemmas, whole_text=whole_text)
    job = Job(open_corpus(table, finding), finding, finder)
    found = [finder.find(shard) for shard in job.shards(_SPARSE_SHARD_BYTES)]
    frame = pl.concat([pl.DataFrame(schema=FOUND), *(each.frame for each in found)])
    return Found(frame, [use for each in found for use in each.uses])
