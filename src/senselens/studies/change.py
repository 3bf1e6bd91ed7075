"""The graded change of a word between two groups of its uses."""

import numpy as np

from senselens.definitions.arrays import unit


def change(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From the groups' mean unit vectors, each (..., length), to (...)."""
    return 1 - (unit(one) * unit(other)).sum(axis=-1)
