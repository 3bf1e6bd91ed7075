import numpy as np
import pytest

from senselens import stats


def euclidean(one, other):
    return np.linalg.norm(one - other, axis=1)


def pair(rng, shift=0.0, size=30, columns=4):
    values = rng.normal(size=(2 * size, columns))
    values[:size, 0] += shift
    return tuple(stats.samples(values, np.arange(2 * size) // size).values())


def test_a_shift_is_found_among_many_pairs_and_a_small_pair_is_not_tested():
    rng = np.random.default_rng(0)
    pairs = [pair(rng, 3), pair(rng, 3, size=2), *(pair(rng, columns=n) for n in range(1, 60))]
    found = stats.distances(pairs, euclidean, resamples=199)
    assert found.p_adjusted[0] == 1 / 200
    assert found.interval().low[0] < 3 < found.interval().high[0]
    assert found.value[1] > 0
    assert np.isnan([found.p[1], found.standard_error[1]]).all()
    assert found.p_adjusted[2:].min() > 0.05


def test_false_positives_and_coverage():
    rng = np.random.default_rng(0)
    null = stats.distances((pair(rng) for _ in range(500)), euclidean, resamples=199)
    assert np.mean(null.p <= 0.05) == pytest.approx(0.05, abs=0.025)
    found = stats.distances((pair(rng, 2) for _ in range(500)), euclidean, resamples=0).interval()
    assert 0.9 <= np.mean((found.low <= 2) & (found.high >= 2)) <= 0.98
