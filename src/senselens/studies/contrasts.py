"""How groups differ on scales."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from senselens import corpus, stats
from senselens.corpus.finding import read_terms
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.scales.catalogue import ScaleNames
from senselens.settings import FilePath, Settings
from senselens.stats.labels import in_order, listed
from senselens.studies import controls, groups, methods
from senselens.studies.design import Design
from senselens.studies.grouped import Notes
from senselens.studies.groups import GroupPair
from senselens.studies.measuring import Measured, from_model
from senselens.studies.observed import Observed
from senselens.studies.results import Contrast
from senselens.studies.reusing import as_before, from_scores
from senselens.studies.scored import score_record
from senselens.studies.words import Slots
from senselens.tables import TableLike

POLE_RESAMPLES = 200


def contrast(
    lens: "Pipeline | Settings",
    table: TableLike,
    *,
    by: str,
    scales: ScaleNames = None,
    reference: object = None,
    all_pairs: bool = False,
    unit: str | None = None,
    templates: str | Sequence[str] = (),
    slots: Slots | None = None,
    control: FilePath | Sequence[str] | None = None,
    word: str | None = None,
    terms: FilePath | Sequence[str] | None = None,
    finding: corpus.Finding | None = None,
    mask: bool = False,
    whole_text: bool = False,
    rescore: bool = False,
    resample_poles: bool = False,
    resamples: int = stats.RESAMPLES,
    seed: int = 0,
) -> Contrast:
    """Compare each group of the column `by` with the reference, which is by default the first.

    `table` holds uses, words to set into `templates`, or what `score` wrote. Given `Settings` in
    place of a lens, the model is loaded only if it is needed. A unit counts once however many
    uses it has, and is paired if it is in both groups; by default it is the text, or the word
    that is set into templates. `control` words go through the same comparison.
    """
    stats.check_resampling(resamples, seed)
    design = Design(
        by=by,
        unit=unit,
        templates=[templates] if isinstance(templates, str) else list(templates),
        slots=slots or {},
        control=[] if control is None else read_terms(control),
        finding=corpus.Finding.of(finding, word=word, terms=terms),
        task=corpus.Score(scales=scales, mask=mask, whole_text="mean" if whole_text else None),
    ).with_mask_target()
    notes, opened = Notes(), design.open(table)
    earlier, measured = score_record(table), None
    if not (rescore or resample_poles or design.needs_model):
        measured = from_scores(lens, opened, design, earlier, notes)
    if measured is None:
        if earlier:
            notice(f"{opened.name} is scored again: as before, but for the options given here.")
            lens, design = as_before(lens, design, earlier)
        measured = from_model(
            lens, opened, design, notes, reference=reference, vectors=resample_poles
        )
    observed = measured.observed
    pairs = groups.checked_pairs(observed.grouped, reference, all_pairs=all_pairs)
    order = in_order(observed.samples)
    groups.note_spellings(order, notes)
    if problem := groups.too_few({group: len(observed.samples[group]) for group in order}):
        notes.add(f"Some rows have no interval or p-value: there are {problem}.")

    added = _pole_variance(measured, pairs, seed, notes) if resample_poles else 0.0
    found = observed.differences(pairs, resamples=resamples, seed=seed, added_variance=added)
    if design.control:
        beside = observed.control_differences(pairs, resamples=resamples, seed=seed)
        found = controls.beside(found, beside, notes)
    record = (
        methods.source(opened, design.finding)
        | measured.record
        | design.record
        | {
            "command": "contrast",
            "unit": observed.grouped.unit,
            "uses": len(observed.scores),
            "paired_units": _paired_units(observed, pairs),
            "poles_resampled": resample_poles,
            "resamples": resamples,
            "seed": seed,
        }
    )
    return Contrast(
        table=groups.by_scale(found, observed.scales),
        means=groups.by_scale(
            groups.mean_table(observed.scales, observed.samples), observed.scales
        ),
        examples=groups.by_scale(observed.examples(pairs), observed.scales),
        poles=measured.poles,
        record=methods.described(record, methods.contrast(record), notes),
        measured=replace(measured, vectors=None),
    ).like(table)


def _paired_units(observed: Observed, pairs: Sequence[GroupPair]) -> int:
    """The most units that any pair of groups has on both sides."""
    units = {group: sample.units for group, sample in observed.samples.items()}
    return max(len(np.intersect1d(units[a], units[b], assume_unique=True)) for a, b in pairs)


def _pole_variance(
    measured: Measured, pairs: Sequence[GroupPair], seed: int, notes: Notes
) -> np.ndarray:
    """How much each difference varies when its poles' members are drawn again: (pairs, scales)."""
    observed, vectors = measured.observed, measured.vectors
    assert vectors is not None and measured.lens is not None
    means = {group: observed.sample_of(vectors, group).mean for group in observed.samples}
    gaps = np.array([means[group] - means[reference] for group, reference in pairs])
    builder = measured.lens.builder(measured.task.whole_text or "target")
    variance, fixed = np.zeros((len(pairs), len(observed.scales))), []
    for column, scale in enumerate(measured.task.scales):
        weights = builder.resampled(scale, POLE_RESAMPLES, np.random.default_rng(seed))
        if weights is None:
            fixed.append(scale.name)
        else:
            variance[:, column] = (gaps @ weights.T).var(axis=1, ddof=1)
    if fixed:
        notes.add(f"The poles of {listed(fixed)} have no members to draw again.")
    return variance
