"""How well models can be read: by layer, or over training, and how far they agree."""

import numpy as np
import polars as pl

from senselens.studies.results import ModelComparison
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.theme import COLOURS

_MEASURES = {
    "agreement": ("Scales: agreement on words left out", ".1f"),
    "accuracy": ("Definitions: right among three", ".0%"),
}
_SCALES = 20


def models(result: ModelComparison) -> Chart:
    """A panel for each measure, and one for the agreement on the user's uses."""
    count = result.table.height
    if result.table["step"].null_count() == 0:
        panels = [_over_training(result.table, measure) for measure in _MEASURES]
        title, remarks = "How well the model can be read over training", []
    else:
        panels = [_by_layer(result, measure) for measure in _MEASURES]
        title = "How well each layer can be read"
        remarks = ["Marks stand at the layers that are read."]
        remarks += [f"The first {COLOURS} of {count} models."] * (count > COLOURS)
    if result.agreement is not None and result.agreement["correlation"].count():
        panels.append(_agreement(result.agreement))
    return parts.finish(parts.stacked(panels), title, *remarks)


def _by_layer(result: ModelComparison, measure: str) -> Spec:
    shown = result.table.head(COLOURS)
    names = dict(zip(shown["model"], parts.distinct(map(parts.label, shown["model"])), strict=True))
    depths = dict(shown.select("model", "depth").rows())
    is_one_depth = len(set(depths.values())) == 1
    rows = [
        {
            "model": names[row["model"]],
            "layer": row["layer"],
            "place": row["layer"] / (1 if is_one_depth else depths[row["model"]]),
            "value": row[measure],
            "is_read": row["is_read"],
        }
        for row in result.layers.iter_rows(named=True)
        if row["model"] in names
    ]
    if is_one_depth:
        x = parts.number("place", (0, max(depths.values())), "Layer (0 is the embeddings)")
        x["axis"] |= {"tickMinStep": 1}
    else:
        x = parts.number("place", (0, 1), "Depth (0% is the embeddings)", ".0%")
    position = {"x": x, "y": _y(measure, [row["value"] for row in rows])}
    look = parts.series("model", list(names.values()), legend=measure == list(_MEASURES)[-1])
    marks = [
        parts.layer(rows, {"type": "line", "aria": False}, position | {"color": look["color"]}),
        parts.layer(
            [row for row in rows if row["is_read"]],
            {"type": "point", "size": 55},
            position | look | {"tooltip": parts.tooltip("model", "layer")},
        ),
    ]
    return _panel(marks, _MEASURES[measure][0])


def _over_training(table: pl.DataFrame, measure: str) -> Spec:
    steps = parts.distinct(map(parts.label, table["step"]))
    rows = [
        {"step": step, "value": value, "layers": layers}
        for step, value, layers in zip(steps, table[measure], table["layers"], strict=True)
    ]
    x = {
        "field": "step",
        "type": "ordinal",
        "scale": {"type": "point", "domain": steps, "padding": 0.4},
        "axis": {"title": "Revision", "labelAngle": -45 * (sum(map(len, steps)) > 50)},
    }
    position = {"x": x, "y": _y(measure, table[measure].to_list())}
    tips = {"tooltip": parts.tooltip("step", "layers")}
    marks = [
        parts.layer(rows, {"type": "line", "aria": False}, position),
        parts.layer(rows, {"type": "point", "size": 55}, position | tips),
    ]
    return _panel(marks, _MEASURES[measure][0])


def _agreement(table: pl.DataFrame) -> Spec:
    """The first model against each other one, on the scales where they agree least."""
    table = table.filter(model=table["model"][0]).drop_nulls("correlation")
    others = table["other"].unique(maintain_order=True).head(COLOURS - 1).to_list()
    means = table.group_by("scale", maintain_order=True).agg(pl.mean("correlation"), pl.any("weak"))
    least = means.sort("correlation").head(_SCALES)
    labels = (parts.label(scale) + " (weak)" * weak for scale, _, weak in least.rows())
    scales = dict(zip(least["scale"], parts.distinct(labels), strict=True))
    names = dict(zip(others, parts.distinct(map(parts.label, others)), strict=True))
    rows = [
        {"scale": scales[row["scale"]], "model": names[row["other"]], "value": row["correlation"]}
        for row in table.iter_rows(named=True)
        if row["scale"] in scales and row["other"] in names
    ]
    lowest = min([0.0, *(row["value"] - 0.05 for row in rows)])
    # The first model keeps its place among the colours, so that they match the other panels.
    look = parts.series("model", ["", *names.values()])
    look["color"]["legend"]["values"] = list(names.values())
    encoding = {
        "x": parts.number("value", (lowest, 1), "Spearman’s correlation", ".1f"),
        "y": {
            "field": "scale",
            "type": "nominal",
            "sort": list(scales.values()),
            "axis": {"title": None, "grid": True},
        },
        **look,
    }
    marks = [parts.layer(rows, {"type": "point", "size": 55}, encoding)]
    title = f"Agreement with {parts.label(table['model'][0])} on your uses" if rows else ""
    return _panel(marks, title) | {"height": 20 * len(scales)}


def _y(measure: str, values: list[float]) -> Spec:
    _, form = _MEASURES[measure]
    return parts.number("value", parts.with_zero(np.array(values)), measure.capitalize(), form)


def _panel(marks: list[Spec], title: str) -> Spec:
    heading = parts.titled(title) | {"fontSize": 13}
    return {"title": heading, "width": parts.WIDTH, "height": 170, "layer": marks}
