"""The difference between two groups, as observed and under random relabelling."""

from typing import NamedTuple

import numpy as np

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
    no unit is shared, and the paired t-test when all are. It needs only sums and sums of squares,
    so a batch of labellings costs one matrix product.
    """

    def __init__(self, group: Sample, reference: Sample, seed: int | list[int]) -> None:
        _, in_group, in_reference = np.intersect1d(
            group.units, reference.units, assume_unique=True, return_indices=True
        )
        self.sizes = len(group), len(reference)
        self.shared = len(in_group)
        # Values near 0 and at most 1 keep the sums of squares from cancelling or overflowing.
        values = np.vstack([group.values, reference.values]) - reference.values[0]
        self.spread = np.abs(values).max(axis=0)
        values /= np.where(self.spread > 0, self.spread, 1)
        moments = np.hstack([values, values**2])
        in_reference += len(group)

        self._single = np.delete(moments, np.r_[in_group, in_reference], axis=0)
        self._single_total = self._single.sum(axis=0)
        self._labels = (np.arange(len(self._single)) < len(group) - self.shared).astype(np.float64)
        self._steps = moments[in_group] - moments[in_reference]
        self._shared_totals = moments[in_group].sum(axis=0), moments[in_reference].sum(axis=0)
        self._products = (values[in_group] * values[in_reference]).sum(axis=0)
        self._shuffler, self._coin = np.random.default_rng(seed).spawn(2)

    def observed(self) -> Fit:
        """The fit to the labels as given, in units of `spread`."""
        return self._fit(self._labels[None], np.zeros((1, self.shared)))

    def relabelled(self, count: int) -> Fit:
        """Fits after units of one group are shuffled, and shared units swap sides at random."""
        labels = np.tile(self._labels, (count, 1))
        self._shuffler.permuted(labels, axis=1, out=labels)
        return self._fit(labels, self._coin.random((count, self.shared)).round())

    def _fit(self, labels: np.ndarray, swaps: np.ndarray) -> Fit:
        chosen, moved = labels @ self._single, swaps @ self._steps
        group = _side(chosen, self._shared_totals[0] - moved, self.sizes[0], self.shared)
        reference = _side(
            self._single_total - chosen, self._shared_totals[1] + moved, self.sizes[1], self.shared
        )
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
