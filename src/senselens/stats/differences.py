"""Differences between groups, with intervals and permutation p-values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from senselens.errors import InputError
from senselens.stats.estimates import Estimate, upper_quantile
from senselens.stats.pair import Pair
from senselens.stats.units import Sample

MIN_UNITS = 5
RESAMPLES = 2000
MAX_RESAMPLES = 1_000_000
_BATCH_VALUES = 1 << 22
_TIE = 1e-7


@dataclass(frozen=True)
class Differences:
    """Group minus reference. Every array is (pairs, columns).

    A pair with fewer than `MIN_UNITS` units on a side has its difference, and NaN for the rest.
    """

    difference: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    p: np.ndarray
    p_adjusted: np.ndarray
    """Holds the family-wise error over every pair and column."""

    def interval(
        self, confidence: float = 0.95, *, added_variance: np.ndarray | float = 0.0
    ) -> Estimate:
        """Student's interval, widened by the variance from any source other than the units."""
        quantile = upper_quantile(confidence)
        reach = np.hypot(
            special.stdtrit(self.freedom, quantile) * self.error,
            special.ndtri(quantile) * np.sqrt(added_variance),
        )
        return Estimate(self.difference, self.difference - reach, self.difference + reach)


def differences(
    pairs: Sequence[tuple[Sample, Sample]], *, resamples: int = RESAMPLES, seed: int = 0
) -> Differences:
    """Compare each (group, reference) on every column. With no resamples, p-values are NaN."""
    if not 0 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"Cannot take {resamples:,} resamples; choose 0 to {MAX_RESAMPLES:,}.")
    if seed < 0:
        raise InputError(f"The seed {seed} is negative; choose 0 or more.")
    difference = np.array([a.values.mean(axis=0) - b.values.mean(axis=0) for a, b in pairs])
    error, freedom, p, p_adjusted = np.full((4, *difference.shape), np.nan)
    rows = [row for row, pair in enumerate(pairs) if min(map(len, pair)) >= MIN_UNITS]
    tested = [Pair(*pairs[row], seed=[seed, row]) for row in rows]
    for row, pair in zip(rows, tested, strict=True):
        fit = pair.observed()
        error[row], freedom[row] = np.sqrt(fit.variance[0]) * pair.spread, fit.freedom[0]
    if tested and resamples:
        p[rows], p_adjusted[rows] = _p_values(tested, resamples).reshape(2, len(rows), -1)
    return Differences(difference, error, freedom, p, p_adjusted)


def _p_values(pairs: list[Pair], resamples: int) -> np.ndarray:
    """Plain and Westfall–Young step-down p-values: (2, pairs × columns).

    Each pair is relabelled on its own. Shuffling all groups together would let a third group's
    shift or spread distort a pair's test; this way errs slightly towards caution instead.
    """
    observed = np.concatenate([pair.observed().size[0] for pair in pairs])
    order = np.argsort(observed, kind="stable")
    bars = observed[order] * (1 - _TIE) - _TIE
    batch = max(1, _BATCH_VALUES // max(8 * len(observed), *(sum(pair.sizes) for pair in pairs)))
    reached = np.ones((2, len(observed)))  # the observed labelling counts as one
    for done in range(0, resamples, batch):
        count = min(batch, resamples - done)
        sizes = np.hstack([pair.relabelled(count).size for pair in pairs])[:, order]
        reached[0] += (sizes >= bars).sum(axis=0)
        reached[1] += (np.maximum.accumulate(sizes, axis=1) >= bars).sum(axis=0)
    reached[1] = np.maximum.accumulate(reached[1, ::-1])[::-1]
    return reached[:, np.argsort(order)] / (resamples + 1)
