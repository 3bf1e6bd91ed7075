"""Put results beside the rows that they belong to, and count how the run went."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from senselens.corpus.query import Finding
from senselens.corpus.shards import Shard, slices_of_size, text_bytes
from senselens.corpus.targets import NO_TARGET, OK
from senselens.corpus.tasks import Task
from senselens.corpus.terms import Forms, count_forms, report_forms
from senselens.corpus.uses import UNMATCHED, Corpus
from senselens.corpus.worker import TASK_PREFIX
from senselens.errors import InputError
from senselens.progress import notice
from senselens.tables import free_name
from senselens.tables.table import BATCH_CHARACTERS
from senselens.tables.word_sets import CATEGORY
from senselens.text.targets import ONLY_NOTES, OTHER_CAPITALS

COUNTED = ["status", "note", "by_offsets", "term", "target"]
NOT_IN_DICTIONARY = "word not in the dictionary, so the definition is another word's"


@dataclass(frozen=True)
class Summary:
    """How many rows have each status and each note."""

    statuses: dict[str, int]
    notes: dict[str, int]
    by_offsets: bool
    """Whether offsets in the table gave every target that was found."""
    forms: Forms = field(default_factory=dict)
    """With `terms`: by term, how often each of its forms was found."""

    @classmethod
    def of(cls, results: Iterable[pl.DataFrame], *, with_forms: bool = False) -> "Summary":
        statuses, notes, forms = Counter[str](), Counter[str](), dict[str, Counter[str]]()
        by_offsets = True
        for result in results:
            statuses.update(dict(result["status"].value_counts().iter_rows()))
            each = result["note"].drop_nulls().str.split("; ").explode().drop_nulls()
            notes.update(dict(each.value_counts().iter_rows()))
            by_offsets &= result["by_offsets"].filter(result["status"] == OK).fill_null(False).all()
            if with_forms:
                count_forms(result, forms)
        by_term = {term: dict(own.most_common()) for term, own in forms.items()}
        return cls(dict(statuses.most_common()), dict(notes.most_common()), by_offsets, by_term)

    @property
    def ok(self) -> int:
        return self.statuses.get(OK, 0)

    def report(self, terms: Sequence[str] | None = None) -> None:
        """Count the reasons on standard error, and fail if no row has a result."""
        if terms:
            report_forms(terms, self.forms)
        reasons = "; ".join(f"{n:,} {why}" for why, n in self.statuses.items() if why != OK)
        if not self.ok:
            raise InputError(f"No row has a result ({reasons or 'no uses'}); {self._advice()}.")
        if reasons and terms:  # a row may hold many uses, so the two do not add up
            notice(f"{self.ok:,} uses have a result. Without one: {reasons}.")
        elif reasons:
            total = sum(self.statuses.values())
            notice(f"{self.ok:,} of {total:,} rows have a result. The others: {reasons}.")
        for note, count in self.notes.items():
            notice(f"In {count:,} {'row' if count == 1 else 'rows'}: {note}.")

    def _advice(self) -> str:
        if NO_TARGET in self.statuses:
            return "mark targets with [brackets], or give a word column, `word` or `terms`"
        if ONLY_NOTES in self.statuses:
            return "name the targets with a word column, `word` or `terms`"
        if OTHER_CAPITALS in self.statuses:
            return "write the word in lower case to find it in any"
        if any(status.startswith("offsets") for status in self.statuses):
            return "check the columns 'start', 'end' and 'target', or rename them"
        if UNMATCHED in self.statuses:
            return "check the terms and `language`"
        return "check the texts and their targets"


@dataclass(frozen=True)
class OutputColumns:
    """Which columns of a result are shown, and under which names."""

    names: dict[str, str]
    finding: Finding
    categories: dict[str, str]
    """By term, its categories."""

    @classmethod
    def of(cls, corpus: Corpus, task: Task, summary: Summary, result: list[str]) -> "OutputColumns":
        table, layout, finding = corpus.table, corpus.layout, corpus.finding
        shown = ["term"] if finding.searches else []
        categories = corpus.finder.terms.categories() if corpus.finder.terms else {}
        shown += [CATEGORY] if categories else []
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
        return cls(names | values, finding, categories)

    def of_scales(self, scales: Sequence[str]) -> dict[str, str]:
        """The name of each scale's column."""
        return {scale: self.names[TASK_PREFIX + scale] for scale in scales}

    def added(self, result: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
        """The positions in the table of the rows to show, and our columns for them."""
        if self.finding.drop_unmatched:
            result = result.filter(pl.col("status") != UNMATCHED)
        if self.categories:
            cells = result["term"].replace_strict(self.categories, default=None)
            result = result.with_columns(cells.alias(CATEGORY))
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
