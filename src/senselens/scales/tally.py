"""Score the answers to SensePOLAR's two questionnaires, on plain arrays."""

from collections.abc import Sequence
from math import comb

import numpy as np

KEY_FILE = "key.csv"
OPTIONS = 10
CHOSEN = 5
NEUTRAL = 4


def top_chosen(votes: np.ndarray, k: int) -> float:
    """The chance that the model's first `k` scales are all among the five with most votes.

    `votes` is (options,), in the model's order. Ties for fifth place are broken at random.
    """
    cutoff = np.sort(votes)[-CHOSEN]
    if (votes[:k] < cutoff).any():
        return 0.0
    places, tied = CHOSEN - int((votes > cutoff).sum()), int((votes == cutoff).sum())
    needed = int((votes[:k] == cutoff).sum())
    return comb(places, needed) / comb(tied, needed)


def top_chosen_by_chance(k: int) -> float:
    return comb(CHOSEN, k) / comb(OPTIONS, k)


def agreement(answers: Sequence[Sequence[object]]) -> tuple[float, float, int]:
    """The share of pairs of participants who answer alike, Fleiss's kappa, and the questions used.

    Each entry holds the answers to one question. Those with a single answer are left out.
    """
    shared = [list(given) for given in answers if len(given) > 1]
    if not shared:
        return np.nan, np.nan, 0
    kinds = list({answer for given in shared for answer in given})
    counts = np.array([[given.count(kind) for kind in kinds] for given in shared])
    sizes = counts.sum(axis=1)
    observed = float(((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))).mean())
    expected = float(((counts.sum(axis=0) / sizes.sum()) ** 2).sum())
    kappa = (observed - expected) / (1 - expected) if expected < 1 else np.nan
    return observed, kappa, len(shared)
