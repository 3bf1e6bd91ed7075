import numpy as np
import pytest
from scipy import stats as scipy_stats

from benchmarks import error_rates
from senselens import stats
from senselens.errors import InputError


def compare(values, groups, units=None, **options):
    reference, *others = stats.samples(values, groups, units).values()
    return stats.differences([(group, reference) for group in others], **options)


def symmetric(rng, count):
    half = rng.normal(size=(count // 2, 3))
    return np.vstack([half, -half])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_symmetric_separate_units_give_welchs_interval(rng):
    a, b = symmetric(rng, 12), 1 + 3 * symmetric(rng, 30)
    found = compare(np.vstack([a, b]), [0] * 12 + [1] * 30).interval(0.9)
    low, high = scipy_stats.ttest_ind(b, a, equal_var=False).confidence_interval(0.9)
    np.testing.assert_allclose([found.low[0], found.high[0]], [low, high])


def test_symmetric_shared_units_give_the_paired_interval(rng):
    a = rng.normal(0, 10, size=(16, 3))
    b = a + 1 + symmetric(rng, 16)
    units = [*range(16), *reversed(range(16))]
    found = compare(np.vstack([a, b[::-1]]), [0] * 16 + [1] * 16, units).interval()
    low, high = scipy_stats.ttest_rel(b, a).confidence_interval()
    np.testing.assert_allclose([found.low[0], found.high[0]], [low, high])


def test_skewed_pairs_get_the_interval_of_their_mean_difference(rng):
    a, steps = rng.normal(size=(6, 3)), rng.lognormal(size=(6, 3))
    found = compare(np.vstack([a, a + steps]), [0] * 6 + [1] * 6, [*range(6)] * 2).interval()
    expected = stats.mean(steps)
    np.testing.assert_allclose([found.low[0], found.high[0]], [expected.low, expected.high])


@pytest.mark.parametrize("sizes", error_rates.SMALL_GROUPS.values())
def test_intervals_hold_for_small_groups(sizes):
    assert 0.94 <= error_rates.small_group_coverage("normal", *sizes) <= 0.97
    assert error_rates.small_group_coverage("lognormal", *sizes) >= 0.9


def test_effect_size_is_hedges_g(rng):
    a, b = rng.normal(size=8), rng.normal(1, 2, size=13)
    cohens_d = scipy_stats.ttest_ind(b, a).statistic * np.sqrt(1 / 8 + 1 / 13)
    found = compare(np.c_[np.r_[a, b], np.full(21, 0.1)], [0] * 8 + [1] * 13).effect_size
    assert found[0, 0] == pytest.approx(cohens_d * (1 - 3 / (4 * 21 - 9)))
    assert np.isnan(found[0, 1])


@pytest.mark.parametrize("kind", ["independent", "samples"])
def test_p_agrees_with_full_enumeration(rng, kind):
    a, b = rng.normal(size=7), rng.normal(0.8, size=7)
    units = [*range(7)] * 2 if kind == "samples" else None
    exact = scipy_stats.permutation_test(
        (b, a), lambda x, y: x.mean() - y.mean(), permutation_type=kind, n_resamples=np.inf
    )
    found = compare(np.r_[a, b], [0] * 7 + [1] * 7, units, resamples=20_000)
    assert found.p[0, 0] == pytest.approx(exact.pvalue, abs=0.015)


def test_repeating_a_units_uses_adds_no_evidence(rng):
    values, groups = rng.normal(size=(20, 2)), np.arange(20) % 2
    rows = np.repeat(np.arange(20), rng.integers(1, 50, size=20))
    once, repeated = compare(values, groups), compare(values[rows], groups[rows], rows)
    np.testing.assert_allclose(repeated.standard_error, once.standard_error)
    np.testing.assert_array_equal(repeated.p, once.p)


def test_copies_of_a_column_cost_nothing_and_noise_does(rng):
    groups = np.arange(60) % 2
    column = rng.normal(size=(60, 1)) + 0.6 * groups[:, None]
    alone = compare(column, groups).p[0, 0]
    assert compare(np.tile(column, 10), groups).p_adjusted[0, 0] == alone
    noisy = compare(np.hstack([column, rng.normal(size=(60, 30))]), groups)
    assert noisy.p[0, 0] == alone < noisy.p_adjusted[0, 0]
    assert (noisy.p_adjusted >= noisy.p).all()


def test_a_third_group_does_not_disturb_a_pair(rng):
    values, groups = rng.normal(size=60), np.repeat([0, 1, 2], 20)
    values[40:] = 50 + 20 * values[40:]
    assert compare(values, groups).p[0] == compare(values[:40], groups[:40]).p[0]


def test_results_ignore_batch_size_origin_and_unit_of_measure(rng, monkeypatch):
    values, groups, units = error_rates.paired(rng, shared=10)
    whole = compare(values, groups, units, resamples=200)
    monkeypatch.setattr("senselens.stats.permutation._BATCH_VALUES", 300)
    pieces = compare(1e4 - values / 1e3, groups, units, resamples=200)
    np.testing.assert_array_equal(pieces.p_adjusted, whole.p_adjusted)
    np.testing.assert_allclose(pieces.standard_error * 1e3, whole.standard_error, rtol=1e-6)


def test_constant_columns():
    groups = np.arange(20) % 2
    found = compare(np.c_[np.full(20, 0.1), groups], groups)
    assert found.p[0, 0] == 1
    assert found.p[0, 1] < 0.002
    np.testing.assert_allclose(found.interval().low, [[0, 1]], atol=1e-5)


def test_a_small_group_has_a_difference_and_no_test(rng):
    found = compare(rng.normal(size=22), [0] * 10 + [1] * 10 + [2] * 2)
    assert np.isfinite(found.difference).all()
    assert np.isnan([found.p[1], found.p_adjusted[1], found.interval().low[1]]).all()
    assert found.p_adjusted[0] == found.p[0]


def test_added_variance_widens_the_interval(rng):
    found = compare(rng.normal(size=40), np.arange(40) % 2)
    assert found.interval(added_variance=0.1).high > found.interval().high


@pytest.mark.parametrize("design", [error_rates.plain, error_rates.paired, error_rates.clustered])
def test_error_rates_hold(design):
    false_positives, family_wise, coverage = error_rates.error_rates(design, 400)
    assert 0.02 <= false_positives <= 0.08
    assert 0.02 <= family_wise <= 0.08
    assert 0.92 <= coverage <= 0.98


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1.0, np.nan], {}, "missing or infinite"),
        ([1.0], {}, "differ in length"),
        ([1.0, 2.0], {"resamples": -1}, "resamples"),
        ([1.0, 2.0], {"seed": -1}, "negative"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(InputError, match=message):
        compare(values, [0, 1], **options)
