"""A head's first layer, trained from scratch while the rest stays frozen."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from senselens.downstream.algebra import moments, span
from senselens.downstream.heads import Head
from senselens.downstream.states import HeadInputs
from senselens.downstream.tasks import Task
from senselens.training_loop import TrainingConfig, fit

EPOCHS = 30
MIN_STEPS = 20
"""The fewest steps between two checks on the held-out texts."""
PATIENCE = 5
BATCH = 128
HELD_OUT = 0.1
RATE = 0.03
WHITENING = 0.25


def train_first_layer(
    head: Head, task: Task, states: HeadInputs, targets: np.ndarray, weights: np.ndarray, seed: int
) -> Head:
    """A head on states that sees only what `weights` (features, width) lets through.

    Axes overlap, so gradient descent on their raw coordinates crawls. It runs on well-conditioned
    mixtures of the same features instead, which a linear layer can absorb afterwards.
    """
    mean, covariance = moments(states.vectors)
    mixtures = _conditioned(span(weights), covariance)
    inputs = states.vectors @ mixtures.astype(np.float32)
    inputs -= mean @ mixtures
    rows = [torch.from_numpy(part) for part in states.split(inputs)]
    weight, bias = _fit_layer(head, task, rows, torch.from_numpy(targets), seed)
    trained = replace(head, weight=weight.double(), bias=bias.double())
    return trained.after(mixtures, -mean @ mixtures)


def _conditioned(directions: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Partly whitened principal axes within (rank, width) directions: (width, rank)."""
    variances, axes = np.linalg.eigh(directions @ covariance @ directions.T)
    variances = np.maximum(variances, 0) + 0.1 * variances.mean() + 1e-12
    factors = variances**-WHITENING
    return directions.T @ axes * factors / np.sqrt(variances @ factors**2)


def _fit_layer(
    head: Head, task: Task, rows: list[torch.Tensor], targets: torch.Tensor, seed: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The weight and bias that did best on a held-out part of the texts."""
    random = np.random.default_rng(seed)
    held, kept = np.split(random.permutation(len(rows)), [max(1, int(HELD_OUT * len(rows)))])
    start = random.normal(0, 0.1, (len(head.bias), rows[0].shape[1]))
    layer = torch.nn.ParameterList([torch.tensor(start).float(), torch.zeros(len(head.bias))])
    weight, bias = layer

    def loss(texts: np.ndarray) -> torch.Tensor:
        units = torch.addmm(bias, torch.cat([rows[text] for text in texts]), weight.T)
        return task.loss(head.finish(units), [len(rows[text]) for text in texts], targets[texts])

    config = TrainingConfig(
        epochs=EPOCHS,
        batches=partial(_batches, kept),
        loss=loss,
        rate=lambda _, scores: RATE / 3 ** np.sum(scores < np.maximum.accumulate(scores)),
        score=lambda: -loss(held).item(),
        patience=PATIENCE,
        seed=seed,
    )
    fit(layer, config)
    return weight.detach(), bias.detach()


def _batches(texts: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """One pass over the texts, or several if one has fewer than `MIN_STEPS` batches."""
    steps = -(-len(texts) // BATCH)
    passes = (random.permutation(texts) for _ in range(-(-MIN_STEPS // steps)))
    return [batch for shuffled in passes for batch in np.array_split(shuffled, steps)]
