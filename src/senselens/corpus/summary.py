"""How a run went."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from senselens.corpus.finder import UNMATCHED
from senselens.corpus.rows import NO_TARGET, OK
from senselens.errors import InputError
from senselens.progress import notice

COUNTED = ["status", "note", "by_offsets"]
BORROWED = "word not in the dictionary, so the definition is another word's"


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
