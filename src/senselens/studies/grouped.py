"""Uses with their groups and units, from a table of texts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.scored import term_columns
from senselens.corpus.shards import ColumnRoles
from senselens.corpus.terms import CATEGORY_SEPARATOR, count_forms, read_terms, report_forms
from senselens.corpus.uses import UNMATCHED
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import notice
from senselens.stats.labels import tidied
from senselens.studies.duplicates import text_numbers
from senselens.tables import Rows, Table, as_text, plain
from senselens.tables.word_sets import CATEGORY
from senselens.text.uses import Use

TERM, TEXT, ROW = "term", "text", "row"
_EXCERPT = 320
_MAX_OTHER_COLUMNS = 50
_LONGEST_LABEL = 200


class Notes(list[str]):
    """What a reader of the result should know. Each note is also said at once."""

    def add(self, note: str) -> None:
        notice(note)
        self.append(note)


@dataclass(frozen=True)
class GroupedUses:
    """`frame` has a row per use: `group`, `unit`, `word`, `template`, `control` and `status`.

    It also has `text`, a number that copies of one text share, and `row`, the use's position in
    `columns`. A use is None unless its status is ok. A control use without a group stands in for
    any group.
    """

    frame: pl.DataFrame
    uses: Sequence[Any]
    by: str
    unit: str
    """What a unit is, such as `text` or `author`."""
    columns: Rows | None = None
    """The table's other columns, which may be units or covariates."""

    @classmethod
    def of(
        cls, frame: pl.DataFrame, uses: Sequence[Use | None], by: str, unit: str
    ) -> "GroupedUses":
        """`frame` needs `group` and `unit`. A row that lacks either gets that as its status."""
        none = pl.lit(None, pl.String)
        defaults = {
            "word": none,
            "template": none,
            "text": none,
            "row": pl.lit(None, pl.Int64),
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
        return cls(
            frame.select("group", "unit", *defaults).with_columns(status=status), uses, by, unit
        )

    @classmethod
    def of_rows(
        cls, frame: pl.DataFrame, uses: Sequence[Use | None], columns: Rows, by: str, unit: str
    ) -> "GroupedUses":
        """Uses of a table's rows. Each text is a unit or, where there are no texts, each row."""
        numbers = (
            frame["row"]
            if unit == ROW
            else pl.Series(text_numbers([use.text if use else "" for use in uses]))
        )
        texts = numbers.cast(pl.String)
        return replace(
            cls.of(frame.with_columns(unit=texts, text=texts), uses, by, unit), columns=columns
        )

    def with_unit(self, name: str | None) -> "GroupedUses":
        """With a column, or the `term` that was found, as the unit. `text` changes nothing."""
        if name is None or (name.lower() == TEXT and self.unit != ROW):
            return self
        frame = self.frame.with_columns(unit=self.column(name))
        return replace(self.of(frame, self.uses, self.by, name), columns=self.columns)

    def column(self, name: str) -> pl.Series:
        """Each use's label in a column of the table."""
        assert self.columns is not None
        if name.lower() == TERM and not self.columns.find(name):
            return self.frame["word"]
        return labels(self.columns, self.columns.require(name)).gather(self.frame["row"])

    @property
    def ok(self) -> np.ndarray:
        """The rows that take part."""
        return np.flatnonzero((self.frame["status"] == corpus.OK).to_numpy())

    @property
    def shares_words(self) -> bool:
        """Whether most uses are of words that occur in more than one group."""
        frame = self.frame.filter(~pl.col("control"), status=corpus.OK)
        is_shared = pl.col("word").is_not_null() & (pl.n_unique("group").over("word") > 1)
        return bool((frame.select(is_shared.mean()).item() or 0) >= 0.5)

    def take(self, rows: np.ndarray) -> "GroupedUses":
        if np.array_equal(rows, np.arange(len(self.uses))):
            return self
        return replace(self, frame=self.frame[rows], uses=[self.uses[row] for row in rows.tolist()])

    def copies(self) -> np.ndarray:
        """The rows to pass over, so that a text under several units of a group stays with one."""
        first_unit = pl.min("unit").over("text", "group", "word", "control", "status")
        is_copy = (pl.col("unit") != first_unit) & (pl.col("status") == corpus.OK)
        return self.frame.select(is_copy.arg_true()).to_series().to_numpy()

    def in_each_category(self) -> tuple["GroupedUses", np.ndarray]:
        """A use for each category of its term, and the row that each came from."""
        lists = self.frame["group"].fill_null("").str.split(CATEGORY_SEPARATOR)
        rows = np.repeat(np.arange(len(lists)), lists.list.len())
        taken = self.take(rows)
        groups = lists.explode().replace("", None)
        # A study holds the mix of shared words fixed, which would cancel what categories differ in.
        words = taken.frame["word"] + " (" + groups + ")"
        return replace(taken, frame=taken.frame.with_columns(group=groups, word=words)), rows

    def failing(self, rows: Iterable[int], reason: str) -> "GroupedUses":
        status = self.frame["status"].clone().scatter(list(rows), reason)
        return replace(self, frame=self.frame.with_columns(status))

    def report(self, notes: Notes) -> None:
        """Count the rows that take no part, and fail if that is all of them."""
        statuses = self.frame.filter(~pl.col("control"))["status"]
        counts = Counter(
            dict(statuses.to_frame().group_by("status", maintain_order=True).len().rows())
        )
        total = counts.total()
        kept = counts.pop(corpus.OK, 0)
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        if not kept:
            raise InputError(
                f"No row can be used ({reasons or 'there are none'}); each needs a group, and a "
                "target in [brackets], in a word column, or from `word` or `terms`."
            )
        if UNMATCHED in counts:  # a row may hold many uses, so the two do not add up
            notes.add(f"{kept:,} uses take part. Left out: {reasons}.")
        elif reasons:
            things = "rows" if self.frame["template"].has_nulls() else "filled templates"
            notes.add(f"{kept:,} of {total:,} {things} take part. The others: {reasons}.")


def group_uses(
    table: Table,
    dictionary: Dictionary,
    finding: corpus.Finding,
    *,
    by: str,
    unit: str | None,
    covariates: Sequence[str] = (),
    lemmas: bool = False,
    whole_text: bool = False,
) -> GroupedUses:
    """The uses that `score` reads, but with every use of a `word`.

    `term` serves as a column, and so does `category` if the terms have any.
    """
    roles = ColumnRoles.of(table, finding).roles
    words = [name for name in (roles["lemma"], roles["word"]) if name]
    wanted = read_terms(finding.terms or ())
    categories = wanted.categories() if by.lower() == CATEGORY and not table.find(by) else {}
    searched = term_columns(list(table.schema))
    has_own_term = table.find(TERM) not in (None, *searched)
    virtual = [TERM] * (finding.searches and not has_own_term) + [CATEGORY] * bool(categories)
    named = [
        name for name in (by, unit, *covariates) if name and name.lower() not in (*virtual, TEXT)
    ]
    by_text = [by] if by.lower() == TEXT else []
    rows = read_columns(table, [*named, *by_text, *words], besides=roles["text"])
    found = corpus.table_uses(
        table, dictionary, finding, lemmas=lemmas, whole_text=whole_text, every_use=True
    )
    row, terms, status = found.frame.select("row", TERM, "status")
    own = terms.replace_strict(categories, default=None) if categories else terms
    given = (strings(rows, name).gather(row) for name in words)
    frame = pl.DataFrame([row, status]).with_columns(
        group=own if by.lower() in virtual else labels(rows, table.require(by)).gather(row),
        word=terms if finding.searches else pl.coalesce(pl.lit(finding.word, pl.String), *given),
    )
    if finding.terms is not None:
        forms: dict[str, Counter[str]] = {}
        count_forms(found.frame, forms)
        report_forms(wanted, {term: dict(own.most_common()) for term, own in forms.items()})
    grouped = GroupedUses.of_rows(frame, found.uses, rows, by, TEXT).with_unit(unit)
    if searched and finding.searches:  # An earlier search repeated each text for each of its uses.
        places = grouped.frame.select("text", "group", "unit").hstack(
            found.frame.select("start", "end")
        )
        grouped = grouped.take(
            places.select(pl.struct(pl.all()).is_first_distinct().arg_true()).to_series().to_numpy()
        )
    return (
        grouped.in_each_category()[0] if categories or table.find(by) in searched[1:] else grouped
    )


def read_columns(
    table: Table,
    columns: Iterable[str | None],
    *,
    besides: str | None = None,
    each_batch: Callable[[Rows], object] = lambda rows: None,
) -> Rows:
    """Every row of these columns. A row that cannot be read stays in place.

    With `besides`, the column of texts, the other columns that could name a unit come too. Their
    long cells are replaced by hashes, which only tell them apart. `each_batch` sees the
    whole rows, which saves a caller a second pass over a large file.
    """
    named = list(dict.fromkeys(table.require(name) for name in columns if name is not None))
    flat = (name for name, dtype in table.schema.items() if not dtype.is_nested())
    others = [name for name in flat if besides and name not in (besides, *named)][
        :_MAX_OTHER_COLUMNS
    ]

    def chosen(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(
            [*(frame[name] for name in named), *(_shortened(frame[name]) for name in others)]
        )

    frames, numbers = [chosen(pl.DataFrame(schema=table.schema))], list[int]()
    problems: dict[int, str] = {}
    for rows in table.batches():
        problems |= {len(numbers) + place: why for place, why in rows.problems.items()}
        frames.append(chosen(rows.frame))
        numbers += rows.numbers
        each_batch(rows)
    return Rows(table.name, plain(pl.concat(frames)), numbers, problems)


def strings(rows: Rows, column: str) -> pl.Series:
    """A column as trimmed text, null where empty. A year that was stored as 1990.0 is 1990."""
    series = rows.frame[column].alias("")
    if series.dtype.is_float():
        return as_text(series.fill_nan(None)).str.strip_suffix(".0")
    return as_text(series).str.strip_chars().replace("", None)


def labels(rows: Rows, column: str) -> pl.Series:
    """A column of groups or units, null where a label is missing."""
    return tidied(as_text(rows.frame[column].alias("")))


def excerpt(use: Use) -> str:
    """The target in brackets, with as much of its text as can be read at a glance."""
    if len(use.target) in (0, len(use.text)):
        return Use(use.text, 0, 0).shortened(_EXCERPT).text
    return use.unbracketed().shortened(_EXCERPT).marked


def _shortened(column: pl.Series) -> pl.Series:
    cells = column.alias("")
    if cells.dtype != pl.String or not (cells.str.len_bytes() > _LONGEST_LABEL).any():
        return column
    is_long = cells.str.len_bytes() > _LONGEST_LABEL
    short = cells.hash().cast(pl.String).zip_with(is_long, cells)
    return pl.Series(column.name, short.to_list(), pl.String)  # a copy lets go of the long cells
