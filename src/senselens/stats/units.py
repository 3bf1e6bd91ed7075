"""From uses to units: the things that were sampled independently, such as texts or authors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from senselens.errors import InputError


@dataclass(frozen=True)
class Sample:
    """One group. `values` (units, columns) holds the mean of each of `units` (units,).

    A unit that two samples share is paired between them.
    """

    values: np.ndarray
    units: np.ndarray

    def __len__(self) -> int:
        return len(self.units)


def samples(
    values: ArrayLike, groups: ArrayLike, units: ArrayLike | None = None
) -> dict[Any, Sample]:
    """Split `values` (n, columns) by `groups` (n,), in sorted order, and average each unit.

    Without `units` (n,), every row is a unit. A unit counts once, however many rows it has.
    """
    table = np.asarray(values, dtype=np.float64)
    table = table[:, None] if table.ndim == 1 else table
    labels, group_of = np.unique(np.asarray(groups), return_inverse=True)
    names, unit_of = np.unique(
        np.arange(len(table)) if units is None else np.asarray(units), return_inverse=True
    )
    if not len(table) == len(group_of) == len(unit_of):
        raise InputError("Values, groups and units differ in length; give one of each per row.")
    if not np.isfinite(table).all():
        raise InputError("Some values are missing or infinite; leave those rows out.")
    cells, cell_of, sizes = np.unique(
        group_of * len(names) + unit_of, return_inverse=True, return_counts=True
    )
    members = sparse.csr_array(
        (np.ones(len(table)), (cell_of, np.arange(len(table)))), shape=(len(cells), len(table))
    )
    means = members @ table / sizes[:, None]
    edges = np.searchsorted(cells, np.arange(len(labels) + 1) * len(names))
    return {
        label: Sample(means[first:last], names[cells[first:last] % len(names)])
        for label, first, last in zip(labels.tolist(), edges[:-1], edges[1:], strict=True)
    }
