"""The fitted line along a numeric predictor such as the year, with its band, and the means."""

import numpy as np
import polars as pl

from senselens import stats
from senselens.studies.regression.model import Model
from senselens.studies.regression.predictors import Predictor
from senselens.studies.scored_uses import ScoredUses

MAX_LINES = 6
_BAND_POINTS = 9
_BINS = 24


def trend_axes(model: Model) -> tuple[Predictor, Predictor | None] | None:
    """The number to draw along, and the groups that get a line each.

    A number that is only a covariate, as in `party + age`, makes no trend.
    """

    def interacts(one: Predictor, other: Predictor) -> bool:
        return any({one.variable, other.variable} <= set(term) for term in model.terms)

    groups = [each for each in model.named if each.levels and len(each.levels) <= MAX_LINES]
    numbers = [each for each in model.named if each.levels is None]
    along = [
        *(each for each in numbers if each.is_time),
        *(each for each in numbers if any(interacts(each, group) for group in groups)),
        *(each for each in numbers if each is model.named[0]),
    ]
    if not along:
        return None
    return along[0], max(groups, key=lambda each: interacts(along[0], each), default=None)


def trend_tables(
    model: Model,
    fit: stats.LeastSquares,
    scored: ScoredUses,
    along: Predictor,
    by: Predictor | None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines and the means. Both average over the other predictors, as the uses have them."""
    residuals = fit.residuals()
    bins, lines, means = _bins(along.values), [], []
    for place, group in enumerate(by.levels if by and by.levels else [""]):
        rows = np.flatnonzero(by.values == place) if by else np.arange(len(bins))
        fixed = {by.variable: place} if by else {}
        # The design is linear in one number, so two rows give all the others.
        origin, step = (model.mean_row(fixed | {along.variable: at}) for at in (0, 1))
        step -= origin

        values = along.values[rows]
        grid = np.unique(np.linspace(values.min(), values.max(), _BAND_POINTS))
        band = fit.coefficients(origin + np.outer(grid, step)).interval()
        columns = {"fitted": band.value, "ci_low": band.low, "ci_high": band.high}
        lines.append(_table(scored, group, grid, columns))

        at = stats.sample(values[:, None], bins[rows]).values[:, 0]
        mean = fit.estimates(origin + np.outer(at, step))
        mean += stats.sample(residuals[rows], bins[rows]).values
        counts = np.unique(bins[rows], return_counts=True)[1]
        uses = np.broadcast_to(counts[:, None], mean.shape)
        means.append(_table(scored, group, at, {"mean": mean, "uses": uses}))
    return pl.concat(lines), pl.concat(means)


def _bins(values: np.ndarray) -> np.ndarray:
    """A bin for each value if there are few, and else bins of equal width."""
    distinct = np.unique(values)
    edges = (
        distinct
        if len(distinct) <= _BINS
        else np.linspace(distinct[0], distinct[-1], _BINS + 1)[:-1]
    )
    return np.searchsorted(edges, values, side="right")


def _table(
    scored: ScoredUses, group: str, at: np.ndarray, columns: dict[str, np.ndarray]
) -> pl.DataFrame:
    """Each of `columns` is (points, scales)."""
    return pl.DataFrame(
        {
            "scale": list(scored.scales) * len(at),
            "group": pl.repeat(
                group or None, len(at) * len(scored.scales), dtype=pl.String, eager=True
            ),
            "at": np.repeat(at, len(scored.scales)),
            **{name: values.ravel() for name, values in columns.items()},
        },
        nan_to_null=True,
    )
