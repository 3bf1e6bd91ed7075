"""Means and shares of one group, with intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from senselens.errors import InputError

# A small sample understates its population's skewness: five lognormal values show about a fifth of
# it. The skewness of n units is therefore multiplied by 1 + _SKEW_INFLATION / n. Both constants
# were set by simulation, for 90% coverage of five lognormal units and at most 97% of normal ones.
_SKEW_INFLATION = 15
_SHORTEST_MARGIN = 0.95


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its interval, all of one shape."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def upper_quantile(confidence: float) -> float:
    """The quantile at which a two-sided interval ends."""
    if not 0 < confidence < 1:
        raise InputError(f"A confidence of {confidence} is not between 0 and 1; use, say, 0.95.")
    return (1 + confidence) / 2


def sample_skewness(values: np.ndarray) -> np.ndarray:
    """The adjusted skewness of each column of (units, columns); 0 where it cannot be estimated."""
    count = len(values)
    if count < 3:
        return np.zeros(values.shape[1:])
    deviations = values - values.mean(axis=0)
    deviation = deviations.std(axis=0, ddof=1)
    standard = deviations / np.where(deviation > 0, deviation, np.inf)
    return (standard * standard * standard).sum(axis=0) * count / ((count - 1) * (count - 2))


def skewness_of_mean(skewness: np.ndarray, count: int) -> np.ndarray:
    """The skewness of a mean of `count` units, given their own sample skewness."""
    return skewness * (1 + _SKEW_INFLATION / count) / np.sqrt(count)


def margins(
    degrees_of_freedom: np.ndarray | int, skewness: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """How many standard errors an interval extends below and above an estimate with this skewness.

    This is Student's quantile plus the first term of its Cornish–Fisher expansion. A sample that
    misses the long tail has both a low mean and a low variance, so that side needs the room. The
    other side is barely shortened, because the sign of a small sample's skewness is often wrong.
    """
    quantile = special.stdtrit(degrees_of_freedom, upper_quantile(confidence))
    shift, shortest = skewness * (2 * quantile**2 + 1) / 6, _SHORTEST_MARGIN * quantile
    return np.maximum(quantile - shift, shortest), np.maximum(quantile + shift, shortest)


def mean(values: np.ndarray, *, confidence: float = 0.95) -> Estimate:
    """The mean of `values` (units, columns), with Student's interval corrected for skewness.

    A single unit has no interval.
    """
    count, centre = len(values), values.mean(axis=0)
    error = values.std(axis=0, ddof=1) / np.sqrt(count) if count > 1 else np.nan
    below, above = margins(count - 1, skewness_of_mean(sample_skewness(values), count), confidence)
    return Estimate(centre, centre - below * error, centre + above * error)


def share(values: np.ndarray, *, confidence: float = 0.95) -> Estimate:
    """The mean of shares (units, columns) with Wilson's interval, which stays within 0 and 1.

    Shares between 0 and 1 vary less than binary outcomes with the same mean, so the interval holds.
    """
    centre = values.mean(axis=0)
    weight = special.ndtri(upper_quantile(confidence)) ** 2 / len(values)
    middle = (centre + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * centre * (1 - centre) + weight**2 / 4) / (1 + weight)
    low, high = np.clip(middle - margin, 0, centre), np.clip(middle + margin, centre, 1)
    return Estimate(centre, low, high)
