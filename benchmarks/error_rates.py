"""False positives and coverage of `contrast`'s statistics, by simulation.

python -m benchmarks.error_rates [--datasets 1000]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from senselens import stats

SCALES = 5
EFFECT = 0.5
RESAMPLES = 399

Data = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Values (n, SCALES), groups (n,) and units (n,), with no true difference between groups."""
Design = Callable[[np.random.Generator], Data]


def noise(rng: np.random.Generator, rows: int, *, skewed: bool = False) -> np.ndarray:
    """Scales that correlate at 0.5, as real ones do."""
    shape = rows, SCALES + 1
    draws = rng.exponential(size=shape) - 1 if skewed else rng.normal(size=shape)
    return (draws[:, :1] + draws[:, 1:]) / np.sqrt(2)


def plain(
    rng: np.random.Generator,
    sizes: tuple[int, ...] = (20, 20),
    spreads: tuple[float, ...] | None = None,
    skewed: bool = False,
) -> Data:
    groups = np.repeat(np.arange(len(sizes)), sizes)
    spread = np.array(spreads or [1] * len(sizes))[groups, None]
    return noise(rng, len(groups), skewed=skewed) * spread, groups, np.arange(len(groups))


def paired(rng: np.random.Generator, shared: int = 20, count: int = 2) -> Data:
    """Twenty units a group, of which `shared` are in every group."""
    groups, units = np.divmod(np.arange(20 * count), 20)
    units = np.where(units < shared, units, units + 20 * groups)
    return 2 * noise(rng, 20 * count)[units] + noise(rng, len(units)), groups, units


def nested(rng: np.random.Generator) -> Data:
    """Sixty units in one group, and twenty of them in the other too."""
    groups, units = np.divmod(np.arange(80), 60)
    return 2 * noise(rng, 60)[units] + noise(rng, 80), groups, units


def clustered(rng: np.random.Generator, most: tuple[int, int] = (30, 30)) -> Data:
    """Twenty authors a group, each with a leaning and from 1 to `most` uses."""
    units = np.repeat(np.arange(40), rng.integers(1, np.repeat(most, 20) + 1))
    return noise(rng, 40)[units] + noise(rng, len(units)), units // 20, units


DESIGNS: dict[str, Design] = {
    "Plain": plain,
    "Plain, skewed scores": partial(plain, skewed=True),
    "Plain, 20 against 100 units, the 20 three times as spread": partial(
        plain, sizes=(20, 100), spreads=(3, 1)
    ),
    "Plain, 6 against 60 units, the 6 three times as spread": partial(
        plain, sizes=(6, 60), spreads=(3, 1)
    ),
    "Plain, 20 against 100 units, skewed scores": partial(plain, sizes=(20, 100), skewed=True),
    "Plain, four groups of unequal size and spread": partial(
        plain, sizes=(30, 20, 60, 20), spreads=(1, 2, 1, 0.5)
    ),
    "Paired": paired,
    "Paired, three groups": partial(paired, count=3),
    "Paired in half of the units": partial(paired, shared=10),
    "Paired in all but two units": partial(paired, shared=18),
    "Paired in all 20 units of one group, and a third of the other": nested,
    "Clustered, 1 to 30 uses a unit": clustered,
    "Clustered, up to 2 against up to 50 uses a unit": partial(clustered, most=(2, 50)),
}


def error_rates(design: Design, datasets: int, seed: int = 0) -> np.ndarray:
    """The shares of: one p at most 0.05, any adjusted p at most 0.05, an interval that covers."""
    rng = np.random.default_rng(seed)
    outcomes = []
    for index in range(datasets):
        values, groups, units = design(rng)
        null = _against_first(values, groups, units, RESAMPLES, index)
        planted = _against_first(values + EFFECT * (groups[:, None] > 0), groups, units, 0, index)
        interval = planted.interval()
        covered = interval.low[0, 0] <= EFFECT <= interval.high[0, 0]
        outcomes.append((null.p[0, 0] <= 0.05, null.p_adjusted.min() <= 0.05, covered))
    return np.mean(outcomes, axis=0)


DISTRIBUTIONS = {"normal": 0.0, "exponential": 1.0, "lognormal": np.exp(0.5)}
"""NumPy's standard distributions, with their means."""
SMALL_GROUPS = {
    "The mean of 5 units, or 5 pairs": (5, 0),
    "The mean of 10 units": (10, 0),
    "5 against 5 units": (5, 5),
    "5 against 20 units": (5, 20),
    "5 against 60 units": (5, 60),
    "10 against 100 units": (10, 100),
}


def small_group_coverage(distribution: str, size: int, other: int, datasets: int = 20_000) -> float:
    """Of the interval for a group's mean, or for its difference from `other` units."""
    draw = getattr(np.random.default_rng(0), distribution)
    values = draw(size=(size + other, datasets)) - DISTRIBUTIONS[distribution]
    if other:
        groups = np.arange(size + other) < size
        found = _against_first(values, groups, np.arange(size + other), 0, 0).interval()
    else:
        found = stats.mean(values)
    return float(np.mean((found.low <= 0) & (found.high >= 0)))


def _against_first(
    values: np.ndarray, groups: np.ndarray, units: np.ndarray, resamples: int, seed: int
) -> stats.Differences:
    reference, *others = stats.samples(values, groups, units).values()
    pairs = [(group, reference) for group in others]
    return stats.differences(pairs, resamples=resamples, seed=seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    datasets = parser.parse_args().datasets
    print("| Design | False positives, `p` | Family-wise, `p_adjusted` | Coverage |")
    print("|---|---|---|---|")
    for name, design in DESIGNS.items():
        rates = " | ".join(f"{rate:.1%}" for rate in error_rates(design, datasets))
        print(f"| {name} | {rates} |", flush=True)
    print(f"\n| Coverage | {' | '.join(DISTRIBUTIONS)} |\n|---|---|---|---|")
    for name, sizes in SMALL_GROUPS.items():
        rates = " | ".join(f"{small_group_coverage(kind, *sizes):.1%}" for kind in DISTRIBUTIONS)
        print(f"| {name} | {rates} |")


if __name__ == "__main__":
    main()
