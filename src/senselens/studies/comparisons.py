"""Groups in their order, and tidy tables of how they differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from senselens import stats
from senselens.errors import InputError
from senselens.stats.labels import find_group, in_order, listed
from senselens.studies.grouped import GroupedUses
from senselens.text.targets import quote

MAX_GROUPS = 1000
MAX_PAIRS = 5000

GroupPair = tuple[str, str]
"""A group and its reference."""


def check_groups(groups: Sequence[str], by: str) -> None:
    if len(groups) < 2:
        found = f"only the group {listed(groups)}" if groups else "no group"
        raise InputError(f"The column {by!r} holds {found}; choose one with two or more.")
    if len(groups) > MAX_GROUPS:
        raise InputError(
            f"The column {by!r} holds {len(groups):,} groups, over the limit of {MAX_GROUPS:,}; "
            "choose a coarser one."
        )


def check_sample(size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError(f"Cannot draw a sample of {size}; ask for 1 or more.")


def group_pairs(
    sizes: Mapping[str, int], reference: object = None, *, all_pairs: bool = False
) -> list[GroupPair]:
    """Every other group against the reference, then with `all_pairs` against each other.

    `sizes` has the groups' units, in order. The default reference is the first that can be tested.
    """
    groups = list(sizes)
    testable = [group for group in groups if sizes[group] >= stats.MIN_UNITS]
    first = (testable or groups)[0] if reference is None else find_group(groups, reference)
    others = [group for group in groups if group != first]
    pairs = [(group, first) for group in others]
    if all_pairs:
        pairs += [(later, earlier) for earlier, later in combinations(others, 2)]
    if len(pairs) > MAX_PAIRS:
        raise InputError(
            f"That makes {len(pairs):,} pairs of groups, over the limit of {MAX_PAIRS:,}; "
            "compare with one reference."
        )
    return pairs


def checked_pairs(
    grouped: GroupedUses, reference: object, *, all_pairs: bool = False
) -> list[GroupPair]:
    """`group_pairs`, provided that at least one of them can be tested."""
    counts = grouped.frame.filter(~pl.col("control")).group_by("group").agg(pl.n_unique("unit"))
    sizes = dict(counts.rows())
    groups = in_order(sizes)
    check_groups(groups, grouped.by)
    pairs = group_pairs({group: sizes[group] for group in groups}, reference, all_pairs=all_pairs)
    if not any(min(sizes[a], sizes[b]) >= stats.MIN_UNITS for a, b in pairs):
        raise InputError(
            f"No groups can be compared: counting by {grouped.unit}, there are "
            f"{too_few({group: sizes[group] for group in groups})}; "
            "add data, or choose another `reference` or `unit`, such as `unit='text'`."
        )
    return pairs


def by_scale(table: pl.DataFrame, scales: Sequence[str]) -> pl.DataFrame:
    return table.sort(pl.col("scale").cast(pl.Enum(scales)), maintain_order=True)


def difference_table(
    scales: Sequence[str],
    pairs: Sequence[GroupPair],
    samples: Sequence[tuple[stats.Sample, stats.Sample]],
    *,
    resamples: int,
    seed: int,
    added_variance: np.ndarray | float = 0.0,
) -> pl.DataFrame:
    """A row for each pair and scale, pair by pair. `added_variance` is (pairs, scales)."""
    found = stats.differences(samples, resamples=resamples, seed=seed)
    interval = found.interval(added_variance=added_variance)
    return pl.DataFrame(
        {
            "scale": list(scales) * len(pairs),
            "group": [group for group, _ in pairs for _ in scales],
            "reference": [reference for _, reference in pairs for _ in scales],
            "difference": found.difference.ravel(),
            "ci_low": interval.low.ravel(),
            "ci_high": interval.high.ravel(),
            "p": found.p.ravel(),
            "p_adjusted": found.p_adjusted.ravel(),
            "n_group": [len(group) for group, _ in samples for _ in scales],
            "n_reference": [len(reference) for _, reference in samples for _ in scales],
            "effect_size": found.effect_size.ravel(),
        },
        nan_to_null=True,
    )


def mean_table(scales: Sequence[str], samples: Mapping[str, stats.Sample]) -> pl.DataFrame:
    def rows(group: str) -> pl.DataFrame:
        mean = stats.mean(samples[group].values)
        columns = {"mean": mean.value, "ci_low": mean.low, "ci_high": mean.high}
        frame = pl.DataFrame({"scale": scales, "group": [group] * len(scales), **columns})
        return frame.fill_nan(None).with_columns(n=pl.lit(len(samples[group]), pl.Int64))

    return pl.concat(rows(group) for group in in_order(samples))


def too_few(sizes: Mapping[str, int]) -> str:
    """Names the groups that cannot be tested; empty if there are none."""
    small = [group for group, size in sizes.items() if size < stats.MIN_UNITS]
    named = ", ".join(f"{quote(group)} has {sizes[group]}" for group in small[:5])
    more = f", and {len(small) - 5:,} more groups" if len(small) > 5 else ""
    return f"too few units ({named}{more}; a test needs {stats.MIN_UNITS})" if small else ""
