"""From uses to units: the things that were sampled independently, such as texts or authors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from senselens.errors import InputError

MIN_UNITS = 5
"""The fewest that a group needs for an interval or a p-value."""


@dataclass(frozen=True)
class Sample:
    """One group. `values` (units, columns) holds the mean of each of `units` (units,).

    A unit that two samples share is paired between them.
    """

    values: np.ndarray
    units: np.ndarray

    def __len__(self) -> int:
        return len(self.units)

    @property
    def mean(self) -> np.ndarray:
        """(columns,), and NaN without any unit."""
        return self.values.sum(axis=0) / (len(self) or np.nan)


def sample(values: ArrayLike, units: ArrayLike) -> Sample:
    """Average `values` (n, columns) by `units` (n,). A unit counts once, whatever its rows."""
    table = np.asarray(values, dtype=np.float64)
    names, unit_of, sizes = np.unique(units, return_inverse=True, return_counts=True)
    if not np.isfinite(table).all():
        raise InputError("Some values are missing or infinite; leave those rows out.")
    members = sparse.csc_array(
        (np.ones(len(table)), unit_of, np.arange(len(table) + 1)), shape=(len(names), len(table))
    )
    return Sample(members @ table / sizes[:, None], names)


def samples(
    values: ArrayLike, groups: ArrayLike, units: ArrayLike | None = None
) -> dict[Any, Sample]:
    """A `sample` for each of `groups` (n,), in sorted order. Without `units`, each row is one."""
    table = np.asarray(values)
    table = table[:, None] if table.ndim == 1 else table
    labels, group_of = np.unique(groups, return_inverse=True)
    unit_of = np.arange(len(table)) if units is None else np.asarray(units)
    if not len(table) == len(group_of) == len(unit_of):
        raise InputError("Values, groups and units differ in length; give one of each per row.")
    return {
        label: sample(table[group_of == place], unit_of[group_of == place])
        for place, label in enumerate(labels.tolist())
    }
