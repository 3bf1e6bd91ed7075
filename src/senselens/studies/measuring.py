"""From a table to scored uses, through the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.settings import Settings
from senselens.studies.design import Design
from senselens.studies.grouped import Grouped, Notes
from senselens.studies.groups import checked_pairs
from senselens.studies.observed import Observed
from senselens.tables import Table
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.encoder import Reading

_USES_AT_ONCE = 2048


@dataclass(frozen=True)
class Measured:
    """Scored uses, and all that is needed to score them again."""

    observed: Observed
    poles: pl.DataFrame
    record: dict[str, Any]
    task: corpus.Score
    lens: "Pipeline | None" = None
    """None where the scores came from the table."""
    vectors: np.ndarray | None = None


def from_model(
    lens: "Pipeline | Settings",
    table: Table,
    design: Design,
    notes: Notes,
    *,
    reference: object,
    vectors: bool,
) -> Measured:
    grouped = design.group(table, dictionary_of(lens))
    if not len(grouped.ok):
        grouped.report(notes)
    checked_pairs(grouped.take(grouped.ok), reference)  # before minutes of the model's time
    measured = score_uses(as_lens(lens), grouped, design.task, notes, vectors=vectors)
    templates = grouped.frame["template"].drop_nulls().unique(maintain_order=True).to_list()
    return replace(measured, record=measured.record | {"templates": templates})


def score_uses(
    lens: Pipeline, grouped: Grouped, task: corpus.Score, notes: Notes, *, vectors: bool = False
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
        pole_table([(scale.name, scale.low.label, scale.high.label) for scale in space.scales]),
        lens.record | scorer.record,
        replace(task, scales=space.scales),
        lens,
        kept[readable] if vectors else None,
    )


def read_states(
    lens: Pipeline, reading: Callable[[Use], "Reading"], uses: Sequence[Use], layers: Sequence[int]
) -> Iterator[tuple[slice, np.ndarray]]:
    """Some uses at a time, with their states: (uses, layers, width). Unreadable ones are NaN."""
    from senselens.encoder import read_vectors

    with progress("Reading uses", len(uses)) as advance:
        for first in range(0, len(uses), _USES_AT_ONCE):
            part = slice(first, first + _USES_AT_ONCE)
            yield part, read_vectors(lens.encoder, list(map(reading, uses[part])), layers).vectors
            advance(len(uses[part]))


def as_lens(lens: "Pipeline | Settings") -> Pipeline:

    return Pipeline.from_settings(lens) if isinstance(lens, Settings) else lens


def dictionary_of(lens: "Pipeline | Settings") -> Dictionary:
    if isinstance(lens, Settings):
        return open_dictionary(lens.dictionary, language=lens.language)
    return lens.dictionary


def pole_table(rows: Sequence[tuple[str, str, str]]) -> pl.DataFrame:
    return pl.DataFrame(rows, ["scale", "low", "high"], orient="row")
