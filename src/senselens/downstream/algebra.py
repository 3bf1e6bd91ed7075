"""The linear algebra between states and their features, in float64."""

from dataclasses import replace
from itertools import permutations
from math import factorial

import numpy as np

from senselens.arrays import unit
from senselens.scales.select import check_count
from senselens.scales.space import Space

_RANK_TOLERANCE = 1e-5
_CHUNK = 16_384
_ORDERS = 720


def moments(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean (width,) and covariance (width, width) of (n, width)."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    chunks = (vectors[start : start + _CHUNK] - mean for start in range(0, len(vectors), _CHUNK))
    return mean, np.asarray(sum(chunk.T @ chunk for chunk in chunks)) / len(vectors)


def span(weights: np.ndarray) -> np.ndarray:
    """Orthonormal directions (rank, width) that (features, width) can see."""
    _, sizes, directions = np.linalg.svd(unit(weights.astype(np.float64)), full_matrices=False)
    return directions[sizes > _RANK_TOLERANCE * sizes[0]]


def inverse(weights: np.ndarray) -> np.ndarray:
    """From features back to the part of a state that they see: (features, width)."""
    seen = span(weights)
    return np.linalg.pinv(seen @ weights.T) @ seen


def spans(weights: np.ndarray, covariance: np.ndarray) -> bool:
    """Whether features keep all of a state. After a layer norm, one direction never varies."""
    seen = span(weights)
    kept = np.sum(seen @ covariance * seen) / np.trace(covariance, dtype=np.float64)
    return len(seen) >= len(covariance) - 1 and bool(kept > 1 - 1e-6)


def orthogonalised(space: Space) -> Space:
    """The space with the weights nearest its own that keep all distances within their span.

    This is Löwdin's orthogonalisation. One common factor gives the scores a mean variance of 1.
    """
    directions, seen = unit(space.weights.astype(np.float64)), span(space.weights)
    left, _, right = np.linalg.svd(directions @ seen.T, full_matrices=False)
    weights = left @ right @ seen
    spread = np.sqrt(np.mean(space.reference.spread(weights) ** 2))
    return replace(space, weights=(weights / spread).astype(np.float32))


def best_guess(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(width, width): from a centred state to its best linear estimate from its features."""
    seen = span(weights)
    # The ridge keeps a few texts from filling in the unseen directions with noise.
    covariance = covariance + 1e-3 * covariance.diagonal().mean() * np.eye(len(covariance))
    return seen.T @ np.linalg.lstsq(seen @ covariance @ seen.T, seen @ covariance)[0]


def forward_selection(
    weights: np.ndarray, vectors: np.ndarray, outputs: np.ndarray, count: int
) -> list[int]:
    """Add, one at a time, the feature that explains the most of what is left of `outputs`.

    `weights` is (features, width), `vectors` (n, width) and `outputs` (n, outputs).
    """
    check_count(count, len(weights))
    _, covariance = moments(vectors)
    weights = unit(weights.astype(np.float64))
    shared = weights @ (vectors.T @ (outputs - outputs.mean(axis=0)).astype(np.float32))
    reach = weights @ covariance
    floor = 1e-6 * covariance.diagonal().mean() + 1e-30
    chosen: list[int] = []
    for _ in range(count):
        variances = np.maximum((reach * weights).sum(axis=1), 0) + floor
        gains = (shared**2).sum(axis=1) / variances
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        overlap = (reach @ weights[best] / variances[best])[:, None]
        weights, reach, shared = (a - overlap * a[best] for a in (weights, reach, shared))
    return chosen


def shapley_shares(axes: np.ndarray, offsets: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """Split, among overlapping axes (k, width), the part of `offsets · gradients` in their span.

    Added in some order, each axis explains what those before it have left. Its share is the mean
    over orders: all of them for a few axes, a fixed sample for more. Either way the sum is exact.
    """
    axes, count = unit(axes.astype(np.float64)), len(axes)
    if factorial(count) <= _ORDERS:
        orders = np.array(list(permutations(range(count))))
    else:
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_ORDERS, 1)), axis=1)
    overlaps = axes @ axes.T + 1e-9 * np.eye(count)
    roots = np.linalg.cholesky(overlaps[orders[:, :, None], orders[:, None, :]])
    moves, slopes = (np.linalg.solve(roots, (axes @ x.T)[orders]) for x in (offsets, gradients))
    gains = (moves * slopes).sum(axis=2)
    return np.bincount(orders.ravel(), gains.ravel()) / len(orders)
