"""One prediction, split among scales by integrated gradients."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import softmax

from senselens.arrays import unit
from senselens.downstream import algebra
from senselens.downstream.answers import Answering
from senselens.downstream.fine_tuned import FineTuned, Texts
from senselens.downstream.results import CAVEAT, Decision, poles_of
from senselens.downstream.states import HeadInputs, Text
from senselens.downstream.tasks import ClassificationTask
from senselens.errors import InputError
from senselens.scales.catalogue import ScaleNames
from senselens.scales.ranking import distinct
from senselens.scales.space import Space

MAX_SHOWN = 50


@dataclass(frozen=True)
class _Outcome:
    """The logit to explain is the sum, over `rows` of the states, of their logits times `mixes`."""

    rows: list[int]
    mixes: np.ndarray
    label: str
    against: str | None = None
    probability: float | None = None


def decision(
    model: FineTuned,
    text: Text | HeadInputs,
    *,
    scales: ScaleNames = None,
    top: int = 5,
    reference: Texts | None = None,
) -> Decision:
    """What each scale adds to the logit of the prediction for a text, a pair or a question.

    The readable scales are those named, or else the `top` that say most about this decision. The
    logit is measured from the mean state of the `reference` texts; without them, from that of the
    dictionary's example sentences, or for a question from that of its passage's tokens.
    """
    states = model.read(text if isinstance(text, HeadInputs) else [text])
    if len(states) > 1:
        raise InputError("A decision is about one text; take it with states.only(index).")
    first, second = (only, None) if isinstance(only := states.texts[0], str) else only
    if not first.strip() or not (second is None or second.strip()):
        raise InputError("A text is empty; give words to explain.")
    outcome = _outcome(model, states)
    start, origin = _reference(model, states, reference)
    ends = states.vectors[outcome.rows].astype(np.float64)
    offsets = ends - start
    terms = zip(ends, outcome.mixes, strict=True)
    gradients = np.array([model.head.mean_gradient(start, end, mix) for end, mix in terms])
    logit, base = (np.sum(model.head.logits(x) * outcome.mixes) for x in (ends, start[None]))

    few = (
        _telling(model.readable, ends, offsets, gradients, top)
        if scales is None
        else model.space(scales)
    )
    if len(few.scales) > MAX_SHOWN:
        raise InputError(f"A decision is read on at most {MAX_SHOWN} scales; ask for fewer.")
    # A state moves from pole to pole along the axis. A fitted direction only reads how far.
    shares = algebra.shapley_shares(few.axes, offsets, gradients)
    found = Decision(
        text=first,
        pair=second,
        label=outcome.label,
        against=outcome.against,
        probability=outcome.probability,
        logit=float(logit),
        reference_logit=float(base),
        scales=_table(few, offsets @ few.weights.T, shares),
        rest=float(logit - base - shares.sum()),
        contributions=_on_basis(model.basis, offsets, gradients),
        record=model.lens.record | {"description": _description(origin), "caveat": CAVEAT},
    )
    said = {name: value for name, value in found.to_dict().items() if name != "scales"}
    return replace(found, record=found.record | {"decision": said})


def _outcome(model: FineTuned, states: HeadInputs) -> _Outcome:
    logits, task = model.logits(states), model.task
    if isinstance(task, Answering):
        rows = list(task.best_rows(logits, states.offsets))
        return _Outcome(rows, np.eye(2), task.predict(logits, states)[0] or "no answer")
    if isinstance(task, ClassificationTask):
        best, second = np.argsort(-logits[0], kind="stable")[:2]
        picks, chance = np.eye(len(task.classes)), float(softmax(logits[0])[best])
        mix = picks[[best]] - picks[[second]]
        return _Outcome([0], mix, task.classes[best], task.classes[second], chance)
    return _Outcome([0], np.ones((1, 1)), "the score")


def _reference(model: FineTuned, states: HeadInputs, texts: Texts | None) -> tuple[np.ndarray, str]:
    """The state that the logit is measured from, and what it is the mean of."""
    if texts is not None:
        given = model.read(texts)
        return given.vectors.mean(axis=0, dtype=np.float64), f"{len(given):,} reference texts"
    if isinstance(model.task, Answering):
        return states.vectors.mean(axis=0, dtype=np.float64), "the passage's tokens"
    mean = model.builder.reference.mean
    return mean.astype(np.float64), "a fixed sample of the dictionary's example sentences"


def _telling(
    space: Space, states: np.ndarray, offsets: np.ndarray, gradients: np.ndarray, count: int
) -> Space:
    """The scales along which the state's move alone did most for the logit.

    The same few scales would lead for every text, so the core's also have to suit this one.
    """
    if count < 1:
        raise InputError(f"`top` is {count!r}; it must be a whole number from 1.")
    forward, axes = gradients * np.sign(np.sum(offsets * gradients)), unit(space.weights)
    strength = np.sqrt(np.maximum(_shares(axes, axes, offsets, forward), 0))
    if space.core:
        salience = space.core.estimates(states.astype(np.float32)).salience.max(axis=0)
        is_high = (offsets @ axes.T).sum(axis=0) > 0
        for row, own in space.core_rows.items():
            strength[row] *= max(salience[own, int(is_high[row])], 1e-3)
    # The axes that matter are near-duplicates by angle, so only their words can differ.
    return space.subset(distinct(space, strength, count, cosine=1))


def _shares(
    weights: np.ndarray, axes: np.ndarray, offsets: np.ndarray, gradients: np.ndarray
) -> np.ndarray:
    """The move along each axis, times the logit's slope along it: (scales,)."""
    return ((offsets @ weights.T) * (gradients @ axes.T)).sum(axis=0)


def _on_basis(basis: Space, offsets: np.ndarray, gradients: np.ndarray) -> pl.DataFrame:
    shares = _shares(basis.weights, basis.axes, offsets, gradients)
    table = _table(basis, offsets @ basis.weights.T, shares)
    total = np.sum(offsets * gradients)
    if np.isclose(shares.sum(), total, rtol=1e-4, atol=1e-4):
        return table
    outside = pl.DataFrame({"scale": ["rest"], "contribution": [total - shares.sum()]})
    return pl.concat([table, outside], how="diagonal")


def _table(space: Space, positions: np.ndarray, shares: np.ndarray) -> pl.DataFrame:
    """The scales that did most to move the logit come first, and those that held it back last."""
    toward = pl.when(pl.Series(positions.sum(axis=0) > 0)).then("high").otherwise("low")
    table = poles_of(space).with_columns(toward=toward, contribution=shares)
    return table.sort("contribution", descending=bool(shares.sum() >= 0), maintain_order=True)


def _description(origin: str) -> str:
    return (
        f"The change in the logit from the mean state of {origin} was split by integrated "
        "gradients through the model's head, in closed form. The scales shown share the part of "
        "the change that lies along their axes by Shapley values; the rest lies outside them."
    )
