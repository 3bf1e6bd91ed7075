"""Differences between groups, with intervals, effect sizes and permutation p-values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from senselens.stats.estimates import (
    Estimate,
    margins,
    sample_skewness,
    skewness_of_mean,
    upper_quantile,
)
from senselens.stats.permutation import (
    RESAMPLES,
    Relabelling,
    Seed,
    Sums,
    batch_sizes,
    check_resampling,
    p_values,
)
from senselens.stats.units import MIN_UNITS, Sample

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Differences:
    """Group minus reference. Every array is (pairs, columns).

    A pair with fewer than `MIN_UNITS` units on a side has its difference, and NaN for the rest.
    """

    difference: np.ndarray
    standard_error: np.ndarray
    degrees_of_freedom: np.ndarray
    skewness: np.ndarray
    """Of the difference's sampling distribution."""
    effect_size: np.ndarray
    """Hedges' g: the difference in pooled standard deviations of the units, paired or not."""
    p: np.ndarray
    p_adjusted: np.ndarray
    """Holds the family-wise error over every pair and column."""

    def interval(
        self, confidence: float = 0.95, *, added_variance: np.ndarray | float = 0.0
    ) -> Estimate:
        """Student's interval, corrected for skewness.

        `added_variance` widens it by the variance from any source other than the units.
        """
        added = special.ndtri(upper_quantile(confidence)) * np.sqrt(added_variance)
        below, above = (
            np.hypot(margin * self.standard_error, added)
            for margin in margins(self.degrees_of_freedom, self.skewness, confidence)
        )
        return Estimate(self.difference, self.difference - below, self.difference + above)


def differences(
    pairs: Sequence[tuple[Sample, Sample]], *, resamples: int = RESAMPLES, seed: int = 0
) -> Differences:
    """Compare each (group, reference) on every column. With no resamples, p-values are NaN."""
    check_resampling(resamples, seed)
    difference = np.array([group.mean - reference.mean for group, reference in pairs])
    error, degrees, skewness, effect, p, p_adjusted = np.full((6, *difference.shape), np.nan)
    rows = [row for row, pair in enumerate(pairs) if min(map(len, pair)) >= MIN_UNITS]
    tests = [_TwoSampleTest(*pairs[row], seed=[seed, row]) for row in rows]
    for row, test in zip(rows, tests, strict=True):
        observed = test.observed()
        error[row] = np.sqrt(observed.variance[0]) * test.scale
        degrees[row] = observed.degrees_of_freedom[0]
        skewness[row], effect[row] = _skewness(*pairs[row]), _hedges_g(*pairs[row])
    if tests and resamples:
        p[rows], p_adjusted[rows] = _p_values(tests, resamples).reshape(2, len(rows), -1)
    return Differences(difference, error, degrees, skewness, effect, p, p_adjusted)


class _TStatistic(NamedTuple):
    """The parts of a t statistic, each (labellings, columns)."""

    difference: np.ndarray
    variance: np.ndarray
    degrees_of_freedom: np.ndarray

    @property
    def z(self) -> np.ndarray:
        """|t| as a normal deviate, by Wallace's approximation.

        Small and large groups then compete fairly for the maximum, and the permutation test keeps
        its level when the smaller group varies more.
        """
        degrees = self.degrees_of_freedom
        deviate = np.sqrt(degrees * np.log1p(self.difference**2 / self.variance / degrees))
        return deviate * (8 * degrees + 1) / (8 * degrees + 3)


class _TwoSampleTest:
    """A t-test of two samples, which may share none, some or all of their units.

    The variance sums each unit's squared influence on the difference. That is Welch's test when
    no unit is shared, and the paired t-test when all are. It needs only sums and sums of squares.
    """

    def __init__(self, group: Sample, reference: Sample, seed: Seed) -> None:
        self.sizes = len(group), len(reference)
        # Rescaling to [-1, 1] keeps the sums of squares from cancelling or overflowing.
        origin = reference.values[0]
        self.scale = np.maximum(
            *(np.abs(s.values - origin).max(axis=0) for s in (group, reference))
        )

        def with_squares(sample: Sample) -> Sample:
            values = (sample.values - origin) / np.where(self.scale > 0, self.scale, 1)
            return Sample(np.hstack([values, values**2]), sample.units)

        self._relabelling = Relabelling(with_squares(group), with_squares(reference), seed)
        one, other = (values[:, : len(origin)] for values in self._relabelling.shared)
        self._shared, self._products = len(one), (one * other).sum(axis=0)

    def observed(self) -> _TStatistic:
        """For the labels as given, in multiples of `scale`."""
        return self._statistic(*self._relabelling.observed())

    def relabelled(self, count: int) -> _TStatistic:
        return self._statistic(*self._relabelling.drawn(count))

    def _statistic(self, group_sums: Sums, reference_sums: Sums) -> _TStatistic:
        group = _moments(*group_sums, self.sizes[0], self._shared)
        reference = _moments(*reference_sums, self.sizes[1], self._shared)
        products = (
            self._products
            - group.mean * reference.shared_sum
            - reference.mean * group.shared_sum
            + self._shared * group.mean * reference.mean
        )
        covariance = products / np.sqrt(np.prod([n * (n - 1.0) for n in self.sizes]))
        paired_variance = group.shared_variance + reference.shared_variance - 2 * covariance
        parts = (
            (group.unshared_variance, self.sizes[0] - self._shared, self.sizes[0]),
            (reference.unshared_variance, self.sizes[1] - self._shared, self.sizes[1]),
            (paired_variance, self._shared, min(self.sizes)),
        )
        # Satterthwaite's degrees of freedom, over the three kinds of unit.
        variance, denominator = np.zeros_like(covariance), np.zeros_like(covariance)
        for part, units, size in parts:
            if units:
                part = np.maximum(part, _ROUNDING / size**2)
                variance += part
                denominator += part**2 / (units * (1 - 1 / size))
        return _TStatistic(group.mean - reference.mean, variance, variance**2 / denominator)


class _Moments(NamedTuple):
    """A group's mean, and what its unshared and its shared units add to that mean's variance."""

    mean: np.ndarray
    unshared_variance: np.ndarray
    shared_variance: np.ndarray
    shared_sum: np.ndarray


def _moments(unshared: np.ndarray, shared: np.ndarray, size: int, shared_units: int) -> _Moments:
    """`unshared` and `shared` hold sums, then sums of squares: (labellings, 2 × columns)."""
    unshared_sum, unshared_squares = np.hsplit(unshared, 2)
    shared_sum, shared_squares = np.hsplit(shared, 2)
    mean = (unshared_sum + shared_sum) / size

    def variance(total: np.ndarray, squares: np.ndarray, units: int) -> np.ndarray:
        return (squares - mean * (2 * total - units * mean)) / (size * (size - 1))

    return _Moments(
        mean,
        variance(unshared_sum, unshared_squares, size - shared_units),
        variance(shared_sum, shared_squares, shared_units),
        shared_sum,
    )


def _p_values(tests: list[_TwoSampleTest], resamples: int) -> np.ndarray:
    """Each pair is relabelled on its own, which errs slightly towards caution.

    Shuffling all groups together would let a third group's shift or spread distort a pair's test.
    """
    observed = np.concatenate([test.observed().z[0] for test in tests])
    counts = batch_sizes(resamples, max(8 * len(observed), *(sum(test.sizes) for test in tests)))
    batches = (np.hstack([test.relabelled(count).z for test in tests]) for count in counts)
    return p_values(observed, batches)


def _skewness(group: Sample, reference: Sample) -> np.ndarray:
    """The skewness of the difference, from the third cumulants of the three kinds of unit."""
    _, in_group, in_reference = np.intersect1d(
        group.units, reference.units, assume_unique=True, return_indices=True
    )
    one, other = ((s.values - s.mean) / len(s) for s in (group, reference))
    influences = [
        np.delete(one, in_group, axis=0),
        -np.delete(other, in_reference, axis=0),
        one[in_group] - other[in_reference],
    ]
    skews = [sample_skewness(part) for part in influences]
    # A small group often misses the long tail that a large one shows, so it takes on the pooled
    # skewness when that is the larger. The reference's influences have the opposite sign.
    counts = [len(part) for part in influences]
    pooled = (counts[0] * skews[0] - counts[1] * skews[1]) / max(counts[0] + counts[1], 1)
    for side, sign in enumerate((1, -1)):
        skews[side] = np.where(np.abs(pooled) > np.abs(skews[side]), sign * pooled, skews[side])
    variances = np.array([(part**2).sum(axis=0) for part in influences])
    shares = variances / np.maximum(variances.sum(axis=0), np.finfo(float).tiny)
    parts = zip(skews, counts, shares, strict=True)
    return np.sum([skewness_of_mean(skew, n) * share**1.5 for skew, n, share in parts if n], axis=0)


def _hedges_g(group: Sample, reference: Sample) -> np.ndarray:
    """NaN for a column that does not vary within the groups."""
    degrees = len(group) + len(reference) - 2
    squares = sum(len(s) * (s.values - s.values[0]).var(axis=0) for s in (group, reference))
    deviation = np.sqrt(np.where(squares > 0, squares, np.nan) / degrees)
    return (1 - 3 / (4 * degrees - 1)) * (group.mean - reference.mean) / deviation
