"""Random relabellings of two groups, and the p-values that follow from them."""

from collections.abc import Iterable, Iterator

import numpy as np

from senselens.errors import InputError
from senselens.stats.units import Sample

RESAMPLES = 2000
MAX_RESAMPLES = 1_000_000
_BATCH_VALUES = 1 << 22
_MANY_UNITS = 4000
_TIE_TOLERANCE = 1e-7

Seed = int | list[int]
Sums = tuple[np.ndarray, np.ndarray]
"""A group's sums over the units that it alone has, and over shared ones: (labellings, columns)."""


class Relabelling:
    """Units of one group are shuffled between the groups, and shared units swap sides.

    A batch of labellings costs one matrix product.
    """

    def __init__(self, group: Sample, reference: Sample, seed: Seed) -> None:
        _, in_group, in_reference = np.intersect1d(
            group.units, reference.units, assume_unique=True, return_indices=True
        )
        self.shared = group.values[in_group], reference.values[in_reference]
        """The shared units' values on either side."""
        self._unshared = np.vstack(
            [np.delete(group.values, in_group, 0), np.delete(reference.values, in_reference, 0)]
        )
        self._group_only = len(group) - len(in_group)
        self._shared_differences = self.shared[0] - self.shared[1]
        self._totals = [values.sum(axis=0) for values in (self._unshared, *self.shared)]
        self._shuffler, self._coin = np.random.default_rng(seed).spawn(2)

    def observed(self) -> tuple[Sums, Sums]:
        """The group's and the reference's sums, as labelled."""
        return self._sums(
            self._unshared[None, : self._group_only].sum(axis=1), 0 * self._totals[1][None]
        )

    def drawn(self, count: int) -> tuple[Sums, Sums]:
        labels = subsets(self._shuffler, count, len(self._unshared), self._group_only)
        swaps = self._coin.random((count, len(self._shared_differences))).round()
        return self._sums(labels @ self._unshared, swaps @ self._shared_differences)

    def _sums(self, chosen: np.ndarray, moved: np.ndarray) -> tuple[Sums, Sums]:
        unshared, group, reference = self._totals
        return (chosen, group - moved), (unshared - chosen, reference + moved)


def subsets(random: np.random.Generator, count: int, total: int, size: int) -> np.ndarray:
    """Rows with ones in `size` of `total` places, every choice as likely: (count, total)."""
    if total < _MANY_UNITS:
        return random.permuted(np.tile(1.0 * (np.arange(total) < size), (count, 1)), axis=1)
    rows = np.empty((count, total))
    # Drawing each place at random and then correcting the count is five times as fast as a shuffle.
    for row in rows:
        tosses = np.frombuffer(random.bytes(total), np.uint8) < round(256 * size / total)
        surplus = np.count_nonzero(tosses) - size
        wrong = random.choice(np.flatnonzero(tosses == (surplus > 0)), abs(surplus), replace=False)
        tosses[wrong] = surplus < 0
        row[:] = tosses
    return rows


def check_resampling(resamples: int, seed: int) -> None:
    if not 0 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"Cannot take {resamples:,} resamples; choose 0 to {MAX_RESAMPLES:,}.")
    if seed < 0:
        raise InputError(f"The seed {seed} is negative; choose 0 or more.")


def batch_sizes(resamples: int, values_each: int) -> Iterator[int]:
    """Counts that add up to `resamples`, and keep memory bounded."""
    size = max(1, _BATCH_VALUES // values_each)
    return (min(size, resamples - done) for done in range(0, resamples, size))


def p_values(observed: np.ndarray, batches: Iterable[np.ndarray]) -> np.ndarray:
    """Plain and Westfall–Young step-down p-values: (2, tests).

    `observed` is (tests,), each batch is (labellings, tests), and larger is more extreme.
    """
    order = np.argsort(observed, kind="stable")
    thresholds = observed[order] - _TIE_TOLERANCE * (1 + np.abs(observed[order]))
    reached, total = np.ones((2, len(observed))), 1  # The observed labelling counts too.
    for batch in batches:
        statistics = batch[:, order]
        reached[0] += (statistics >= thresholds).sum(axis=0)
        reached[1] += (np.maximum.accumulate(statistics, axis=1) >= thresholds).sum(axis=0)
        total += len(batch)
    reached[1] = np.maximum.accumulate(reached[1, ::-1])[::-1]
    return reached[:, np.argsort(order)] / total
