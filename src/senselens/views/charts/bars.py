"""Bars from zero, each with its number."""

from collections.abc import Sequence

from senselens.views.chart import Spec
from senselens.views.charts.parts import layer, number, pixels, signed

_THICKNESS = 16


def bars(
    values: Sequence[float],
    places: Sequence[float],
    domain: Sequence[float],
    title: str,
    digits: int,
) -> list[Spec]:
    """Bars above zero have the first colour, and those below it the second."""
    rows = [
        {"y": y, "value": value, "label": signed(value, digits), "side": int(value < 0)}
        for value, y in zip(values, places, strict=True)
    ]
    position = {"x": number("value", domain, title), "y": pixels("y")}
    colour = {"field": "side", "type": "nominal", "scale": {"domain": [0, 1]}, "legend": None}
    label = {
        "type": "text",
        "fontSize": 11,
        "align": {"expr": "datum.side ? 'right' : 'left'"},
        "dx": {"expr": "datum.side ? -5 : 5"},
    }
    text = position | {"text": {"field": "label"}}
    track = {"type": "rule", "style": "wash", "strokeWidth": _THICKNESS, "aria": False}
    return [
        layer(rows, track, {"y": position["y"]}),
        layer(
            rows,
            {"type": "rule", "strokeWidth": _THICKNESS, "aria": False},
            position | {"x2": {"datum": 0}, "color": colour},
        ),
        layer(rows, label, text),
    ]
