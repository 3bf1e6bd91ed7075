"""How far models' scores agree on the same uses, and where they differ most."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from senselens import stats
from senselens.text.uses import Use

DIFFERENCES = 10
"""How many uses are listed for each scale and pair of models."""
_FEWEST_USES = 5
_SHOWN_CHARACTERS = 150

Scores = Mapping[str, np.ndarray]
"""By model: (uses, scales), NaN where it could not read a use."""

_PAIR = {"scale": pl.String, "model": pl.String, "other": pl.String}


def agreement_table(scores: Scores, scales: Sequence[str]) -> pl.DataFrame:
    rows = []
    for names, uses, one, other in _pairs(scores, scales):
        figures: tuple[float | None, ...] = None, None, None
        if len(uses) >= _FEWEST_USES and np.ptp(one) and np.ptp(other):
            found = stats.correlation(one, other)
            figures = found.value, found.low, found.high
        rows.append(
            (*names, *figures, float(np.mean(other - one)) if len(uses) else None, len(uses))
        )
    numbers = dict.fromkeys(("correlation", "ci_low", "ci_high", "shift"), pl.Float64)
    return pl.DataFrame(rows, _PAIR | numbers | {"n": pl.Int64}, orient="row").fill_nan(None)


def difference_table(
    scores: Scores, scales: Sequence[str], uses: Sequence[Use], rows: Sequence[int]
) -> pl.DataFrame:
    """The uses with the widest gaps, after the shift that all uses share is taken out."""
    found = []
    for names, places, one, other in _pairs(scores, scales):
        gaps = other - one
        widest = np.argsort(-np.abs(gaps - gaps.sum() / max(len(gaps), 1)), kind="stable")
        for at in widest[:DIFFERENCES]:
            text = uses[places[at]].shortened(_SHOWN_CHARACTERS).marked
            found.append((*names, rows[places[at]], text, one[at], other[at], gaps[at]))
    numbers = dict.fromkeys(("score", "other_score", "difference"), pl.Float64)
    return pl.DataFrame(found, _PAIR | {"row": pl.Int64, "text": pl.String} | numbers, orient="row")


def _pairs(
    scores: Scores, scales: Sequence[str]
) -> Iterator[tuple[tuple[str, str, str], np.ndarray, np.ndarray, np.ndarray]]:
    """For each pair of models and scale: their names, the uses that both read, and both scores."""
    for model, other in combinations(scores, 2):
        for scale, one, two in zip(scales, scores[model].T, scores[other].T, strict=True):
            both = np.flatnonzero(np.isfinite(one + two))
            yield (scale, model, other), both, one[both].astype(float), two[both].astype(float)
