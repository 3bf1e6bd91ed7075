"""False positives and coverage of `regress`'s statistics, by simulation.

python -m benchmarks.regression [--datasets 1000]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.error_rates import noise
from senselens import stats

EFFECT = 0.5
DIMENSIONS = 96

Noise = Callable[[np.random.Generator, int], np.ndarray]


def null_data(
    rng: np.random.Generator,
    count: int,
    *,
    size_spread: float = 1.0,
    correlation: float = 0.3,
    slopes: float = 0.0,
    group_spread: float = 1.0,
    skewed: bool = False,
    draw: Noise | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A design, outcomes that do not depend on it, and `count` clusters of lognormal size.

    The predictors are a cluster's group, a number for each cluster, and a number for each row.
    """
    draw = draw or partial(noise, skewed=skewed)
    sizes = np.ceil(rng.lognormal(2, size_spread, count)).astype(int)
    clusters = np.repeat(np.arange(count), sizes)
    group = rng.permutation(np.arange(count) < 0.4 * count)[clusters]
    within = rng.normal(size=len(clusters))
    outcomes = np.sqrt(correlation) * draw(rng, count)[clusters]
    outcomes += np.sqrt(1 - correlation) * draw(rng, len(clusters))
    outcomes += slopes * draw(rng, count)[clusters] * within[:, None]
    outcomes[group] *= group_spread
    columns = [np.ones(len(clusters)), group, rng.normal(size=count)[clusters], within]
    return np.column_stack(columns), outcomes, clusters


DESIGNS: dict[str, dict] = {
    "Standard": {},
    "No correlation within clusters": {"correlation": 0},
    "Very unequal sizes": {"size_spread": 1.5},
    "Slopes differ by cluster": {"slopes": 0.5},
    "The smaller group twice as spread": {"group_spread": 2},
    "Skewed scores": {"skewed": True},
}


def error_rates(count: int, datasets: int, **design) -> np.ndarray:
    """For each predictor the share of p at most 0.05; then family-wise error, and coverage."""
    rng, found = np.random.default_rng(0), []
    for _ in range(datasets):
        matrix, outcomes, clusters = null_data(rng, count, **design)
        planted = outcomes + EFFECT * matrix.sum(axis=1, keepdims=True)
        fit = stats.Regression(matrix, np.hstack([outcomes, planted]), clusters)
        coefficients = fit.coefficients(np.eye(4)[1:])
        p, interval = np.hsplit(coefficients.p, 2)[0], coefficients.interval()
        covered = np.hsplit((interval.low <= EFFECT) & (interval.high >= EFFECT), 2)[1]
        found.append([*(p <= 0.05).mean(axis=1), stats.holm(p).min() <= 0.05, covered.mean()])
    return np.mean(found, axis=0)


def vectors(rng: np.random.Generator, rows: int) -> np.ndarray:
    """A few directions hold much of the variance, as in a model's states."""
    return rng.normal(size=(rows, DIMENSIONS)) / np.sqrt(np.arange(DIMENSIONS) + 3)


def overall_error_rates(count: int, datasets: int, **design) -> np.ndarray:
    """For each predictor, the share of the overall test's p-values that are at most 0.05."""
    rng = np.random.default_rng(0)
    fits = (
        stats.Regression(*null_data(rng, count, draw=vectors, **design)) for _ in range(datasets)
    )
    return np.mean([fit.norm_test(np.eye(4)[1:])[1] <= 0.05 for fit in fits], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    datasets = parser.parse_args().datasets
    print("| Design | Clusters | Group | Number by cluster | Number by use |", end="")
    print(" Family-wise | Coverage | Overall test |\n" + "|---" * 8 + "|")
    for name, design in DESIGNS.items():
        for count in (10, 30, 200):
            rates = [f"{rate:.1%}" for rate in error_rates(count, datasets, **design)]
            overall = (
                np.nan
                if "skewed" in design
                else overall_error_rates(count, datasets // 4, **design).mean()
            )
            rates.append("" if np.isnan(overall) else f"{overall:.1%}")
            print(f"| {name} | {count} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
