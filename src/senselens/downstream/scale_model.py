"""A fine-tuned model whose head reads scales, and the two ways to make one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch

from senselens import store
from senselens.downstream import algebra
from senselens.downstream.fine_tuned import FineTuned, Texts
from senselens.downstream.heads import Head
from senselens.downstream.results import Cost
from senselens.downstream.states import HeadInputs
from senselens.downstream.training import train_first_layer
from senselens.errors import InputError
from senselens.scales.catalogue import ScaleNames
from senselens.scales.space import Space
from senselens.settings import FilePath

ScaleSelection: TypeAlias = ScaleNames | int | Space
"""Scales by name, how many to select, or a ready space. `None` is the whole basis."""

MIN_TEXTS = 20
_KIND = "scale model"


@dataclass(frozen=True, eq=False)
class ScaleModel:
    """`head` reads the features `(state - centre) @ weights.T`, one for each of `names`."""

    base: FineTuned
    names: list[str]
    centre: np.ndarray
    weights: np.ndarray
    head: Head

    def features(self, texts: Texts) -> np.ndarray:
        """What the head reads: (texts, scales), or for questions (tokens, scales)."""
        return self.base.read(texts).map(self._features)

    def logits(self, texts: Texts) -> np.ndarray:
        """(texts, outputs), or for questions (tokens, 2)."""
        return self.base.read(texts).map(lambda part: self.head.logits(self._features(part)))

    def predict(self, texts: Texts) -> np.ndarray:
        """Each text's class name, number or answer."""
        states = self.base.read(texts)
        return self.base.task.predict(self.logits(states), states)

    def cost(self, texts: Texts, labels: Iterable[Any]) -> Cost:
        """This model beside the original, on texts that neither was fitted to."""
        states, task = self.base.read(texts), self.base.task
        truth = _one_each(labels, states)
        before, after = self.base.predict(states), self.predict(states)
        base, on_scales = (task.quality(found, truth, states) for found in (before, after))
        return Cost(task.metric, base, on_scales, task.changed(before, after), len(states))

    def save(self, path: FilePath) -> None:
        """Write the scales and the first layer. All else stays with the fine-tuned model."""
        layer = {"weight": self.head.weight.numpy(), "bias": self.head.bias.numpy()}
        arrays = {"centre": self.centre, "weights": self.weights} | layer
        stored = store.Stored(arrays, {"names": self.names} | self.base.lens.record)
        store.save(Path(path), _KIND, _source(self.base), stored)

    @classmethod
    def load(cls, path: FilePath, base: FineTuned) -> "ScaleModel":
        """Read what `save` wrote for this same fine-tuned model."""
        stored = store.load(Path(path), _KIND, _source(base))
        arrays = stored.arrays
        weight, bias = torch.tensor(arrays["weight"]), torch.tensor(arrays["bias"])
        head = replace(base.head, weight=weight, bias=bias)
        return cls(base, stored.info["names"], arrays["centre"], arrays["weights"], head)

    def _features(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) @ self.weights.T


def fold(
    model: FineTuned, texts: Texts | None = None, *, scales: ScaleSelection = None
) -> ScaleModel:
    """Fold the change of basis into the head's first layer, with no training and no labels.

    If the axes span the states, predictions stay the same. Fewer scales need `texts`, from which
    the head learns by least squares to estimate the part of a state that it no longer sees.
    """
    states = None if texts is None else _enough(model.read(texts))
    space = _space(model, scales, states)
    if algebra.spans(space.weights, space.reference.covariance):
        return _on_scales(model, space, model.head)
    if states is None:
        raise InputError(
            f"These {len(space.scales):,} scales do not span the model's states; "
            "give training texts, so that the head can be fitted to them."
        )
    mean, covariance = algebra.moments(states.vectors)
    guess = algebra.best_guess(space.weights, covariance)
    return _on_scales(model, space, model.head.after(guess, mean - mean @ guess))


def retrain(
    model: FineTuned,
    texts: Texts,
    labels: Iterable[Any],
    *,
    scales: ScaleSelection = None,
    seed: int = 0,
) -> ScaleModel:
    """SensePOLAR's way: freeze the model, replace the head's first layer, and train that again."""
    states = _enough(model.read(texts))
    targets = model.task.targets(_one_each(labels, states), states)
    space = _space(model, scales, states)
    head = train_first_layer(model.head, model.task, states, targets, space.weights, seed)
    return _on_scales(model, space, head)


def _space(model: FineTuned, scales: ScaleSelection, states: HeadInputs | None) -> Space:
    if scales is None:
        return model.basis
    if isinstance(scales, Space):
        return scales
    if not isinstance(scales, int | np.integer):
        return model.space(scales)
    if states is None:
        raise InputError("Scales are selected on training texts; give some.")
    every = model.space()
    logits = model.logits(states)
    return every.subset(algebra.forward_selection(every.axes, states.vectors, logits, scales))


def _on_scales(model: FineTuned, space: Space, head: Head) -> ScaleModel:
    """Turn a head on states, which sees no more than the space does, into one on its features."""
    centre, weights = space.reference.mean.astype(np.float64), space.weights.astype(np.float64)
    return ScaleModel(
        model, space.names, centre, weights, head.after(algebra.inverse(weights), centre)
    )


def _enough(states: HeadInputs) -> HeadInputs:
    if len(states) < MIN_TEXTS:
        raise InputError(f"{len(states)} texts cannot fit a head; give at least {MIN_TEXTS}.")
    return states


def _one_each(labels: Iterable[Any], states: HeadInputs) -> list[Any]:
    listed = list(labels)
    if len(listed) != len(states):
        raise InputError(
            f"There are {len(listed):,} labels for {len(states):,} texts; give one for each."
        )
    return listed


def _source(model: FineTuned) -> store.Source:
    head = store.digest([model.head.out_weight.tolist(), model.head.bias.tolist()])
    return {"model": model.lens.encoder.fingerprint, "head": head}
