"""Statistics on plain arrays. Nothing here knows a model, a table or a scale."""

from senselens.stats.correlation import Correlation, correlation
from senselens.stats.differences import MIN_UNITS, RESAMPLES, Differences, differences
from senselens.stats.estimates import Estimate, mean, share
from senselens.stats.units import Sample, samples

__all__ = [
    "MIN_UNITS",
    "RESAMPLES",
    "Correlation",
    "Differences",
    "Estimate",
    "Sample",
    "correlation",
    "differences",
    "mean",
    "samples",
    "share",
]
