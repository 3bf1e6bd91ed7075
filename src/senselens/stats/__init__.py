"""Statistics on plain arrays. Nothing here knows a model, a table or a scale."""

from senselens.stats.correlation import Correlation, correlation
from senselens.stats.differences import Differences, differences
from senselens.stats.distances import Distances, distances
from senselens.stats.estimates import Estimate, mean, share
from senselens.stats.permutation import RESAMPLES, check_resampling
from senselens.stats.regression import Coefficients, LeastSquares, holm
from senselens.stats.units import MIN_UNITS, Sample, sample, samples

__all__ = [
    "MIN_UNITS",
    "RESAMPLES",
    "Coefficients",
    "Correlation",
    "Differences",
    "Distances",
    "Estimate",
    "LeastSquares",
    "Sample",
    "check_resampling",
    "correlation",
    "differences",
    "distances",
    "holm",
    "mean",
    "sample",
    "samples",
    "share",
]
