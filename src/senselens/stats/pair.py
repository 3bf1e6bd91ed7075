"""The difference between two groups, as observed and under random relabelling."""

from typing import NamedTuple

import numpy as np

from senselens.stats.permutation import Relabelling, Seed, Sums
from senselens.stats.units import Sample

_ROUNDING = 1e-12


class Fit(NamedTuple):
    """A difference, its variance and the variance's degrees of freedom: (labellings, columns)."""

    difference: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray

    @property
    def size(self) -> np.ndarray:
        """|t| as a normal deviate (Wallace's approximation).

        Small and large groups then compete fairly for the maximum, and the permutation test keeps
        its level when the smaller group varies more.
        """
        freedom = self.freedom
        deviate = np.sqrt(freedom * np.log1p(self.difference**2 / self.variance / freedom))
        return deviate * (8 * freedom + 1) / (8 * freedom + 3)


class Pair:
    """Two samples, which may share none, some or all of their units.

    The variance sums each unit's squared influence on the difference. That is Welch's test when
    no unit is shared, and the paired t-test when all are. It needs only sums and sums of squares.
    """

    def __init__(self, group: Sample, reference: Sample, seed: Seed) -> None:
        self.sizes = len(group), len(reference)
        # Values near 0 and at most 1 keep the sums of squares from cancelling or overflowing.
        origin = reference.values[0]
        self.spread = np.maximum(
            *(np.abs(s.values - origin).max(axis=0) for s in (group, reference))
        )

        def moments(sample: Sample) -> Sample:
            values = (sample.values - origin) / np.where(self.spread > 0, self.spread, 1)
            return Sample(np.hstack([values, values**2]), sample.units)

        self._relabelling = Relabelling(moments(group), moments(reference), seed)
        one, other = (values[:, : len(origin)] for values in self._relabelling.shared)
        self.shared, self._products = len(one), (one * other).sum(axis=0)

    def observed(self) -> Fit:
        """The fit to the labels as given, in units of `spread`."""
        return self._fit(*self._relabelling.observed())

    def relabelled(self, count: int) -> Fit:
        return self._fit(*self._relabelling.drawn(count))

    def _fit(self, group_sums: Sums, reference_sums: Sums) -> Fit:
        group = _side(*group_sums, self.sizes[0], self.shared)
        reference = _side(*reference_sums, self.sizes[1], self.shared)
        products = (
            self._products
            - group.mean * reference.shared_sum
            - reference.mean * group.shared_sum
            + self.shared * group.mean * reference.mean
        )
        covariance = products / np.sqrt(np.prod([n * (n - 1.0) for n in self.sizes]))
        parts = (
            (group.single, self.sizes[0] - self.shared, self.sizes[0]),
            (reference.single, self.sizes[1] - self.shared, self.sizes[1]),
            (group.shared + reference.shared - 2 * covariance, self.shared, min(self.sizes)),
        )
        variance, wobble = np.zeros_like(covariance), np.zeros_like(covariance)
        for part, units, size in parts:
            if units:  # Satterthwaite's rule, over the three kinds of unit
                part = np.maximum(part, _ROUNDING / size**2)
                variance += part
                wobble += part**2 / (units * (1 - 1 / size))
        return Fit(group.mean - reference.mean, variance, variance**2 / wobble)


class _Side(NamedTuple):
    """A group's mean, and what its single and its shared units add to that mean's variance."""

    mean: np.ndarray
    single: np.ndarray
    shared: np.ndarray
    shared_sum: np.ndarray


def _side(single: np.ndarray, shared: np.ndarray, size: int, shared_units: int) -> _Side:
    """`single` and `shared` hold sums, then sums of squares: (labellings, 2 × columns)."""
    single_sum, single_squares = np.hsplit(single, 2)
    shared_sum, shared_squares = np.hsplit(shared, 2)
    mean = (single_sum + shared_sum) / size

    def variance(total: np.ndarray, squares: np.ndarray, units: int) -> np.ndarray:
        return (squares - mean * (2 * total - units * mean)) / (size * (size - 1))

    return _Side(
        mean,
        variance(single_sum, single_squares, size - shared_units),
        variance(shared_sum, shared_squares, shared_units),
        shared_sum,
    )
