"""The direction along which a scale's scores grow, from the vectors of its terms."""

from dataclasses import dataclass

import numpy as np

from senselens.arrays import unit
from senselens.scales.reference import ReferenceStatistics
from senselens.scales.scale import Scale

# The penalty is this, times a term's mean squared length, times the root of the terms' number.
# It was chosen on the development half of benchmarks/ratings.py.
RIDGE = 0.1
_LEAST_UNEXPLAINED = 0.05
# The weight of a pair's own axis, against 1 for what it borrows from the core.
_OWN_WEIGHT = 0.6


@dataclass(frozen=True)
class TermArrays:
    """A scale's terms as arrays. `offsets` is (terms, width), and the others are (terms,)."""

    offsets: np.ndarray
    high: np.ndarray
    ratings: np.ndarray
    """NaN where a term has none."""
    stages: np.ndarray

    @classmethod
    def of(cls, scale: Scale, offsets: np.ndarray) -> "TermArrays":
        terms = scale.terms
        return cls(
            offsets,
            np.arange(len(terms)) >= len(scale.low.terms),
            np.array([term.rating for term in terms], float),
            np.array([term.stage for term in terms]),
        )

    def take(self, rows: np.ndarray) -> "TermArrays":
        return TermArrays(
            self.offsets[rows], self.high[rows], self.ratings[rows], self.stages[rows]
        )

    @property
    def poles(self) -> np.ndarray:
        """Each pole's mean: (2, width), low then high."""
        return np.stack([self.offsets[side].mean(axis=0) for side in (~self.high, self.high)])

    def direction(self) -> np.ndarray:
        """High pole minus low pole or, where terms are rated, a ridge regression on the ratings.

        Each stage starts from the direction of the one before, and corrects it.
        """
        if np.isnan(self.ratings).all():
            return between(self.poles)
        direction = np.zeros_like(self.offsets[0])
        for stage in np.unique(self.stages):
            direction = self.take(self.stages == stage)._refine(direction)
        return direction

    def _refine(self, seed: np.ndarray) -> np.ndarray:
        if np.isnan(self.ratings).all() and not seed.any() and np.ptp(self.high * 1):
            return self.direction()
        return ridge(self.offsets, self.targets(), seed)

    def targets(self) -> np.ndarray:
        """Ratings that grow toward the high pole. An unrated term has its pole's mean rating."""
        targets = self.ratings.copy()
        for side in (self.high, ~self.high):
            if not np.isnan(targets[side]).all():
                targets[side & np.isnan(targets)] = np.nanmean(targets[side])
        if np.isnan(targets).any():
            return self.high.astype(float)
        return -targets if (targets - targets.mean()) @ self.high < 0 else targets


def between(poles: np.ndarray) -> np.ndarray:
    """From (..., 2, width), high minus low.

    Both poles are normalised first. Otherwise all words on their topic lean to the longer one.
    """
    return np.diff(unit(poles), axis=-2)[..., 0, :]


def borrowed(axis: np.ndarray, core: np.ndarray, reference: ReferenceStatistics) -> np.ndarray:
    """A pair's axis (width,), plus the core's (scales, width) on which its two poles lie apart.

    The gaps are squared, so that the few scales that tell the poles apart outweigh the rest.
    """
    gaps = core @ axis
    lent, own = reference.standardise(np.stack([gaps * np.abs(gaps) @ core, axis]))
    return lent + _OWN_WEIGHT * own


def ridge(vectors: np.ndarray, targets: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """Weights (width,) that predict the targets, shrunk toward the best multiple of `seed`."""
    x, y = vectors - vectors.mean(axis=0), (targets - targets.mean()).astype(vectors.dtype)
    along = x @ seed
    start = seed * (along @ y / (along @ along)) if along.any() else np.zeros_like(seed)
    rest = y - x @ start
    # When the seed explains most of the variance the residual is mostly noise, so shrink harder.
    unexplained = max(rest @ rest / (y @ y or 1.0), _LEAST_UNEXPLAINED)
    penalty = RIDGE * np.square(x).sum() / len(x) ** 0.5 / unexplained or 1.0
    if len(x) < x.shape[1]:  # the dual form gives the same solution from a smaller system
        return start + x.T @ np.linalg.solve(
            x @ x.T + penalty * np.eye(len(x), dtype=x.dtype), rest
        )
    return start + np.linalg.solve(x.T @ x + penalty * np.eye(len(x.T), dtype=x.dtype), x.T @ rest)


def redrawn(members: TermArrays, count: int, rng: np.random.Generator) -> np.ndarray:
    """The directions after drawing each pole's terms again, with replacement: (count, width)."""
    groups = 2 * members.stages + members.high
    strata = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    draws = (np.concatenate([rng.choice(rows, len(rows)) for rows in strata]) for _ in range(count))
    return np.array([members.take(rows).direction() for rows in draws])
