"""Put results beside the rows that they belong to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.finder import UNMATCHED
from senselens.corpus.finding import Finding
from senselens.corpus.job import Job
from senselens.corpus.shards import Shard, runs, text_bytes
from senselens.corpus.summary import BORROWED, Summary
from senselens.corpus.task import Task
from senselens.corpus.worker import VALUE
from senselens.tables import free_name
from senselens.tables.table import BATCH_CHARACTERS


@dataclass(frozen=True)
class Columns:
    """Which columns of a result are shown, and under which names."""

    names: dict[str, str]
    finding: Finding

    @classmethod
    def of(cls, job: Job, task: Task, summary: Summary, result: list[str]) -> "Columns":
        table, layout, finding = job.table, job.layout, job.finding
        shown = ["term"] if finding.searches else []
        if task.has_targets:
            has_offsets = layout.roles["start"] is not None and summary.by_offsets
            shown += ["target"] if has_offsets else ["target", "start", "end"]
        shown += ["status", "note"] if finding.notes or BORROWED in summary.notes else ["status"]
        names = {name: free_name(name, table.schema) for name in shown}
        taken = [*table.schema, *names.values()]
        values = {name: free_name(name[1:], taken) for name in result if name.startswith(VALUE)}
        return cls(names | values, finding)

    def added(self, result: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
        """The positions in the table of the rows to show, and our columns for them."""
        if self.finding.drop_unmatched:
            result = result.filter(pl.col("status") != UNMATCHED)
        added = pl.DataFrame({shown: result[name] for name, shown in self.names.items()})
        return result["row"].to_numpy(), added

    def joined(
        self, rows: pl.DataFrame, shard: Shard, result: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        """A shard's rows with our columns, in pieces: a long text repeats for each of its uses."""
        positions, added = self.added(result)
        positions = positions - shard.first
        sizes = text_bytes(shard.inputs)
        for part in runs(sizes[positions] + 10 * added.width, BATCH_CHARACTERS):
            yield rows[positions[part]].hstack(added[part])
