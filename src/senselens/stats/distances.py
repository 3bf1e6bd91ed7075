"""Any distance between two groups' mean vectors, with an interval and permutation p-values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from senselens.stats.estimates import Estimate, upper_quantile
from senselens.stats.permutation import (
    RESAMPLES,
    Relabelling,
    Seed,
    batch_sizes,
    check_resampling,
    p_values,
)
from senselens.stats.units import MIN_UNITS, Sample

_BOOTSTRAP_DRAWS = 200

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From two groups' means, each (labellings, columns), to (labellings,)."""


@dataclass(frozen=True)
class Distances:
    """Every array is (pairs,). A pair with too few units has only its `value`."""

    value: np.ndarray
    standard_error: np.ndarray
    """From the bootstrap."""
    chance: np.ndarray
    """The mean distance under relabelling, which is what sampling alone gives."""
    p: np.ndarray
    p_adjusted: np.ndarray

    def interval(self, confidence: float = 0.95) -> Estimate:
        """Centred on the value: a resampled distance is biased upward, so percentiles are too."""
        margin = special.ndtri(upper_quantile(confidence)) * self.standard_error
        return Estimate(self.value, np.maximum(self.value - margin, 0), self.value + margin)


def distances(
    pairs: Iterable[tuple[Sample, Sample]],
    distance: Distance,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Distances:
    """Pairs are taken one at a time, and may differ in their columns."""
    check_resampling(resamples, seed)
    values, errors, nulls = [], {}, {}
    for row, (group, reference) in enumerate(pairs):
        values.append(distance(group.mean[None], reference.mean[None]).item())
        if min(len(group), len(reference)) >= MIN_UNITS:
            errors[row] = _bootstrap_error(group, reference, distance, [seed, row])
            nulls[row] = _relabelled_distances(group, reference, distance, resamples, [seed, row])
    error, chance, p, p_adjusted = np.full((4, len(values)), np.nan)
    error[list(errors)] = list(errors.values())
    if nulls and resamples:
        drawn = np.column_stack(list(nulls.values()))
        chance[list(nulls)] = drawn[1:].mean(axis=0)
        # As z-scores, the distances of all pairs compete fairly for the maximum.
        statistics = (drawn - drawn.mean(axis=0)) / np.maximum(drawn.std(axis=0), 1e-6)
        p[list(nulls)], p_adjusted[list(nulls)] = p_values(statistics[0], [statistics[1:]])
    return Distances(np.array(values), error, chance, p, p_adjusted)


def _relabelled_distances(
    group: Sample, reference: Sample, distance: Distance, resamples: int, seed: Seed
) -> np.ndarray:
    """The observed distance, then the relabelled ones."""
    relabelling = Relabelling(group, reference, seed)

    def measured(count: int) -> np.ndarray:
        one, other = relabelling.drawn(count) if count else relabelling.observed()
        return distance(np.add(*one) / len(group), np.add(*other) / len(reference))

    counts = batch_sizes(resamples, len(group) + len(reference) + 8 * group.values.shape[1])
    return np.concatenate([measured(count) for count in (0, *counts)])


def _bootstrap_error(group: Sample, reference: Sample, distance: Distance, seed: Seed) -> float:
    """Rubin's Bayesian bootstrap: a unit has one random weight, in whichever groups it is."""
    units, random = np.union1d(group.units, reference.units), np.random.default_rng(seed)

    def mean(sample: Sample, weights: np.ndarray) -> np.ndarray:
        own = weights[:, np.searchsorted(units, sample.units)]
        return own @ sample.values / own.sum(axis=1, keepdims=True)

    batches = (
        random.exponential(size=(n, len(units))) for n in batch_sizes(_BOOTSTRAP_DRAWS, len(units))
    )
    drawn = [distance(mean(group, weights), mean(reference, weights)) for weights in batches]
    return float(np.concatenate(drawn).std(ddof=1))
