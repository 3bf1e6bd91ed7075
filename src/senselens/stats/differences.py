"""Differences between groups, with intervals and permutation p-values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from senselens.stats.estimates import Estimate, upper_quantile
from senselens.stats.pair import Pair
from senselens.stats.permutation import RESAMPLES, batch_sizes, check_resampling, p_values
from senselens.stats.units import MIN_UNITS, Sample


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
    check_resampling(resamples, seed)
    difference = np.array([group.mean - reference.mean for group, reference in pairs])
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
    """Each pair is relabelled on its own, which errs slightly towards caution.

    Shuffling all groups together would let a third group's shift or spread distort a pair's test.
    """
    observed = np.concatenate([pair.observed().size[0] for pair in pairs])
    counts = batch_sizes(resamples, max(8 * len(observed), *(sum(pair.sizes) for pair in pairs)))
    batches = (np.hstack([pair.relabelled(count).size for pair in pairs]) for count in counts)
    return p_values(observed, batches)
