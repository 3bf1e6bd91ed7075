"""The scales that most separate a classifier's classes (SensePOLAR's section 4.2)."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from senselens import stats
from senselens.arrays import unit
from senselens.downstream.answers import Answering
from senselens.downstream.examples import Examples, read_examples
from senselens.downstream.fine_tuned import FineTuned, Texts
from senselens.downstream.results import CAVEAT, Separation, poles_of
from senselens.downstream.states import HeadInputs
from senselens.downstream.tasks import ClassificationTask
from senselens.errors import InputError
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.catalogue import ScaleNames
from senselens.scales.space import Space
from senselens.settings import METHODS, check_choice
from senselens.stats.labels import find_group, in_order
from senselens.tables import TableLike, like

MAX_CLASSES = 200
_BLOCK_VALUES = 1 << 23
_OTHERS = "the other classes"
_UNITS = {"projection": "typical distances from the mean text", "basis": "basis coordinates"}


def separation(
    model: FineTuned,
    table: TableLike | Examples,
    *,
    label: str | None = None,
    reference: str | None = None,
    scales: ScaleNames = None,
    method: str = "projection",
) -> Separation:
    """How the classes' mean states differ on each scale, with 95% intervals.

    The classes are those of the column `label`, or else the model's predictions. Two classes are
    compared with each other, more with all the others, and each with `reference` if one is named.
    """
    check_choice("method", method, METHODS)
    if isinstance(model.task, Answering):
        raise InputError("This model answers questions and has no classes; explain one answer.")
    examples = table if isinstance(table, Examples) else read_examples(table, label=label)
    if method == "basis":
        space = model.builder.space(model.lens.catalogue.named(scales))
    else:
        space = model.readable if scales is None else model.space(scales)
    # Bad labels are refused before the encoder's pass, which predictions need first.
    texts = examples.texts if examples.label else model.read(examples.texts)
    comparisons = _comparisons(*_classes(model, examples, texts), reference)
    states = model.read(texts)
    frames = [_compare(space, method, states, sides, who) for who, sides in comparisons.items()]
    frame = pl.concat(frames).sort(pl.col("difference").abs(), descending=True, maintain_order=True)
    notes = list(examples.notes)
    if frame["ci_low"].has_nulls():
        notes.append(f"A class with fewer than {stats.MIN_UNITS} texts gets no interval.")
        notice(notes[-1])
    return Separation(like(table, frame), _record(model, examples, method) | {"notes": notes})


def _record(model: FineTuned, examples: Examples, method: str) -> Record:
    source = f"the column {examples.label!r}" if examples.label else "the model's predictions"
    return model.lens.record | {
        "method": method,
        "unit": _UNITS[method],
        "input": {"name": examples.rows.name, "rows": len(examples.texts)},
        "classes": source,
        "description": (
            f"Each text's first token was read at the model's last layer. Classes came from "
            f"{source}, and their means were compared on scales built from the same model, in "
            f"{_UNITS[method]}. Intervals are Welch's at 95%, each for its own scale; a repeated "
            "text counts once."
        ),
        "caveat": CAVEAT,
    }


def _common_unit(space: Space) -> np.ndarray:
    """Projections in one unit for all scales: the reference texts' distance from their mean.

    In each scale's own standard deviations, an axis that barely touches the direction between the
    classes would differ as much as one that lies along it.
    """
    return unit(space.weights) / np.sqrt(np.trace(space.reference.covariance))


def _classes(model: FineTuned, examples: Examples, texts: Texts) -> tuple[np.ndarray, list[str]]:
    """Each text's class, and the classes in order. Numbers are split at their median."""
    if isinstance(model.task, ClassificationTask):
        classes = np.array(examples.classes()) if examples.label else model.predict(texts)
        known = [name.casefold() for name in model.task.classes]
    else:
        values = examples.numbers() if examples.label else model.predict(texts)
        middle = np.median(values)
        high = values > middle if middle < values.max() else values == middle
        classes, known = np.where(high, "high", "low"), ["low", "high"]
    found = in_order(classes.tolist())
    if not 2 <= len(found) <= MAX_CLASSES:
        raise InputError(
            f"The texts fall into {len(found):,} class{'es' * (len(found) > 1)}; "
            f"give texts of 2 to {MAX_CLASSES} classes, or explain a single text."
        )
    if all(name.casefold() in known for name in found):
        found.sort(key=lambda name: known.index(name.casefold()))
    return classes, found


def _comparisons(
    classes: np.ndarray, order: Sequence[str], reference: str | None
) -> dict[tuple[str, str], np.ndarray]:
    """For each (group, reference), every text's side: 1, -1, or 0 if it takes no part."""
    if reference is None and len(order) > 2:
        return {(name, _OTHERS): np.where(classes == name, 1, -1) for name in order}
    base = order[0] if reference is None else find_group(order, reference)
    return {
        (name, base): (classes == name).astype(int) - (classes == base)
        for name in order
        if name != base
    }


def _compare(
    space: Space, method: str, states: HeadInputs, sides: np.ndarray, names: tuple[str, str]
) -> pl.DataFrame:
    weights = space.weights if method == "basis" else _common_unit(space)
    axes = space.axes if method == "basis" else weights
    numbers = {text: number for number, text in enumerate(states.texts)}
    by_side = stats.samples(states.vectors, sides, [numbers[text] for text in states.texts])
    group, reference = by_side[1], by_side[-1]
    blocks = np.array_split(weights, 1 + len(weights) * len(states) // _BLOCK_VALUES)
    estimates = [_estimate(group, reference, block) for block in blocks if len(block)]
    difference, low, high = np.hstack(estimates)
    line = group.values.mean(axis=0) - reference.values.mean(axis=0)
    return poles_of(space).with_columns(
        group=pl.lit(names[0]),
        reference=pl.lit(names[1]),
        difference=difference,
        ci_low=pl.Series(low, nan_to_null=True),
        ci_high=pl.Series(high, nan_to_null=True),
        alignment=unit(axes) @ unit(line),
        n_group=pl.lit(len(group)),
        n_reference=pl.lit(len(reference)),
    )


def _estimate(group: stats.Sample, reference: stats.Sample, weights: np.ndarray) -> np.ndarray:
    """The difference and the ends of its interval: (3, scales)."""
    a, b = (stats.Sample(side.values @ weights.T, side.units) for side in (group, reference))
    estimate = stats.differences([(a, b)], resamples=0).interval()
    return np.vstack([estimate.value, estimate.low, estimate.high])
