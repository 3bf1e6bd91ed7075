"""Means and shares of one group, with intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from senselens.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its interval, all of one shape."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def upper_quantile(confidence: float) -> float:
    """The quantile at which a two-sided interval ends."""
    if not 0 < confidence < 1:
        raise InputError(f"A confidence of {confidence} is no share; use one such as 0.95.")
    return (1 + confidence) / 2


def mean(values: np.ndarray, *, confidence: float = 0.95) -> Estimate:
    """The mean of `values` (units, columns) with Student's interval, which one unit lacks."""
    count, centre = len(values), values.mean(axis=0)
    error = values.std(axis=0, ddof=1) / np.sqrt(count) if count > 1 else np.nan
    reach = special.stdtrit(count - 1, upper_quantile(confidence)) * error
    return Estimate(centre, centre - reach, centre + reach)


def share(values: np.ndarray, *, confidence: float = 0.95) -> Estimate:
    """The mean of shares (units, columns) with Wilson's interval, which stays within 0 and 1.

    A unit whose own share lies between 0 and 1 varies less than a coin, so the interval holds.
    """
    centre = values.mean(axis=0)
    weight = special.ndtri(upper_quantile(confidence)) ** 2 / len(values)
    middle = (centre + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * centre * (1 - centre) + weight**2 / 4) / (1 + weight)
    return Estimate(centre, np.clip(middle - reach, 0, centre), np.clip(middle + reach, centre, 1))
