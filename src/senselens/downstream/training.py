"""A head's first layer, trained again from nothing while the rest stays frozen."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from senselens.downstream.algebra import moments, span
from senselens.downstream.heads import Head
from senselens.downstream.states import States
from senselens.downstream.tasks import Task
from senselens.progress import progress

ROUNDS = 30
STEPS = 20
"""The fewest steps between two checks on the held-out texts."""
PATIENCE = 5
BATCH = 128
HELD_OUT = 0.1
RATE = 0.03
WHITENING = 0.25


def train_first_layer(
    head: Head, task: Task, states: States, targets: np.ndarray, weights: np.ndarray, seed: int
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
    weight, bias = _descend(head, task, rows, torch.from_numpy(targets), seed)
    trained = replace(head, weight=weight.double(), bias=bias.double())
    return trained.after(mixtures, -mean @ mixtures)


def _conditioned(directions: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Principal axes within (rank, width) directions, evened out in part: (width, rank)."""
    variances, axes = np.linalg.eigh(directions @ covariance @ directions.T)
    variances = np.maximum(variances, 0) + 0.1 * variances.mean() + 1e-12
    factors = variances**-WHITENING
    return directions.T @ axes * factors / np.sqrt(variances @ factors**2)


def _descend(
    head: Head, task: Task, rows: list[torch.Tensor], targets: torch.Tensor, seed: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The layer that did best on a held-out part of the texts."""
    random = np.random.default_rng(seed)
    held, kept = np.split(random.permutation(len(rows)), [max(1, int(HELD_OUT * len(rows)))])
    start = random.normal(0, 0.1, (len(head.bias), rows[0].shape[1]))
    weight = torch.tensor(start, dtype=torch.float32, requires_grad=True)
    bias = torch.zeros(len(head.bias), dtype=torch.float32, requires_grad=True)

    def loss(texts: np.ndarray) -> torch.Tensor:
        units = torch.addmm(bias, torch.cat([rows[text] for text in texts]), weight.T)
        return task.loss(head.finish(units), [len(rows[text]) for text in texts], targets[texts])

    optimizer = torch.optim.Adam([weight, bias], lr=RATE, fused=True)
    batches, lowest, stalled = _batches(kept, random), np.inf, 0
    with progress("Training", ROUNDS) as advance, torch.enable_grad():
        for _ in range(ROUNDS):
            for texts in islice(batches, max(STEPS, len(kept) // BATCH)):
                optimizer.zero_grad()
                loss(texts).backward()
                optimizer.step()
            if (current := loss(held).item()) < lowest:
                lowest, stalled, best = current, 0, (weight.detach().clone(), bias.detach().clone())
            else:
                stalled += 1
                optimizer.param_groups[0]["lr"] /= 3
            if stalled == PATIENCE:
                break
            advance(1)
    return best


def _batches(texts: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(random.permutation(texts), -(-len(texts) // BATCH))
