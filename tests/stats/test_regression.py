import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats as scipy_stats
from statsmodels.stats.multitest import multipletests

from benchmarks import regression as simulation
from senselens import stats
from senselens.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def textbook_weights(design, clusters):
    """CR2 with full n × n matrices: each cluster's influence is weights[cluster] @ outcomes."""
    solution = np.linalg.pinv(design)
    annihilator = np.eye(len(design)) - design @ solution
    weights = []
    for cluster in np.unique(clusters):
        rows = clusters == cluster
        values, vectors = np.linalg.eigh(annihilator[np.ix_(rows, rows)])
        kept = vectors[:, values > 1e-9]
        root = kept / np.sqrt(values[values > 1e-9]) @ kept.T
        weights.append(solution[:, rows] @ root @ annihilator[rows])
    return solution, np.array(weights)


@pytest.mark.parametrize("rows", [40, 20_000])
def test_without_clusters_it_is_statsmodels_hc2(rng, rows):
    design = np.c_[np.ones(rows), rng.integers(2, size=rows), 1950 + 70 * rng.random(rows)]
    outcomes = rng.normal(size=(rows, 2)) * (1 + design[:, 1:2])
    found = stats.LeastSquares(design, outcomes).coefficients()
    expected = sm.OLS(outcomes[:, 1], design).fit(cov_type="HC2")
    np.testing.assert_allclose(found.estimate[:, 1], expected.params, rtol=1e-7)
    np.testing.assert_allclose(found.standard_error[:, 1], expected.bse, rtol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_clustered_errors_are_the_textbooks_in_any_order_of_rows(seed):
    rng = np.random.default_rng(seed)
    design, outcomes, clusters = simulation.null_data(rng, 12 + 5 * seed)
    solution, weights = textbook_weights(design, clusters)
    order = rng.permutation(len(design))
    found = stats.LeastSquares(design[order], outcomes[order], clusters[order]).coefficients()
    np.testing.assert_allclose(found.estimate, solution @ outcomes)
    np.testing.assert_allclose(found.standard_error, np.linalg.norm(weights @ outcomes, axis=0))


def test_two_equal_groups_give_students_test_on_the_cluster_means(rng):
    clusters = np.repeat(np.arange(10), 7)
    outcome = rng.normal(size=10)[clusters] + rng.normal(size=70)
    found = stats.LeastSquares(np.c_[np.ones(70), clusters % 2], outcome, clusters).coefficients()
    means = outcome.reshape(10, 7).mean(axis=1)
    expected = scipy_stats.ttest_ind(means[1::2], means[::2])
    assert found.p[1, 0] == pytest.approx(expected.pvalue, rel=1e-4)
    assert found.interval().low[1, 0] == pytest.approx(expected.confidence_interval().low, rel=1e-4)


@pytest.mark.parametrize("count", [10, 120])
def test_the_critical_value_is_exact_under_the_working_model(rng, count):
    design, _, clusters = simulation.null_data(rng, count, size_spread=1.2)
    solution, weights = textbook_weights(design, clusters)
    outcomes = 0.6 * rng.normal(size=(count, 1))[clusters] + 0.8 * rng.normal(size=(len(design), 1))
    fit = stats.LeastSquares(design, outcomes, clusters)
    ((_, _, model, _),) = fit._influences([[0, 1, 0, 0]])
    linear = np.vstack([solution[1], weights[:, 1]])
    sums = linear @ (clusters[:, None] == np.arange(count))
    covariance = 0.36 * sums @ sums.T + 0.64 * linear @ linear.T

    satterthwaite = np.trace(covariance[1:, 1:]) ** 2 / (covariance[1:, 1:] ** 2).sum()
    assert model.satterthwaite(np.array([0.36]))[1][0] == pytest.approx(satterthwaite)
    draws = rng.multivariate_normal(np.zeros(count + 1), covariance, 40_000, check_valid="ignore")
    critical = scipy_stats.t.ppf(0.975, model.degrees_of_freedom(np.array([0.36])))
    rejected = np.abs(draws[:, 0]) > critical * np.linalg.norm(draws[:, 1:], axis=1)
    assert rejected.mean() == pytest.approx(0.05, abs=0.004)


def test_error_rates_hold_with_ten_unequal_clusters():
    *false_positives, family_wise, coverage = simulation.error_rates(10, 120)
    assert 0.03 <= np.mean(false_positives) <= 0.07
    assert family_wise <= 0.08
    assert 0.92 <= coverage <= 0.98


def test_an_effect_that_rests_on_one_cluster_has_no_error(rng):
    clusters = np.repeat(np.arange(8), 6)
    design = np.c_[np.ones(48), rng.normal(size=48), clusters[:, None] == np.arange(1, 8)]
    outcomes = rng.normal(size=(48, 1))
    found = stats.LeastSquares(design, outcomes, clusters).coefficients()
    expected = np.linalg.norm(textbook_weights(design, clusters)[1][:, 1] @ outcomes)
    assert found.standard_error[1, 0] == pytest.approx(expected)
    assert np.isfinite(found.estimate).all()
    assert np.isnan(found.p[2:]).all()


def test_a_constant_outcome_has_no_effect(rng):
    design, _, clusters = simulation.null_data(rng, 20)
    found = stats.LeastSquares(design, np.full(len(design), 0.1), clusters).coefficients()
    assert (found.p[1:] == 1).all()


def test_the_overall_test_holds_its_level_and_recovers_a_length(rng):
    assert 0.02 <= simulation.overall_error_rates(30, 150).mean() <= 0.08
    design, vectors, clusters = simulation.null_data(rng, 200, draw=simulation.vectors)
    vectors += design[:, 1:2] * 0.8 / np.sqrt(vectors.shape[1])
    lengths, p = stats.LeastSquares(design, vectors, clusters).norm_test()
    assert lengths[1] == pytest.approx(0.8, abs=0.06)
    assert p[1] < 1e-6
    assert lengths[2] < 0.1


def test_holm_agrees_with_statsmodels_and_skips_gaps(rng):
    p = rng.random(11) ** 4
    found = stats.holm(np.r_[np.nan, p].reshape(3, 4)).ravel()
    np.testing.assert_allclose(found, [np.nan, *multipletests(p, method="holm")[1]])


@pytest.mark.parametrize(
    ("last", "clusters", "message"),
    [
        (lambda x: 2 * x[:, 1] + 1, None, "'c' is collinear with 'a', so"),
        (lambda x: 7 * x[:, 0], None, "'c' is the same in every row"),
        (lambda x: np.nan * x[:, 0], None, "missing or infinite"),
        (lambda x: x[:, 1] ** 2, np.arange(20) % 4, "needs 5 units"),
        (lambda x: x[:, 1] ** 2, np.arange(19), "differ in length"),
    ],
)
def test_bad_input(rng, last, clusters, message):
    design = np.c_[np.ones(20), rng.normal(size=(20, 2))]
    with pytest.raises(InputError, match=message):
        stats.LeastSquares(np.c_[design, last(design)], np.ones(20), clusters, names="1abc")
