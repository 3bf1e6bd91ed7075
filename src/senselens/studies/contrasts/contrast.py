"""`contrast`: how groups differ on scales."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from senselens import corpus, stats
from senselens.corpus.query import read_terms
from senselens.corpus.tasks import whole_text_pooling
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.catalogue import CORE, ScaleNames
from senselens.settings import FilePath
from senselens.stats.labels import in_order, listed
from senselens.studies import comparisons, controls, methods
from senselens.studies.comparisons import GroupPair
from senselens.studies.contrasts import terms as by_term
from senselens.studies.design import Design
from senselens.studies.grouped import Notes
from senselens.studies.results import Contrast
from senselens.studies.scored_uses import ScoredUses
from senselens.studies.scoring import (
    Scoring,
    note_stored_reading,
    score_table,
    score_uses,
    scoring_again,
)
from senselens.studies.templates import Slots
from senselens.studies.units import with_units
from senselens.tables import TableLike

POLE_RESAMPLES = 200
_ALIKE = 0.6

Samples = Sequence[tuple[stats.Sample, stats.Sample]]


def contrast(
    lens: Pipeline,
    table: TableLike,
    *,
    by: str,
    scales: ScaleNames = None,
    reference: object = None,
    all_pairs: bool = False,
    unit: str | None = None,
    templates: str | Sequence[str] = (),
    slots: Slots | None = None,
    control: FilePath | Iterable[str] | None = None,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: corpus.Finding | None = None,
    reading: str | None = None,
    mask: bool = False,
    whole_text: bool | str = False,
    search: bool = False,
    rescore: bool = False,
    resample_poles: bool = False,
    resamples: int = stats.RESAMPLES,
    seed: int = 0,
) -> Contrast:
    """Compare each group of the column `by` with the reference: the first that is large enough.

    `table` holds uses, words to set into `templates`, or what `score` wrote. A unit counts once
    however many uses it has, and is paired if it is in both groups. By default it is a column that
    clusters the scores, else the text, or the word that is set into templates. `control` words go
    through the same comparison.

    `reading` is `framing` where the groups share their words, and else `word`. `search` tests every
    core scale, and puts the largest effects first.
    """
    stats.check_resampling(resamples, seed)
    if search and scales is not None:
        raise InputError("`search` tests every core scale; leave out `scales`.")
    design = Design(
        by=by,
        unit=unit,
        templates=[templates] if isinstance(templates, str) else list(templates),
        slots=slots or {},
        control=[] if control is None else read_terms(control),
        finding=corpus.Finding.of(finding, word=word, terms=terms),
        task=corpus.ScoreTask(
            scales=CORE if search else scales,
            mask=mask,
            whole_text=whole_text_pooling(whole_text),
            vectors=resample_poles,
        ),
        reading=reading,
        rescore=rescore,
    ).with_mask_target()
    notes = Notes()
    pairs_of = partial(comparisons.checked_pairs, reference=reference, all_pairs=all_pairs)
    scoring = score_table(lens, table, design, notes, check=pairs_of)
    scored = with_units(scoring.scored, unit, notes)
    pairs = pairs_of(scored.grouped)
    _note_groups(scored, pairs, notes)

    samples = by_term.samples_of(scored, pairs)
    added = _pole_variance(scoring, scored, pairs, seed, notes) if resample_poles else 0.0
    found = comparisons.difference_table(
        scored.scales, pairs, samples, resamples=resamples, seed=seed, added_variance=added
    )
    if design.control:
        beside = scored.control_differences(pairs, resamples=resamples, seed=seed)
        found = controls.beside(found, beside, notes)
    found = found.with_columns(reading=pl.lit(scoring.record.get("reading"), pl.String))
    if scoring.ran_model and scoring.record["reading"] == "framing":
        found = found.hstack(_word_reading(scoring, scored, pairs, resamples, seed))
    _note_alternatives(lens, design, scoring, notes)
    has_mix = by_term.has_a_mix(scored)
    record: Record = scoring.record | methods.counts(scored)
    record |= {
        "command": "contrast",
        "paired_units": max(len(np.intersect1d(a.units, b.units)) for a, b in samples),
        "mix_held_fixed": has_mix,
        "poles_resampled": resample_poles,
        "resamples": resamples,
        "seed": seed,
    }
    return Contrast(
        table=_by_effect(found, scored) if search else comparisons.by_scale(found, scored.scales),
        means=comparisons.by_scale(
            comparisons.mean_table(scored.scales, _means(pairs, samples)), scored.scales
        ),
        examples=comparisons.by_scale(scored.examples(pairs), scored.scales),
        poles=scoring.poles,
        record=methods.described(record, methods.contrast(record), notes),
        terms=by_term.word_table(scored, pairs, resamples=resamples, seed=seed)
        if has_mix
        else None,
        scoring=replace(scoring, scored=replace(scored, vectors=None)),
    ).like(table)


def _note_groups(scored: ScoredUses, pairs: Sequence[GroupPair], notes: Notes) -> None:
    order = in_order(scored.samples)
    if by_term.has_a_mix(scored):
        by_term.note_unshared(scored, pairs, notes)
    if problem := comparisons.too_few({group: len(scored.samples[group]) for group in order}):
        notes.add(f"Some rows have no interval or p-value: there are {problem}.")


def _note_alternatives(lens: Pipeline, design: Design, scoring: Scoring, notes: Notes) -> None:
    is_default = design.task.scales is None and not lens.catalogue.own
    if scoring.ran_model and is_default and lens.method != "basis":
        notice("The built-in scales were tested. To try every core scale, add `search`.")
    note_stored_reading(design, scoring, notes)


def _word_reading(
    scoring: Scoring, scored: ScoredUses, pairs: Sequence[GroupPair], resamples: int, seed: int
) -> pl.DataFrame:
    """The same comparison on the word's own reading, as columns to set beside the framing."""
    lens, task = scoring_again(scoring, "The word reading")
    own = score_uses(
        lens, scored.without_control().grouped, replace(task, reading="word"), Notes()
    ).scored
    table = comparisons.difference_table(
        own.scales, pairs, by_term.samples_of(own, pairs), resamples=resamples, seed=seed
    )
    return table.select("difference", "ci_low", "ci_high", "p").rename("word_{}".format)


def _by_effect(table: pl.DataFrame, scored: ScoredUses) -> pl.DataFrame:
    """The largest differences first. `like` names the leader of a scale's group of similar ones.

    A group is led by its most central scale, and not by its strongest, which is partly luck.
    """
    names = np.array(scored.scales)
    largest = dict(
        table.group_by("scale").agg(pl.col("difference").abs().max().fill_null(0)).rows()
    )
    likeness = np.nan_to_num(np.abs(np.corrcoef(scored.scores, rowvar=False)))
    np.fill_diagonal(likeness, 1)
    cover = np.where(likeness >= _ALIKE, likeness**2, 0) * [largest[name] + 1e-9 for name in names]
    left, like = np.ones(len(names), bool), dict[str, str | None]()
    while left.any():
        leader = np.where(left, cover[:, left].sum(axis=1), -1).argmax()
        members = left & (cover[leader] > 0)
        like |= dict.fromkeys(names[members].tolist(), names[leader].item()) | {
            names[leader].item(): None
        }
        left &= ~members
    table = table.sort(-pl.col("difference").abs(), nulls_last=True, maintain_order=True)
    return table.with_columns(like=pl.col("scale").replace_strict(like, return_dtype=pl.String))


def _means(pairs: Sequence[GroupPair], samples: Samples) -> dict[str, stats.Sample]:
    """Each group's units, placed so that their means differ as the main table says."""
    reference, base = (
        pairs[0][1],
        max(
            (s[1] for s, pair in zip(samples, pairs, strict=True) if pair[1] == pairs[0][1]),
            key=len,
        ),
    )
    return {reference: base} | {
        group: stats.Sample(own.values - other.mean + base.mean, own.units)
        for (group, against), (own, other) in zip(pairs, samples, strict=True)
        if against == reference
    }


def _pole_variance(
    scoring: Scoring, scored: ScoredUses, pairs: Sequence[GroupPair], seed: int, notes: Notes
) -> np.ndarray:
    """How much each difference varies when its poles' members are drawn again: (pairs, scales)."""
    lens, task = scoring_again(scoring, "Resampling poles")
    assert scored.vectors is not None
    as_vectors = replace(scored, scores=scored.vectors, scales=[""] * scored.vectors.shape[1])
    gaps = np.array([own.mean - other.mean for own, other in by_term.samples_of(as_vectors, pairs)])
    builder = task.reader(lens).builder
    variance, fixed = np.zeros((len(pairs), len(scored.scales))), []
    for column, scale in enumerate(lens.catalogue.named(task.scales)):
        weights = builder.resampled(scale, POLE_RESAMPLES, np.random.default_rng(seed))
        if weights is None:
            fixed.append(scale.name)
        else:
            variance[:, column] = (gaps @ weights.T).var(axis=1, ddof=1)
    if fixed:
        notes.add(f"The poles of {listed(fixed)} have no members to draw again.")
    return variance
