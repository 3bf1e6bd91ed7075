"""Words beside a few points, clear of each other where there is room."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from senselens.views.chart import Spec
from senselens.views.charts.parts import WIDTH, Row, layer

_LETTER = 5.6
_LINE = 12
_GAP = 8
Box = tuple[float, float, float]
"""Left, right and middle height, in pixels."""


def point_labels(points: Sequence[Row], labels: Sequence[str], position: Spec, height: int) -> Spec:
    """`position` maps the points' `x` and `y` to a plot of this height."""
    xs, ys = (
        np.interp([point[axis] for point in points], position[axis]["scale"]["domain"], ends)
        for axis, ends in (("x", (0, WIDTH)), ("y", (height, 0)))
    )
    taken: list[Box] = [(x - 4, x + 4, y) for x, y in zip(xs, ys, strict=True)]
    rows = []
    for point, label, x, y in zip(points, labels, xs, ys, strict=True):
        length = _LETTER * cell_len(label)
        options = {
            (side, dy): (left, left + length, y + dy)
            for dy in (0, -_LINE, _LINE)
            for side, left in ((1, x + _GAP), (-1, x - _GAP - length))
        }
        (side, dy), box = min(options.items(), key=lambda option: _clashes(option[1], taken))
        taken.append(box)
        rows.append(point | {"text": label, "dx": side * _GAP, "dy": dy})
    mark = {
        "type": "text",
        "fontSize": 11,
        "align": {"expr": "datum.dx < 0 ? 'right' : 'left'"},
        "dx": {"expr": "datum.dx"},
        "dy": {"expr": "datum.dy"},
    }
    return layer(rows, mark, position | {"text": {"field": "text"}})


def _clashes(box: Box, taken: Sequence[Box]) -> int:
    left, right, y = box
    overlaps = sum(left < end and start < right and abs(y - at) < _LINE for start, end, at in taken)
    return overlaps + 2 * (left < 0 or right > WIDTH)
