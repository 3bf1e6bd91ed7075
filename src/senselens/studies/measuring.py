"""From a table to scored uses: through the model, or from the scores that it already holds."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.finding import read_terms
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.progress import notice, progress
from senselens.scales.catalogue import Catalogue
from senselens.settings import Settings
from senselens.studies import controls, scored
from senselens.studies.grouped import Grouped, Notes, group_uses
from senselens.studies.groups import checked_pairs
from senselens.studies.observed import Observed
from senselens.studies.templates import Template
from senselens.studies.words import WORD, Slots, group_words, word_rows
from senselens.tables import Table, TableLike, open_table
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.encoder import Reading
    from senselens.lens import Lens

_USES_AT_ONCE = 2048
_OF_THAT_RUN = ("version", "output", "statuses", "notes", "top", "vectors")


@dataclass(frozen=True, kw_only=True)
class Design:
    """Which uses a contrast reads, how it reads them, and what groups them."""

    by: str
    unit: str | None
    templates: Sequence[str]
    slots: Slots
    control: Sequence[str]
    finding: corpus.Finding
    task: corpus.Score

    def __post_init__(self) -> None:
        if self.templates and replace(self.finding, word_column=None) != corpus.Finding():
            raise InputError("Templates bring their own targets; leave out --word and --terms.")
        if self.slots and not self.templates:
            raise InputError("A slot needs a template that holds it; give --template.")
        if self.control and self.task.whole_text:
            raise InputError("A whole text has no word to set controls against; leave them out.")

    @property
    def needs_model(self) -> bool:
        """Whether it asks for more than any scores in the table can give."""
        own_uses = self.templates or self.finding != corpus.Finding()
        return bool(own_uses or self.task.mask or self.task.whole_text)

    @property
    def record(self) -> dict[str, Any]:
        return {
            "by": self.by,
            "slots": {slot: read_terms(words) for slot, words in self.slots.items()},
            "control": list(self.control),
        }

    def open(self, table: TableLike) -> Table:
        slots = [slot for text in self.templates for slot in Template.parse(text).slots]
        texts = [] if slots else [self.finding.text_column or "text", *TEXT_COLUMNS]
        is_list = isinstance(table, str | os.PathLike) and os.fspath(table).endswith(".txt")
        expect = [*texts, *slots, self.finding.word_column or WORD, self.by]
        return open_table(table, expect=expect, headerless=bool(slots) and is_list)

    def group(self, table: Table, dictionary: Dictionary) -> Grouped:
        has_texts = self.finding.text_column or table.find(*TEXT_COLUMNS)
        if self.templates or not has_texts:
            rows = word_rows(table, self.finding.word_column, needed=not self.templates)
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
            table, dictionary, self.finding, by=self.by, unit=self.unit, whole_text=whole_text
        )
        return controls.find_control(grouped, self.control, dictionary) if self.control else grouped


@dataclass(frozen=True)
class Measured:
    """Scored uses, and all that is needed to score them again."""

    observed: Observed
    poles: pl.DataFrame
    record: dict[str, Any]
    task: corpus.Score
    lens: "Lens | None" = None
    """None where the scores came from the table."""
    vectors: np.ndarray | None = None


def from_model(
    lens: "Lens | Settings",
    table: Table,
    design: Design,
    notes: Notes,
    *,
    reference: object,
    vectors: bool,
) -> Measured:
    grouped = design.group(table, _dictionary(lens))
    if not len(grouped.ok):
        grouped.report(notes)
    checked_pairs(grouped.take(grouped.ok), reference)  # before minutes of the model's time
    measured = score_uses(as_lens(lens), grouped, design.task, notes, vectors=vectors)
    templates = grouped.frame["template"].drop_nulls().unique(maintain_order=True).to_list()
    return replace(measured, record=measured.record | {"templates": templates})


def score_uses(
    lens: "Lens", grouped: Grouped, task: corpus.Score, notes: Notes, *, vectors: bool = False
) -> Measured:
    """Read the uses as `score` would. Those that the model cannot read are counted in a note."""
    scorer = task.reader(lens)
    space, rows = scorer.space, grouped.ok
    scores = np.empty((len(rows), len(space.scales)), np.float32)
    kept = np.empty((len(rows), lens.encoder.width * vectors), np.float32)
    for part, states in read_states(lens, scorer.reading, grouped.take(rows).uses, lens.layers):
        means = states.mean(axis=1)
        scores[part], kept[part] = space.scores(means), means[:, : kept.shape[1]]
    readable = np.isfinite(scores).all(axis=1)
    grouped.failing(rows[~readable], "not readable by the model").report(notes)
    return Measured(
        Observed(grouped.take(rows[readable]), space.names, scores[readable]),
        _poles([(scale.name, scale.low.label, scale.high.label) for scale in space.scales]),
        lens.record | scorer.record,
        replace(task, scales=space.scales),
        lens,
        kept[readable] if vectors else None,
    )


def read_states(
    lens: "Lens", reading: Callable[[Use], "Reading"], uses: Sequence[Use], layers: Sequence[int]
) -> Iterator[tuple[slice, np.ndarray]]:
    """Some uses at a time, with their states: (uses, layers, width). Unreadable ones are NaN."""
    from senselens.encoder import pool

    with progress("Reading uses", len(uses)) as advance:
        for first in range(0, len(uses), _USES_AT_ONCE):
            part = slice(first, first + _USES_AT_ONCE)
            yield part, pool(lens.encoder, list(map(reading, uses[part])), layers).vectors
            advance(len(uses[part]))


def from_scores(
    lens: "Lens | Settings", table: Table, design: Design, source: TableLike, notes: Notes
) -> Measured | None:
    """None unless the table holds every scale that is asked for."""
    asked = design.task.scales
    names = [asked] if isinstance(asked, str) else asked
    if names is not None and not (isinstance(names, Sequence) and _all_text(names)):
        return None
    record = scored.score_record(source)
    if not (columns := scored.score_columns(table, names, record)):
        return None
    _check_settings(lens, record, table.name)
    notice(f"{table.name} holds the scores already, so the model is not run.")
    grouped, scores = scored.group_scores(table, columns, by=design.by, unit=design.unit)
    if design.control:
        grouped = controls.mark_control(grouped, design.control, _dictionary(lens))
        if not grouped.frame["control"].any():
            raise InputError(
                f"No row of {table.name} has a control word as its target; "
                "score those too, or add --rescore to find them in the texts."
            )
    grouped.report(notes)
    rows = grouped.ok
    catalogue = Catalogue(_dictionary(lens), lens) if isinstance(lens, Settings) else lens.catalogue
    inherited = {key: value for key, value in record.items() if key not in _OF_THAT_RUN}
    return Measured(
        Observed(grouped.take(rows), list(columns), scores[rows]),
        _poles([(name, *_pole_labels(name, catalogue)) for name in columns]),
        inherited | {"scales": list(columns), "templates": []},
        design.task,
    )


def as_lens(lens: "Lens | Settings") -> "Lens":
    from senselens.lens import Lens

    return Lens.from_settings(lens) if isinstance(lens, Settings) else lens


def _all_text(names: Sequence[object]) -> bool:
    return all(isinstance(name, str) for name in names)


def _dictionary(lens: "Lens | Settings") -> Dictionary:
    if isinstance(lens, Settings):
        return open_dictionary(lens.dictionary, language=lens.language)
    return lens.dictionary


def _check_settings(lens: "Lens | Settings", record: dict[str, Any], name: str) -> None:
    """Scores from one model must not pass for those of another that the user names."""
    settings, usual = lens if isinstance(lens, Settings) else lens.settings, Settings()
    keys = {"model": "weights", "layers": "layers", "method": "method"}
    for option, key in keys.items():
        is_given = getattr(settings, option) != getattr(usual, option)
        if is_given and key in record and as_lens(lens).record[key] != record[key]:
            raise InputError(
                f"{name} was scored with the {option} {record[option]}; "
                f"leave out --{option}, or add --rescore."
            )


def _pole_labels(name: str, catalogue: Catalogue) -> tuple[str, str]:
    """A scored table need not come with its scales, so the name may be all that there is."""
    low, _, high = name.partition(":")
    if high:
        return low.split(".")[0], high.split(".")[0]
    try:
        scale = catalogue.named([name])[0]
    except InputError:
        return "low", "high"
    return scale.low.label, scale.high.label


def _poles(rows: Sequence[tuple[str, str, str]]) -> pl.DataFrame:
    return pl.DataFrame(rows, ["scale", "low", "high"], orient="row")
