"""The graded change of a word between two groups of its uses."""

import numpy as np
from scipy.special import rel_entr


def change(one: np.ndarray, other: np.ndarray, *, length: int) -> np.ndarray:
    """The mean of two distances, from means of shape (..., length + shares) to (...).

    The first `length` columns hold a group's mean unit vector, whose product with another's is
    the mean cosine over all pairs of uses. That also sees change within or beyond listed senses.
    The other columns hold shares that sum to 1, compared by Jensen–Shannon distance.
    """
    pairwise = 1 - (one[..., :length] * other[..., :length]).sum(axis=-1)
    shares = np.maximum([one[..., length:], other[..., length:]], 0)
    divergence = rel_entr(shares, shares.mean(axis=0)).sum(axis=-1).mean(axis=0) / np.log(2)
    return (np.maximum(pairwise, 0) + np.sqrt(np.maximum(divergence, 0))) / 2
