"""A correlation with its interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from senselens.errors import InputError
from senselens.settings import check_choice
from senselens.stats.estimates import upper_quantile


@dataclass(frozen=True)
class Correlation:
    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f}, n = {self.n:,})"


def correlation(
    x: ArrayLike, y: ArrayLike, *, method: str = "spearman", confidence: float = 0.95
) -> Correlation:
    """Spearman's or Pearson's correlation of independent pairs, with Fisher's interval.

    Pairs with a missing value are left out. A side that does not vary gives NaN, and fewer than
    four pairs give no interval.
    """
    from scipy.stats import rankdata  # Imported here because it takes half a second.

    check_choice("correlation", method, ("spearman", "pearson"))
    if np.shape(x) != np.shape(y) or np.ndim(x) != 1:
        raise InputError("A correlation needs two lists of one length; give a value per pair.")
    pairs = np.array([x, y], dtype=np.float64)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    n = pairs.shape[1]
    if n < 2 or not np.ptp(pairs, axis=1).all():
        return Correlation(np.nan, np.nan, np.nan, n)
    ranked = method == "spearman"
    value = float(np.take(np.corrcoef(rankdata(pairs, axis=1) if ranked else pairs), 1))
    # Rank correlations vary more than Fisher's formula allows, so use Bonett and Wright's variance.
    variance = (1 + ranked * value**2 / 2) / (n - 3) if n > 3 else np.nan
    margin = np.tanh(special.ndtri(upper_quantile(confidence)) * np.sqrt(variance))
    low, high = ((value + step) / (1 + value * step) for step in (-margin, margin))
    return Correlation(value, float(low), float(high), n)
