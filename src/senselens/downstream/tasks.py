"""What a head's logits mean: a class, a number or a span of the passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from sklearn.metrics import r2_score
from torch.nn import functional

from senselens.downstream.answers import Answering
from senselens.downstream.states import HeadInputs
from senselens.errors import InputError, ModelError


@dataclass(frozen=True)
class ClassificationTask:
    classes: tuple[str, ...]
    metric = "accuracy"

    def predict(self, logits: np.ndarray, states: HeadInputs) -> np.ndarray:
        return np.array(self.classes)[logits.argmax(axis=1)]

    def changed(self, before: np.ndarray, after: np.ndarray) -> int:
        return int(np.sum(before != after))

    def targets(self, labels: Sequence[Any], states: HeadInputs) -> np.ndarray:
        """Class numbers, from the model's class names in any case or from the numbers."""
        numbers = {str(number): number for number in range(len(self.classes))}
        numbers |= {name.casefold(): number for number, name in enumerate(self.classes)}
        try:
            return np.array([numbers[_spelling(label)] for label in labels])
        except KeyError as error:
            raise InputError(
                f"The model has no class {error}; "
                f"use {', '.join(self.classes)} or their numbers from 0."
            ) from None

    def loss(self, logits: torch.Tensor, sizes: list[int], targets: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(logits, targets)

    def quality(self, predictions: np.ndarray, labels: Sequence[Any], states: HeadInputs) -> float:
        return float(np.mean(predictions == np.array(self.classes)[self.targets(labels, states)]))


@dataclass(frozen=True)
class RegressionTask:
    metric = "R²"

    def predict(self, logits: np.ndarray, states: HeadInputs) -> np.ndarray:
        return logits[:, 0]

    def changed(self, before: np.ndarray, after: np.ndarray) -> int:
        return int(np.sum(~np.isclose(before, after, atol=1e-4)))

    def targets(self, labels: Sequence[Any], states: HeadInputs) -> np.ndarray:
        try:
            return np.asarray_chkfinite(labels, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InputError("This model predicts numbers; give every text a number.") from error

    def loss(self, logits: torch.Tensor, sizes: list[int], targets: torch.Tensor) -> torch.Tensor:
        return functional.mse_loss(logits[:, 0], targets)

    def quality(self, predictions: np.ndarray, labels: Sequence[Any], states: HeadInputs) -> float:
        return float(r2_score(self.targets(labels, states), predictions))


Task: TypeAlias = ClassificationTask | RegressionTask | Answering


def task_of(model: Any, *, no_answer: bool) -> Task:
    config = model.config
    if hasattr(model, "qa_outputs"):
        return Answering(no_answer)
    if config.num_labels == 1:
        return RegressionTask()
    if config.problem_type in ("multi_label_classification", "regression"):
        raise ModelError(
            "This model gives several independent outputs; use one that predicts one class, "
            "one number or one answer."
        )
    return ClassificationTask(tuple(config.id2label[n] for n in range(config.num_labels)))


def _spelling(label: Any) -> str:
    if isinstance(label, int | float | np.number | np.bool_):
        return f"{float(label):g}"
    return str(label).strip().casefold()
