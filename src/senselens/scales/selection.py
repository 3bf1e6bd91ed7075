"""Choose a few of many scales (SensePOLAR's appendix A.1.1), on plain arrays."""

import numpy as np

from senselens.arrays import unit
from senselens.errors import InputError


def by_variance(scores: np.ndarray, count: int) -> list[int]:
    """The columns of (uses, scales) that vary most."""
    return largest_variances(np.nanvar(scores, axis=0), count)


def largest_variances(variances: np.ndarray, count: int) -> list[int]:
    check_count(count, len(variances))
    return np.argsort(-variances, kind="stable")[:count].tolist()


def by_orthogonality(axes: np.ndarray, count: int, *, first: int = 0) -> list[int]:
    """Rows of (scales, width): `first`, then always the one least aligned with those chosen."""
    check_count(count, len(axes))
    directions = unit(axes)
    chosen, alignment = [first], np.zeros(len(axes))
    while len(chosen) < count:
        alignment += np.abs(directions @ directions[chosen[-1]])
        alignment[chosen[-1]] = np.inf
        chosen.append(int(alignment.argmin()))
    return chosen


def similar_groups(poles: np.ndarray, likeness: float) -> list[list[tuple[int, bool]]]:
    """Group (scales, 2, width) whose two poles both have this cosine to the group's first.

    A member is its row, and whether it points the other way.
    """
    if not 0 < likeness <= 1:
        raise InputError(
            f"A likeness of {likeness} merges nothing; give a cosine above 0, up to 1."
        )
    low, high = unit(poles).transpose(1, 0, 2)
    free, groups = np.ones(len(poles), bool), []
    for row in range(len(poles)):
        if free[row]:
            along = np.minimum(low @ low[row], high @ high[row])
            against = np.minimum(high @ low[row], low @ high[row])
            free[row] = False
            others = np.flatnonzero(free & (np.maximum(along, against) >= likeness)).tolist()
            free[others] = False
            groups.append([(row, False), *((o, bool(against[o] > along[o])) for o in others)])
    return groups


def check_count(count: int, available: int) -> None:
    if not 1 <= count <= available:
        raise InputError(f"Cannot keep {count} of {available:,} scales; keep 1 to {available:,}.")
