"""A regression's fitted lines along a number such as the year, with their bands."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import polars as pl

from senselens.views.chart import Chart, Spec
from senselens.views.charts import intervals, parts
from senselens.views.charts.parts import Row

if TYPE_CHECKING:
    from senselens.studies.results import Regression

MAX_PANELS = 6


def regression(result: "Regression") -> Chart:
    """The trend if there is one, and else the coefficients."""
    return intervals.coefficients(result) if result.trend is None else trend(result)


def trend(result: "Regression") -> Chart:
    """A panel for each scale. Of many scales, those with the clearest effects are drawn."""
    along, scales = result.record["trend"]["along"], result.poles
    clearest = result.table.sort("p", nulls_last=True)["scale"].unique(maintain_order=True)
    shown = scales.filter(pl.col("scale").is_in(clearest.head(MAX_PANELS).to_list()))
    return parts.finish(
        parts.stacked([_panel(result, row) for row in shown.iter_rows(named=True)]),
        f"{'Framing' if result.record.get('reading') == 'framing' else 'Scores'} by {along}",
        "Lines are fitted, with 95% bands, and points are means of the uses. "
        "Both allow for the other predictors.",
        f"The {MAX_PANELS} clearest of {scales.height:,} scales." * (scales.height > MAX_PANELS),
    )


def _panel(result: "Regression", scale: Row) -> Spec:
    assert result.trend is not None and result.means is not None
    lines, means = (part.filter(scale=scale["scale"]) for part in (result.trend, result.means))
    groups = lines["group"].unique(maintain_order=True).to_list()
    names = dict(zip(groups, parts.distinct(parts.label(g or "") for g in groups), strict=True))
    is_date = result.record["trend"]["is_date"]

    def rows(table: pl.DataFrame, value: str) -> list[Row]:
        return [
            row
            | {
                "at": _milliseconds(row["at"]) if is_date else row["at"],
                "group": names[row["group"]],
                "value": row[value],
                "score": parts.signed(row[value]),
            }
            for row in table.drop("scale").iter_rows(named=True)
        ]

    fitted, points = rows(lines, "fitted"), rows(means, "mean")
    values = pl.concat([lines["fitted"], lines["ci_low"], lines["ci_high"], means["mean"]])
    unit = parts.unit(parts.method_of(result.record))
    y = parts.number("value", parts.extent(values.drop_nulls().to_numpy()), f"Score ({unit})")
    look = parts.series("group", list(names.values()), legend=len(names) > 1)
    line = {"x": _axis(result, [row["at"] for row in fitted]), "y": y, "color": look["color"]}
    band = line | {"y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}}
    details = line | look | {"tooltip": parts.tooltip("group", "score", "uses")}
    marks = [
        parts.layer(fitted, {"type": "area", "opacity": 0.16, "aria": False}, band),
        parts.layer(fitted, {"type": "line", "aria": False}, line),
        parts.layer(points, {"type": "point", "size": 28}, details),
    ]
    title = parts.titled(parts.span_of(parts.scale_of(scale))) | {"fontSize": 13, "offset": 8}
    return {"title": title, "width": parts.WIDTH, "height": 190, "layer": marks}


def _axis(result: "Regression", values: list[float]) -> Spec:
    trend, margin = result.record["trend"], 0.02 * (max(values) - min(values))
    domain = min(values) - margin, max(values) + margin
    axis = parts.number("at", domain, parts.label(trend["along"]), "~r")
    if trend["is_date"]:
        axis |= {"type": "temporal", "scale": {"type": "utc", "domain": list(domain)}}
        del axis["axis"]["format"]
    elif trend["is_time"] and max(values) - min(values) >= 2:
        axis["axis"]["tickMinStep"] = 1
    return axis


def _milliseconds(years: float) -> float:
    """A year with a fraction, as Vega counts time."""
    start = datetime(int(years), 1, 1, tzinfo=UTC).timestamp()
    length = datetime(int(years), 12, 31, tzinfo=UTC).timestamp() + 24 * 3600 - start
    return 1000 * (start + length * (years % 1))
