"""From a table to scored uses. Every study of scores starts here.

Scores that the table holds are used as they are, or read again exactly as their record says, or
refused with a reason.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from senselens.corpus import ScoreTask
from senselens.corpus.uses import input_record
from senselens.corpus.worker import read_uses
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.record import Record
from senselens.studies.design import Design, can_frame
from senselens.studies.grouped import GroupedUses, Notes
from senselens.studies.scored_uses import ScoredUses
from senselens.studies.stored import StoredScores
from senselens.tables import Table, TableLike


@dataclass(frozen=True)
class Scoring:
    """Scored uses, and how they came to be scored."""

    scored: ScoredUses
    poles: pl.DataFrame
    """`scale`, and its poles' labels `low` and `high`."""
    record: Record
    lens: Pipeline | None = None
    task: ScoreTask | None = None
    """With `lens`, what gives the same scores again. None for scores that have no record."""
    ran_model: bool = False


def score_table(
    lens: Pipeline,
    source: TableLike,
    design: Design,
    notes: Notes,
    *,
    check: Callable[[GroupedUses], object] = lambda grouped: None,
) -> Scoring:
    """The uses that take part, with their scores. `check` may refuse them before the model runs."""
    table = design.open(source)
    stored = StoredScores.of(lens, source, table, design, notes)
    if stored and (scored := stored.as_they_are(notes)):
        notice(f"{table.name} holds the scores already, so the model is not run.")
        again = stored.pipeline(), stored.design().task
        scoring = Scoring(scored, stored.poles(), stored.record, *(again if stored.run else ()))
    else:
        if stored:
            lens, design = stored.read_again()
        scoring = _with_model(lens, table, design, notes, check)
    record = scoring.record | input_record(table, design.finding) | design.record
    return replace(scoring, record=record)


def score_uses(lens: Pipeline, grouped: GroupedUses, task: ScoreTask, notes: Notes) -> Scoring:
    """Read the uses as `score` does. Those that the model cannot read are counted in a note."""
    scorer, rows = task.reader(lens), grouped.ok
    scales = scorer.space.scales
    read = read_uses(lens, scorer, grouped.take(rows).uses, "Reading uses")
    scores = np.column_stack([read.frame[scale.name].to_numpy() for scale in scales])
    readable = np.isfinite(scores).all(axis=1)
    grouped.failing(rows[~readable], "not readable by the model").report(notes)
    vectors = read.frame.to_series(-1).to_numpy()[readable] if task.vectors else None
    scored = ScoredUses(grouped.take(rows[readable]), scorer.space.names, scores[readable], vectors)
    labels = [(scale.name, scale.low.label, scale.high.label) for scale in scales]
    poles = pl.DataFrame(labels, ["scale", "low", "high"], orient="row")
    task = replace(task, scales=scales, vectors=False)
    return Scoring(scored, poles, lens.record | scorer.record, lens, task, ran_model=True)


def scoring_again(scoring: Scoring, what: str) -> tuple[Pipeline, ScoreTask]:
    """What reads the scored uses again, for `what`."""
    if scoring.lens is None or scoring.task is None:
        raise InputError(
            f"{what} needs the model, and these scores have no record of how they were made; "
            "add `rescore` to score the texts afresh."
        )
    return scoring.lens, scoring.task


def note_stored_reading(design: Design, scoring: Scoring, notes: Notes) -> None:
    """Stored scores are used as they are, even where a fresh run would read the framing."""
    if (
        scoring.task
        and not scoring.ran_model
        and (design.reading, scoring.task.reading) == (None, "word")
        and can_frame(scoring.task, scoring.scored.grouped, scoring.record["method"])
    ):
        notes.add(
            "These scores are of the word itself. For what the texts say of it, "
            "add `reading='framing'`."
        )


def _with_model(
    lens: Pipeline,
    table: Table,
    design: Design,
    notes: Notes,
    check: Callable[[GroupedUses], object],
) -> Scoring:
    grouped = design.group(table, lens.dictionary, notes)
    if not len(grouped.ok):
        grouped.report(notes)
    check(grouped.take(grouped.ok))
    task = design.task_for(grouped, lens.method)
    if design.keeps_vectors and task.reading == "word":
        task = replace(task, vectors=True)
    scoring = score_uses(lens, grouped, task, notes)
    templates = grouped.frame["template"].drop_nulls().unique(maintain_order=True).to_list()
    return replace(scoring, record=scoring.record | {"templates": templates})
