"""False positives and coverage of `regress` by simulation, or its speed.

python -m benchmarks.regression [--datasets 400] [--speed DATA [--uses 1000000]]
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import natural_uses
from benchmarks.error_rates import noise
from senselens import Lens, stats
from senselens.settings import Settings

EFFECT = 0.5
COUNTS = (10, 30, 200)
DIMENSIONS = 96

Noise = Callable[..., np.ndarray]


def null_data(
    rng: np.random.Generator,
    count: int,
    *,
    size_spread: float = 1.0,
    correlation: float = 0.3,
    slopes: float = 0.0,
    group_spread: float = 1.0,
    skewed: bool = False,
    draw: Noise = noise,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A design, outcomes that do not depend on it, and `count` clusters of lognormal size.

    The predictors are a cluster's group, a number for each cluster, and a number for each row.
    """
    draw = partial(draw, skewed=skewed)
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
        fit = stats.LeastSquares(matrix, np.hstack([outcomes, planted]), clusters)
        coefficients = fit.coefficients(np.eye(4)[1:])
        p, interval = np.hsplit(coefficients.p, 2)[0], coefficients.interval()
        covered = np.hsplit((interval.low <= EFFECT) & (interval.high >= EFFECT), 2)[1]
        found.append([*(p <= 0.05).mean(axis=1), stats.holm(p).min() <= 0.05, covered.mean()])
    return np.mean(found, axis=0)


def vectors(rng: np.random.Generator, rows: int, *, skewed: bool = False) -> np.ndarray:
    """A few directions hold much of the variance, as in a model's states."""
    shape = rows, DIMENSIONS
    draws = rng.exponential(size=shape) - 1 if skewed else rng.normal(size=shape)
    return draws / np.sqrt(np.arange(DIMENSIONS) + 3)


def overall_error_rates(count: int, datasets: int, **design) -> np.ndarray:
    """For each predictor, the share of the overall test's p-values that are at most 0.05."""
    rng = np.random.default_rng(0)
    fits = (
        stats.LeastSquares(*null_data(rng, count, draw=vectors, **design)) for _ in range(datasets)
    )
    return np.mean([fit.norm_test(np.eye(4)[1:])[1] <= 0.05 for fit in fits], axis=0)


def default_error_rate(lens: Lens, count: int, datasets: int) -> float:
    """The share of p at most 0.05 from the whole command, which must find the clusters itself."""
    rng, found = np.random.default_rng(0), []
    for _ in range(datasets):
        matrix, outcomes, clusters = null_data(rng, count)
        predictors = dict(zip(("party", "age", "length"), matrix.T[1:], strict=True))
        table = scored_table(outcomes, author=clusters, **predictors)
        result = lens.regress(table, on="party + age + length", scales=scale_names(outcomes))
        found.append((result.table["p"] <= 0.05).mean())
    return float(np.mean(found))


def scale_names(scores: np.ndarray) -> list[str]:
    return [f"low{n}:high{n}" for n in range(scores.shape[1])]


def scored_table(scores: np.ndarray, **columns: np.ndarray) -> pl.DataFrame:
    """Made-up scores in the form that `score` writes."""
    text = pl.format(
        "The word is in this sentence, the {}th of a long list.", pl.int_range(pl.len())
    )
    return pl.DataFrame(columns).with_columns(
        text=text,
        target=pl.lit("word"),
        start=4,
        end=8,
        status=pl.lit("ok"),
        **dict(zip(scale_names(scores), scores.astype(np.float32).T, strict=True)),
    )


def large_table(uses: int) -> pl.DataFrame:
    """Ten scales and five predictors, from 2,000 authors."""
    rng = np.random.default_rng(0)
    author = rng.integers(2000, size=uses)
    return scored_table(
        rng.normal(size=(2000, 10))[author] / 2 + rng.normal(size=(uses, 10)),
        author=author,
        party=np.array(["left", "right"])[author % 2],
        year=rng.integers(1950, 2021, uses),
        age=rng.integers(18, 90, 2000)[author],
        length=rng.lognormal(3, 1, uses),
        region=rng.choice(["north", "south", "west"], uses),
    )


def print_speed(data: Path, uses: int) -> None:
    lens, sentences, table = Lens(), natural_uses(data, 5000), large_table(uses)
    regress = partial(lens.regress, on="party + year + age + length + region")
    lens.embed(sentences[:50])
    print(f"| {uses:,} uses, ten scales, five predictors | Seconds | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(path := Path(folder, "scored.csv"))
        for name, work in {
            "Embedding 5,000 sentences": partial(lens.embed, sentences),
            "From a frame, finding the unit": partial(regress, table),
            "From a frame, `unit='text'`": partial(regress, table, unit="text"),
            "From CSV, finding the unit": partial(regress, path),
        }.items():
            wall, cpu = time.perf_counter(), time.process_time()
            work()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"| {name} | {wall:.1f} | {cpu:.1f} |", flush=True)


def print_error_rates(datasets: int) -> None:
    print("| Design | Clusters | Group | Number by cluster | Number by use |", end="")
    print(" Family-wise | Coverage |\n" + "|---" * 7 + "|")
    for name, design in DESIGNS.items():
        for count in COUNTS:
            rates = error_rates(count, datasets, **design)
            print(f"| {name} | {count} | {' | '.join(f'{x:.1%}' for x in rates)} |", flush=True)
    logging.getLogger("senselens").setLevel(logging.ERROR)
    print("\n| Clusters | With the default unit | The overall test |\n|---|---|---|")
    for count in COUNTS:
        default = default_error_rate(Lens.from_settings(Settings()), count, datasets // 4)
        overall = overall_error_rates(count, datasets // 2).mean()
        print(f"| {count} | {default:.1%} | {overall:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=400)
    parser.add_argument("--speed", type=Path, metavar="DATA")
    parser.add_argument("--uses", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.speed:
        print_speed(options.speed, options.uses)
    else:
        print_error_rates(options.datasets)


if __name__ == "__main__":
    main()
