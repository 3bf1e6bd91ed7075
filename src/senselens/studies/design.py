"""What a study of scores is asked to read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from senselens import corpus, stats
from senselens.corpus.query import read_terms
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.record import Record
from senselens.scales.files.notation import stem_words
from senselens.scales.scale import Scale
from senselens.studies import controls
from senselens.studies.grouped import TEXT, GroupedUses, Notes, group_uses
from senselens.studies.lemmas import with_words
from senselens.studies.templates import WORD, Slots, Template, group_words, word_rows
from senselens.tables import Table, TableLike, open_table

MAX_WORDS = 500
"""How many of the commonest words a study compares one by one."""


@dataclass(frozen=True, kw_only=True)
class Design:
    """Which uses a study reads, how it reads them, and what groups them."""

    by: str
    finding: corpus.Finding
    task: corpus.ScoreTask
    unit: str | None = None
    covariates: Sequence[str] = ()
    """Other columns that the study needs."""
    templates: Sequence[str] = ()
    slots: Slots = field(default_factory=dict)
    control: Sequence[str] = ()
    reading: str | None = None
    """None leaves the choice to `task_for`."""
    rescore: bool = False
    keeps_vectors: bool = False
    """Keep the uses' vectors where that costs no further run of the model."""

    def __post_init__(self) -> None:
        if not isinstance(self.by, str):
            raise InputError("`by` names one column; to cross several, join them into one first.")
        if self.templates and replace(self.finding, word_column=None) != corpus.Finding():
            raise InputError("Templates bring their own targets; leave out `word` and `terms`.")
        if self.reading is not None:
            replace(self.task, reading=self.reading)  # refuses a reading that cannot go with it
        if self.slots and not self.templates:
            raise InputError("A slot needs a template that holds it; give `templates`.")
        if self.control and self.task.whole_text:
            raise InputError("A whole text has no word to set controls against; leave them out.")

    @property
    def columns(self) -> list[str]:
        """The table's columns that the study names."""
        unit = [self.unit] if self.unit and self.unit.lower() != TEXT else []
        return [self.by, *unit, *self.covariates]

    @property
    def scales(self) -> list[str | Scale]:
        """Those that are named, if any."""
        asked = self.task.scales
        return [] if asked is None else [asked] if isinstance(asked, str | Scale) else list(asked)

    @property
    def finds_uses(self) -> bool:
        """Whether it names words to look for, and does not take each row's own target."""
        return replace(self.finding, text_column=None) != corpus.Finding()

    def task_for(self, grouped: GroupedUses, method: str) -> corpus.ScoreTask:
        """Unless a reading is named: framing where the groups share their words, else the word."""
        task = replace(self.task, word_list=False)
        is_framing = can_frame(task, grouped, method)
        return replace(task, reading=self.reading or ("framing" if is_framing else "word"))

    @property
    def record(self) -> Record:
        return {
            "by": self.by,
            "slots": {slot: read_terms(words) for slot, words in self.slots.items()},
            "control": list(self.control),
        }

    def open(self, table: TableLike) -> Table:
        slots = [slot for text in self.templates for slot in Template.parse(text).slots]
        texts = [] if slots else [self.finding.text_column or "text", *TEXT_COLUMNS]
        path = Path(table) if isinstance(table, str | os.PathLike) else None
        # In a folder, a file that has the groups but no texts or words is not ours to read.
        groups = [] if path and os.path.isdir(path) else [self.by]  # noqa: PTH112
        expect = [*texts, *slots, self.finding.word_column or WORD, *groups]
        is_list = bool(slots and path and path.suffix == ".txt")
        return open_table(table, expect=expect, headerless=is_list)

    def with_mask_target(self) -> "Design":
        """`[MASK]` in a template is the model's mask, and not the word "mask" in brackets."""
        masked = {Template.parse(text).parts[1] == "MASK" for text in self.templates}
        if len(masked) > 1 and not self.task.mask:
            raise InputError("Only some templates read a [MASK]; put one in all, or in none.")
        return replace(self, task=replace(self.task, mask=True)) if True in masked else self

    def group(self, table: Table, dictionary: Dictionary, notes: Notes) -> GroupedUses:
        has_texts = self.finding.text_column or table.find(*TEXT_COLUMNS)
        if self.templates or self.task.word_list or not has_texts:
            rows = word_rows(table, self.finding.word_column, needed=not self.templates)
            self._check_words(table.name)
            if (column := rows.find(WORD)) and (
                words := stem_words(rows.cells(column), dictionary)
            ):
                cells = [words.get(cell, cell) for cell in rows.cells(column)]
                rows = replace(rows, frame=rows.frame.with_columns(pl.Series(column, cells)))
            return group_words(
                rows,
                self.templates,
                self.slots,
                self.control,
                by=self.by,
                unit=self.unit,
                language=dictionary.language,
            )
        whole_text = bool(self.task.whole_text)
        grouped = group_uses(
            table,
            dictionary,
            self.finding,
            by=self.by,
            unit=self.unit,
            covariates=self.covariates,
            whole_text=whole_text,
        )
        if not whole_text:
            grouped = with_words(grouped, dictionary)
        if self.finding.content_words:
            grouped = _commonest_words(grouped)
        return controls.find_control(grouped, self.control, dictionary) if self.control else grouped

    def _check_words(self, table: str) -> None:
        if self.finding.word or self.finding.searches:
            raise InputError(
                f"{table} has no texts to find words in; leave out `word` and `terms`, "
                "or give `text_column`."
            )
        # Masking would make all inputs identical.
        if self.task.mask and not any(Template.parse(t).varies_context for t in self.templates):
            raise InputError(
                "A mask would hide the only words that vary; "
                "leave out `mask`, or give a template with a slot outside its [brackets]."
            )


def can_frame(task: corpus.ScoreTask, grouped: GroupedUses, method: str) -> bool:
    """Whether the groups differ in what their texts say, and not in the words that are read."""
    return grouped.shares_words and method != "basis" and not hides_target(task)


def hides_target(task: corpus.ScoreTask) -> bool:
    return bool(task.mask or task.replace or task.whole_text)


def _commonest_words(grouped: GroupedUses) -> GroupedUses:
    """Only words that two groups use often enough to be compared are worth the model's time."""
    frame = grouped.frame.filter(status=corpus.OK)
    cells = frame.group_by("word", "group").agg(units=pl.n_unique("unit"))
    words = (
        cells.filter(pl.col("units") >= stats.MIN_UNITS)
        .group_by("word")
        .agg(pl.len(), pl.sum("units"))
    )
    kept = words.filter(pl.col("len") > 1).sort("units", "word", descending=True)["word"][
        :MAX_WORDS
    ]
    if kept.is_empty():
        raise InputError(f"No word occurs in {stats.MIN_UNITS} texts of two groups; add texts.")
    is_rare = (pl.col("status") == corpus.OK) & ~pl.col("word").is_in(kept.implode())
    return grouped.failing(grouped.frame.select(is_rare.arg_true()).to_series(), "too rare a word")
