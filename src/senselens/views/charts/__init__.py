"""The chart of each result. Users' text is only ever data or a title in one, never a field."""

from collections.abc import Callable
from typing import Any

from senselens.downstream.results import Decision, Separation
from senselens.errors import InputError
from senselens.results import Comparison, Explanation, LayerScores
from senselens.studies.results import (
    BiasProbe,
    Contrast,
    ModelComparison,
    Probe,
    Regression,
    SenseChange,
    Study,
    Sweep,
)
from senselens.views.chart import Chart
from senselens.views.charts import decisions, intervals, lines, models, profiles, trends

_CHARTS: tuple[tuple[type, Callable[[Any], Chart]], ...] = (
    (Chart, lambda chart: chart),
    (Explanation, profiles.profile),
    (Comparison, profiles.comparison),
    (Probe, profiles.probe),
    (LayerScores, lines.layers),
    (SenseChange, lines.sense_shares),
    (Contrast, intervals.contrast),
    (Regression, trends.regression),
    (Sweep, intervals.sweep),
    (Separation, intervals.separation),
    (BiasProbe, intervals.bias_probe),
    (ModelComparison, models.models),
    (Decision, decisions.decision),
)


def chart(result: object) -> Chart:
    """The chart of a result, or of a list of explanations."""
    if isinstance(result, list) and result and all(isinstance(x, Explanation) for x in result):
        return profiles.profiles(result)
    for kind, draw in _CHARTS:
        if isinstance(result, kind):
            return draw(result.as_polars() if isinstance(result, Study) else result)
    raise InputError(
        f"A {type(result).__name__} has no chart; give a result of senselens, "
        "or pass a scored table to uses_chart."
    )
