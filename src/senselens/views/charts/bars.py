"""Bars from zero, each with its number on the other side, where there is always room."""

from collections.abc import Sequence

from senselens.results import OnScale
from senselens.views.chart import Spec
from senselens.views.charts.lanes import Lanes
from senselens.views.charts.parts import layer, number, pixels, signed

_THICKNESS = 16


def bars(
    scales: Sequence[OnScale],
    values: Sequence[float],
    title: str,
    domain: Sequence[float],
    *,
    digits: int,
    bold_poles: bool = False,
) -> Spec:
    """Bars above zero have the first colour, and those below it the second."""
    lanes = Lanes([(scale, [""]) for scale in scales])
    rows = [
        {"y": y, "value": value, "label": signed(value, digits), "side": int(value < 0)}
        for value, (y,) in zip(values, lanes.places, strict=True)
    ]
    position = {"x": number("value", domain, title), "y": pixels("y")}
    colour = {"field": "side", "type": "nominal", "scale": {"domain": [0, 1]}, "legend": None}
    bar = {"type": "rule", "strokeWidth": _THICKNESS, "aria": False}
    label = {
        "type": "text",
        "fontSize": 11,
        "align": {"expr": "datum.side ? 'left' : 'right'"},
        "dx": {"expr": "datum.side ? 6 : -6"},
    }
    return lanes.around(
        [
            layer(rows, bar, position | {"x2": {"datum": 0}, "color": colour}),
            layer(rows, label, {"x": {"datum": 0}, "y": pixels("y"), "text": {"field": "label"}}),
        ],
        track={"style": "wash", "strokeWidth": _THICKNESS},
        leaning=values if bold_poles else (),
    )
