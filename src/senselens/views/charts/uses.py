"""Many uses: in the plane of two scales if each group can have a colour, or else along each."""

import re
from collections.abc import Sequence

import numpy as np

from senselens.corpus import scored as scored_tables
from senselens.errors import InputError
from senselens.results import OnScale
from senselens.scales.scale import Scale
from senselens.studies.results import Contrast
from senselens.tables import TableLike, open_table
from senselens.tables.frames import to_polars
from senselens.text.uses import Use
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.charts.labels import point_labels
from senselens.views.charts.lanes import Lanes
from senselens.views.charts.parts import Row
from senselens.views.charts.scored import Scored, caption, uses_at
from senselens.views.theme import COLOURS

MAX_POINTS = 5000
MAX_SCALES = 12
_MAX_LANES = 96
_MAX_LABELLED = 20
_MAX_EXCERPTS_IN_PLANE = 12
_PLANE_HEIGHT = 380
_SENSE_NUMBER = re.compile(r"\.[a-z]\.\d+\b")


def uses_chart(
    table: TableLike,
    scales: Sequence[Scale | str],
    *,
    by: str | None = None,
    method: str = "projection",
    text_column: str | None = None,
    contrast: Contrast | None = None,
) -> Chart:
    """The uses of a table that `score` made, in the groups of the column `by`.

    A name finds a scale's column. `lens.space(names).scales` gives the poles' words too. With
    a `contrast` of the same groups, the means are that study's, in which each unit counts once.
    """
    scales = [scales] if isinstance(scales, str) else scales
    if not scales:
        raise InputError("A chart of uses needs a scale; name one.")
    shown = [_named(scale) for scale in scales[:MAX_SCALES]]
    opened = open_table(table)
    names = [scale.scale for scale in shown]
    means = None if contrast is None else to_polars(contrast.means)
    scored = Scored.of(opened, names, by, _MAX_LANES // len(shown), means)
    is_plane = len(shown) == 2 and len(scored.names) <= COLOURS
    picks = scored.sample(MAX_POINTS if is_plane else MAX_POINTS // len(shown))
    text = scored_tables.text_column(opened, text_column, *scored_tables.score_runs(table)[:1])
    uses = list(uses_at(opened, scored.rows[picks], text))
    points = [
        {"at": at, "row": int(scored.rows[at]), "use": caption(use, 160)}
        | {"group": scored.names[scored.groups[at]]}
        for at, use in zip(picks.tolist(), uses, strict=True)
    ]
    is_few = len(scored.rows) <= _MAX_LABELLED and len(scored.names) <= COLOURS
    labels = _labels(uses, is_plane) if is_few else []
    draw = _plane if is_plane else _ranked if labels and len(shown) == 1 else _strips
    count = len(scored.rows)
    return parts.finish(
        draw(shown, scored, points, labels, parts.unit(method)),
        f"{count:,} use{'s' * (count > 1)}" + f" by {by}" * (by is not None),
        "Strokes mark the means." * (draw is _strips)
        + f"Scores are in {parts.unit(method)}. " * is_plane
        + "Large symbols mark the means." * (is_plane and not labels),
        "The means count each unit of the comparison once." * (contrast is not None),
        f"The points are a sample of {len(picks):,} that includes the extremes; "
        "the means are of all." * (len(picks) < count),
        f"The first {len(shown)} of {len(scales):,} scales." * (len(scales) > len(shown)),
    )


def _named(scale: Scale | str) -> OnScale:
    if isinstance(scale, Scale):
        return OnScale(*OnScale.names(scale))
    low, colon, high = _SENSE_NUMBER.sub("", scale).partition(":")
    return OnScale(scale, low if colon else "", high, "", "")


def _labels(uses: Sequence[Use], is_plane: bool) -> list[str]:
    """The targets if they tell the uses apart, or else excerpts, which soon crowd a plane."""
    if len({use.target.lower() for use in uses if use.target}) == len(uses):
        return [parts.short(use.target, 32) for use in uses]
    if is_plane and len(uses) > _MAX_EXCERPTS_IN_PLANE:
        return []
    return [caption(use, 28 if is_plane else 44) for use in uses]


def _plane(
    scales: Sequence[OnScale], scored: Scored, points: list[Row], labels: list[str], _: str
) -> Spec:
    for point in points:
        point["x"], point["y"] = _rounded(scored.scores[point.pop("at")])
    x, y = (
        parts.number(field, parts.extent(scores), parts.span_of(scale))
        for field, scores, scale in zip("xy", scored.scores.T, scales, strict=True)
    )
    position, look = {"x": x, "y": y}, _look(scored)
    rule = {"type": "rule", "style": "faint", "aria": False}
    marks = [
        *(
            parts.layer([{}], rule, {channel: {"datum": 0}})
            for channel, axis in position.items()
            if np.prod(axis["scale"]["domain"]) < 0
        ),
        parts.layer(points, _point(len(points)), position | look | _details(scored)),
    ]
    if labels:
        marks.append(point_labels(points, labels, position, _PLANE_HEIGHT))
    else:
        means = [
            {"group": name} | dict(zip("xy", _rounded(mean), strict=True))
            for name, mean in zip(scored.names, scored.means, strict=True)
        ]
        large = {"type": "point", "style": "outlined", "size": 260, "strokeWidth": 1.5}
        marks.append(parts.layer(means, large, position | look))
    return {"width": parts.WIDTH, "height": _PLANE_HEIGHT, "layer": marks}


def _ranked(
    scales: Sequence[OnScale], scored: Scored, points: list[Row], labels: list[str], unit: str
) -> Spec:
    """A lane for each of a few uses."""
    order = np.argsort(-scored.scores[:, 0], kind="stable").tolist()
    lanes = Lanes([(scales[0], [labels[at] for at in order])])
    for at, y in zip(order, lanes.places[0], strict=True):
        points[at] |= {"x": _rounded(scored.scores[points[at].pop("at")])[0], "y": y}
    encoding = _along(scored, unit) | _look(scored) | _details(scored)
    return lanes.around([parts.layer(points, _point(len(points)), encoding)])


def _strips(
    scales: Sequence[OnScale], scored: Scored, points: list[Row], _: list[str], unit: str
) -> Spec:
    """A lane for each scale and group, in which points spread as far as they are dense."""
    names = [f"{name} ({len(scored.members(at)):,})" for at, name in enumerate(scored.names)]
    names = names if len(names) > 1 else [""]
    step = int(np.clip(330 // (len(scales) * len(names)), 22, 90))
    lanes = Lanes([(scale, names) for scale in scales], step=step)
    picks = np.array([point.pop("at") for point in points])
    random = np.random.default_rng(0)
    rows, means = [], []
    for scores, places, mean in zip(scored.scores.T, lanes.places, scored.means.T, strict=True):
        spread = _density(scored, scores)[picks] * random.uniform(-0.4, 0.4, len(picks)) * step
        heights = (np.array(places)[scored.groups[picks]] + spread).round(1).tolist()
        placed = zip(points, _rounded(scores[picks]), heights, strict=True)
        rows += [point | {"x": x, "y": y} for point, x, y in placed]
        means += [
            {"x": x, "y": y - step * 0.4, "to": y + step * 0.4}
            for x, y in zip(_rounded(mean), places, strict=True)
        ]
    position = _along(scored, unit)
    colour = {"color": parts.series("group", scored.names, legend=False)["color"]}
    colour = colour if len(names) <= COLOURS else {}  # a colour that came twice would link groups
    stroke = {"type": "rule", "style": "ink", "strokeWidth": 2, "aria": False}
    return lanes.around(
        [
            parts.layer(rows, _point(len(rows)), position | colour | _details(scored)),
            parts.layer(means, stroke, position | {"y2": {"field": "to"}}),
        ]
    )


def _density(scored: Scored, scores: np.ndarray) -> np.ndarray:
    """How crowded each row's group is at its score, from 0 to 1."""
    density = np.empty(len(scores))
    for members in map(scored.members, range(len(scored.names))):
        counts, edges = np.histogram(scores[members].astype(float), bins=24)
        smooth = np.convolve(counts, [1, 3, 4, 3, 1], mode="same")
        centres = (edges[1:] + edges[:-1]) / 2
        density[members] = np.interp(scores[members], centres, smooth / smooth.max())
    return density


def _along(scored: Scored, unit: str) -> Spec:
    return {
        "x": parts.number("x", parts.with_zero(scored.scores), f"Score ({unit})"),
        "y": parts.pixels("y"),
    }


def _look(scored: Scored) -> Spec:
    return parts.series("group", scored.names) if len(scored.names) > 1 else {}


def _details(scored: Scored) -> Spec:
    return {"tooltip": parts.tooltip("use", *["group"] * (len(scored.names) > 1))}


def _point(count: int) -> Spec:
    size, opacity = (np.interp(count, (20, 300, 5000), x) for x in ((80, 34, 14), (0.9, 0.6, 0.35)))
    return {"type": "point", "size": float(size), "opacity": float(opacity), "aria": False}


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
