"""Put results beside the rows that they belong to, and count how the run went."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.query import Finding
from senselens.corpus.shards import Shard, slices_of_size, text_bytes
from senselens.corpus.targets import NO_TARGET, OK
from senselens.corpus.tasks import Task
from senselens.corpus.uses import UNMATCHED, Corpus
from senselens.corpus.worker import TASK_PREFIX
from senselens.errors import InputError
from senselens.progress import notice
from senselens.tables import free_name
from senselens.tables.table import BATCH_CHARACTERS

COUNTED = ["status", "note", "by_offsets"]
NOT_IN_DICTIONARY = "word not in the dictionary, so the definition is another word's"


@dataclass(frozen=True)
class Summary:
    """How many rows have each status and each note."""

    statuses: dict[str, int]
    notes: dict[str, int]
    by_offsets: bool
    """Whether offsets in the table gave every target that was found."""

    @classmethod
    def of(cls, results: Iterable[pl.DataFrame]) -> "Summary":
        statuses, notes = Counter[str](), Counter[str]()
        by_offsets = True
        for result in results:
            statuses.update(dict(result["status"].value_counts().iter_rows()))
            each = result["note"].drop_nulls().str.split("; ").explode().drop_nulls()
            notes.update(dict(each.value_counts().iter_rows()))
            by_offsets &= result["by_offsets"].filter(result["status"] == OK).fill_null(False).all()
        return cls(dict(statuses.most_common()), dict(notes.most_common()), by_offsets)

    @property
    def ok(self) -> int:
        return self.statuses.get(OK, 0)

    def report(self) -> None:
        """Count the reasons on standard error, and fail if no row has a result."""
        reasons = "; ".join(f"{n:,} {why}" for why, n in self.statuses.items() if why != OK)
        if not self.ok:
            raise InputError(f"No row has a result ({reasons or 'no uses'}); {self._advice()}.")
        if reasons:
            total = sum(self.statuses.values())
            notice(f"{self.ok:,} of {total:,} rows have a result. The others: {reasons}.")
        for note, count in self.notes.items():
            notice(f"In {count:,} {'row' if count == 1 else 'rows'}: {note}.")

    def _advice(self) -> str:
        if NO_TARGET in self.statuses:
            return "mark targets with [brackets], or give a word column, `word` or `terms`"
        if UNMATCHED in self.statuses:
            return "check the terms and `language`"
        return "check the texts and their targets"


@dataclass(frozen=True)
class OutputColumns:
    """Which columns of a result are shown, and under which names."""

    names: dict[str, str]
    finding: Finding

    @classmethod
    def of(cls, corpus: Corpus, task: Task, summary: Summary, result: list[str]) -> "OutputColumns":
        table, layout, finding = corpus.table, corpus.layout, corpus.finding
        shown = ["term"] if finding.searches else []
        if task.has_targets:
            has_offsets = layout.roles["start"] is not None and summary.by_offsets
            shown += ["target"] if has_offsets else ["target", "start", "end"]
        shown += (
            ["status", "note"]
            if finding.notes or NOT_IN_DICTIONARY in summary.notes
            else ["status"]
        )
        names = {name: free_name(name, table.schema) for name in shown}
        taken = [*table.schema, *names.values()]
        values = {
            name: free_name(name[1:], taken) for name in result if name.startswith(TASK_PREFIX)
        }
        return cls(names | values, finding)

    def of_scales(self, scales: Sequence[str]) -> dict[str, str]:
        """The name of each scale's column."""
        return {scale: self.names[TASK_PREFIX + scale] for scale in scales}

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
        for part in slices_of_size(sizes[positions] + 10 * added.width, BATCH_CHARACTERS):
            yield rows[positions[part]].hstack(added[part])
