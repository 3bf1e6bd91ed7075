import numpy as np
import pytest
from scipy import stats as scipy_stats

from senselens import stats
from senselens.errors import InputError


def test_a_symmetric_sample_has_students_interval():
    values = np.random.default_rng(0).normal(size=(5, 2))
    values = 3 + np.vstack([values, -values])
    found = stats.mean(values)
    expected = scipy_stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose([found.low, found.high], expected)
    assert np.isnan(stats.mean(values[:1]).low).all()
    with pytest.raises(InputError, match="0\\.95"):
        stats.mean(values, confidence=95)


def test_the_interval_extends_towards_the_long_tail():
    values = np.array([0.0, 0.1, 0.2, 0.4, 3.0])
    found, mirrored = stats.mean(values), stats.mean(-values)
    assert found.high - found.value > 2 * (found.value - found.low)
    assert (mirrored.low, mirrored.high) == pytest.approx((-found.high, -found.low))
    assert vars(stats.mean(np.ones(5))) == {"value": 1, "low": 1, "high": 1}


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_share_has_wilsons_interval(hits):
    found = stats.share((np.arange(20) < hits)[:, None])
    expected = scipy_stats.binomtest(hits, 20).proportion_ci(method="wilson")
    np.testing.assert_allclose([found.low[0], found.high[0]], expected, atol=1e-12)


def test_correlations_agree_with_scipy_and_skip_gaps():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 9, size=50).astype(float)
    y = x + rng.normal(0, 3, size=50)
    pearson = stats.correlation([*x, np.nan], [*y, 1], method="pearson")
    assert (pearson.low, pearson.high) == pytest.approx(
        tuple(scipy_stats.pearsonr(x, y).confidence_interval())
    )
    assert pearson.n == 50
    assert stats.correlation(x, y).value == pytest.approx(scipy_stats.spearmanr(x, y).statistic)


def test_spearmans_interval_covers():
    rng = np.random.default_rng(0)
    truth = 6 / np.pi * np.arcsin(0.7 / 2)
    draws = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], size=(500, 46))
    found = [stats.correlation(*draw.T) for draw in draws]
    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.98


def test_correlation_at_the_edges():
    assert np.isnan(stats.correlation([1, 1, 1], [1, 2, 3]).value)
    assert np.isnan(stats.correlation([1, 2, 3], [1, 3, 2]).low)
    assert stats.correlation(range(9), range(9)).low == pytest.approx(1)
