"""Uses with their groups and units, from a table of texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.finding import read_terms
from senselens.corpus.shards import Layout
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import notice
from senselens.stats.labels import listed, tidied
from senselens.tables import Rows, Table, as_text, plain
from senselens.text.targets import fold
from senselens.text.uses import Use

TERM = "term"
_EXCERPT = 320


class Notes(list[str]):
    """What a reader of the result should know. Each note is also said at once."""

    def add(self, note: str) -> None:
        notice(note)
        self.append(note)


@dataclass(frozen=True)
class Grouped:
    """`frame` has a row per use: `group`, `unit`, `word`, `template`, `control`, `status`.

    A use is None unless its status is ok. A control use without a group stands in for any group.
    """

    frame: pl.DataFrame
    uses: Sequence[Any]
    by: str
    unit: str
    """What a unit is, such as `text` or `author`."""

    @classmethod
    def of(cls, frame: pl.DataFrame, uses: Sequence[Use | None], by: str, unit: str) -> "Grouped":
        """`frame` needs `group` and `unit`. A row that lacks either gets that as its status."""
        none = pl.lit(None, pl.String)
        defaults = {
            "word": none,
            "template": none,
            "control": pl.lit(False),
            "status": pl.lit(corpus.OK),
        }
        frame = frame.with_columns(**{k: v for k, v in defaults.items() if k not in frame.columns})
        status = (
            pl.when(pl.col("status") != corpus.OK)
            .then("status")
            .when(pl.col("group").is_null() & ~pl.col("control"))
            .then(pl.lit(f"no {by}"))
            .when(pl.col("unit").is_null())
            .then(pl.lit(f"no {unit}"))
            .otherwise("status")
        )
        frame = frame.select("group", "unit", "word", "template", "control", status=status)
        return cls(frame, uses, by, unit)

    @property
    def ok(self) -> np.ndarray:
        """The rows that take part."""
        return np.flatnonzero((self.frame["status"] == corpus.OK).to_numpy())

    def take(self, rows: np.ndarray) -> "Grouped":
        return replace(self, frame=self.frame[rows], uses=[self.uses[row] for row in rows])

    def failing(self, rows: Iterable[int], reason: str) -> "Grouped":
        status = self.frame["status"].clone().scatter(list(rows), reason)
        return replace(self, frame=self.frame.with_columns(status))

    def report(self, notes: Notes) -> None:
        """Count the rows that take no part, and fail if that is all of them."""
        counts = Counter(self.frame.filter(~pl.col("control"))["status"])
        total = counts.total()
        kept = counts.pop(corpus.OK, 0)
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        if not kept:
            raise InputError(
                f"No row can be used ({reasons or 'there are none'}); each needs a group, and a "
                "target in [brackets], in a word column, or from `word` or `terms`."
            )
        if reasons:
            things = "rows" if self.frame["template"].has_nulls() else "filled templates"
            notes.add(f"{kept:,} of {total:,} {things} take part. The others: {reasons}.")


def group_uses(
    table: Table,
    dictionary: Dictionary,
    finding: corpus.Finding,
    *,
    by: str,
    unit: str | None,
    lemmas: bool = False,
    whole_text: bool = False,
) -> Grouped:
    """The uses that `score` would read, or with `lemmas`, `define`. `term` serves as a column."""
    roles = Layout.of(table, finding).roles
    virtual = [TERM] if finding.searches else []
    own = [table.require(name) for name in (by, unit) if name and name.lower() not in virtual]
    rows = some_columns(table, [roles["text"], roles["lemma"], roles["word"], *own])
    found = corpus.table_uses(table, dictionary, finding, lemmas=lemmas, whole_text=whole_text)
    row, terms, status = found.frame.select("row", TERM, "status")

    def column(name: str) -> pl.Series:
        return terms if name.lower() in virtual else labels(rows, table.require(name)).gather(row)

    units = column(unit) if unit else text_units(rows, str(roles["text"])).gather(row)
    named = [strings(rows, name).gather(row) for name in (roles["lemma"], roles["word"]) if name]
    words = terms if finding.searches else pl.coalesce(pl.lit(finding.word, pl.String), *named)
    frame = pl.DataFrame({"group": column(by), "unit": units, "status": status})
    frame = frame.with_columns(word=words)
    seen = set(map(fold, terms.drop_nulls().unique()))
    if unseen := [term for term in read_terms(finding.terms or ()) if fold(term) not in seen]:
        notice(f"No use was found of {listed(unseen)}.")
    return Grouped.of(frame, found.uses, by, unit or "text")


def some_columns(table: Table, columns: Iterable[str | None]) -> Rows:
    """Every row of these columns. A row that cannot be read stays in place."""
    names = list(dict.fromkeys(name for name in columns if name is not None))
    frames, numbers = [pl.DataFrame(schema=table.schema).select(names)], list[int]()
    problems: dict[int, str] = {}
    for rows in table.batches():
        problems |= {len(numbers) + place: why for place, why in rows.problems.items()}
        frames.append(rows.frame.select(names))
        numbers += rows.numbers
    return Rows(table.name, plain(pl.concat(frames)), numbers, problems)


def strings(rows: Rows, column: str) -> pl.Series:
    """A column as trimmed text, null where empty. A year that was stored as 1990.0 is 1990."""
    series = rows.frame[column]
    if series.dtype.is_float():
        return as_text(series.fill_nan(None)).str.strip_suffix(".0")
    return as_text(series).str.strip_chars().replace("", None)


def labels(rows: Rows, column: str) -> pl.Series:
    """A column of groups or units, null where a label is missing."""
    return tidied(as_text(rows.frame[column]))


def text_units(rows: Rows, column: str) -> pl.Series:
    """A number for each text, the same however it is spaced and wherever its brackets stand."""
    return strings(rows, column).str.replace_all(r"[\[\]\s]", "").rank("dense").cast(pl.String)


def excerpt(use: Use) -> str:
    """The target in brackets, with as much of its text as can be read at a glance."""
    if len(use.target) in (0, len(use.text)):
        return Use(use.text, 0, 0).shortened(_EXCERPT).text
    return use.unbracketed().shortened(_EXCERPT).marked
