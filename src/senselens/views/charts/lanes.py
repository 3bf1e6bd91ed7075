"""The layout that most charts share: horizontal lanes that run between two pole words."""

from collections.abc import Sequence

from senselens.results import OnScale
from senselens.views.chart import Spec
from senselens.views.charts.parts import WIDTH, Row, layer, own_name, pixels, short, tooltip

_HEADING = 24
_GAP = 12


class Lanes:
    """Each scale has labelled lanes, and `places[scale][lane]` is their height in pixels.

    Pole words flank a scale's lane if it is the only one and has no label, and else stand above.
    """

    def __init__(
        self, blocks: Sequence[tuple[OnScale, Sequence[str]]], *, step: int | None = None
    ) -> None:
        self._blocks = blocks
        self._flanked = all(list(labels) == [""] for _, labels in blocks)
        self._step = step or (34 if self._flanked else 21)
        self.places: list[list[float]] = []
        heading, gap = (0, 0) if self._flanked else (_HEADING, _GAP)
        top = 0
        for _, labels in blocks:
            self.places.append([top + heading + self._step * (n + 0.5) for n in range(len(labels))])
            top += heading + self._step * len(labels) + gap
        self._height = top - gap + 6

    def around(self, marks: Sequence[Spec], *, leaning: Sequence[float] = ()) -> Spec:
        """Tracks, a line at zero and labels for `marks`. `leaning` makes one pole of each bold."""
        tracks = [{"y": y} for places in self.places for y in places]
        reach = self._step / 2
        spans = [{"y": p[0] - reach, "y2": p[-1] + reach} for p in self.places if p]
        zero = {"x": {"datum": 0}, "y": pixels("y"), "y2": {"field": "y2"}}
        labels = self._flanks(leaning) if self._flanked else self._headings()
        behind = [
            layer(tracks, {"type": "rule", "style": "faint", "aria": False}, {"y": pixels("y")}),
            layer(spans, {"type": "rule", "style": "muted", "aria": False}, zero),
        ]
        return {"width": WIDTH, "height": max(self._height, 1), "layer": behind + labels + [*marks]}

    def _flanks(self, leaning: Sequence[float]) -> list[Spec]:
        words: dict[tuple[int, bool], list[Row]] = {}
        names = []
        for at, ((scale, _), (y,)) in enumerate(zip(self._blocks, self.places, strict=True)):
            name = own_name(scale)
            if name and scale.low:
                names.append({"y": y + 11, "text": name})
            for side, row in zip((-1, 1), _poles(scale, y), strict=True):
                if side < 0 and name:
                    row |= {"y": y - 3} if scale.low else {"text": name}
                words.setdefault((side, bool(leaning) and side * leaning[at] > 0), []).append(row)
        return [
            *(
                _words(rows, _beside(side) | {"fontWeight": "bold" if bold else "normal"})
                for (side, bold), rows in sorted(words.items())
            ),
            *[_words(names, _beside(-1) | {"style": "muted", "fontSize": 10})] * bool(names),
        ]

    def _headings(self) -> list[Spec]:
        lows, highs, names, labels = [], [], [], []
        for (scale, lanes), places in zip(self._blocks, self.places, strict=True):
            y = places[0] - self._step / 2 - _HEADING / 2 + 2
            low, high = _poles(scale, y)
            if scale.low or scale.high:
                lows.append(low | {"text": f"← {low['text']}"})
                highs.append(high | {"text": f"{high['text']} →"})
            names.append({"y": y, "text": own_name(scale)})
            labels += [{"y": y, "text": short(x, 32)} for x, y in zip(lanes, places, strict=True)]
        bold = {"fontWeight": "bold", "fontSize": 12}
        return [
            _words(lows, {"x": 0, "align": "left"} | bold),
            _words(highs, {"x": "width", "align": "right"} | bold),
            _words(names, {"style": "muted", "fontSize": 12}),
            _words(labels, _beside(-1) | {"fontSize": 12}),
        ]


def _poles(scale: OnScale, y: float) -> list[Row]:
    return [
        {
            "y": y,
            "text": short(word, 24),
            "pole": short(meaning, 300),
            "scale": short(scale.scale, 80),
        }
        for word, meaning in (
            (scale.low, scale.low_definition),
            (scale.high, scale.high_definition),
        )
    ]


def _beside(side: int) -> Spec:
    if side < 0:
        return {"x": 0, "dx": -10, "align": "right"}
    return {"x": "width", "dx": 10, "align": "left"}


def _words(rows: Sequence[Row], look: Spec) -> Spec:
    encoding: Spec = {"y": pixels("y"), "text": {"field": "text"}}
    if any(row.get("pole") for row in rows):
        encoding["tooltip"] = tooltip("pole", "scale")
    return layer(rows, {"type": "text", **look}, encoding)
