"""The layout that most charts share: horizontal lanes that run between two pole words."""

from collections.abc import Sequence

from senselens.results import OnScale
from senselens.views.chart import Spec
from senselens.views.charts.parts import WIDTH, Row, layer, own_name, pixels, short

_HEADING = 24
_GAP = 12
_HAIRLINE = {"style": "faint"}
_LEFT: Row = {"across": 0, "gap": -10, "align": "right"}
_RIGHT: Row = {"across": 1, "gap": 10, "align": "left"}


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

    def around(
        self, marks: Sequence[Spec], *, track: Spec = _HAIRLINE, leaning: Sequence[float] = ()
    ) -> Spec:
        """Tracks, a line at zero and labels for `marks`. `leaning` makes one pole of each bold."""
        tracks = [{"y": y} for places in self.places for y in places]
        reach = self._step / 2
        spans = [{"y": p[0] - reach, "y2": p[-1] + reach} for p in self.places if p]
        zero = {"x": {"datum": 0}, "y": pixels("y"), "y2": {"field": "y2"}}
        words, names = self._flanks(leaning) if self._flanked else self._headings()
        frame = [
            layer(tracks, {"type": "rule", "aria": False} | track, {"y": pixels("y")}),
            layer(spans, {"type": "rule", "style": "muted", "xOffset": 0.5, "aria": False}, zero),
            _words(words, "ink"),
            *[_words(names, "muted")] * bool(names),
        ]
        return {"width": WIDTH, "height": max(self._height, 1), "layer": [*frame, *marks]}

    def _flanks(self, leaning: Sequence[float]) -> tuple[list[Row], list[Row]]:
        """The words, and the muted names."""
        words, names = [], []
        for at, ((scale, _), (y,)) in enumerate(zip(self._blocks, self.places, strict=True)):
            low, high = _poles(scale, y)
            if (name := own_name(scale)) and scale.low:
                names.append(_LEFT | {"y": y + 11, "text": name, "size": 10})
                low["y"] -= 3
            lean = leaning[at] if leaning else 0
            words.append(low | _LEFT | {"text": low["text"] or name, "bold": lean < 0})
            words.append(high | _RIGHT | {"bold": lean > 0})
        return words, names

    def _headings(self) -> tuple[list[Row], list[Row]]:
        words, names = [], []
        for (scale, labels), places in zip(self._blocks, self.places, strict=True):
            top = places[0] - self._step / 2 - _HEADING / 2 + 2
            low, high = (pole | {"bold": True} for pole in _poles(scale, top))
            if scale.low or scale.high:
                words.append(low | {"text": f"← {low['text']}", "across": 0, "align": "left"})
                words.append(high | {"text": f"{high['text']} →", "across": 1, "align": "right"})
            names.append(_LEFT | {"y": top, "text": own_name(scale)})
            words += [_LEFT | {"y": y, "text": x} for x, y in zip(labels, places, strict=True)]
        return words, names


def _poles(scale: OnScale, y: float) -> list[Row]:
    sides = (scale.low, scale.low_definition), (scale.high, scale.high_definition)
    return [
        {"y": y, "text": short(word, 24)}
        | {
            "tip": {"pole": short(meaning, 300), "scale": short(scale.scale, 80)}
            if meaning
            else None
        }
        for word, meaning in sides
    ]


def _words(rows: Sequence[Row], style: str) -> Spec:
    """One layer holds words of every look, because each layer takes a browser milliseconds."""
    looks = {
        "x": "width * datum.across + (datum.gap || 0)",
        "align": "datum.align",
        "fontSize": "datum.size || 13",
        "fontWeight": "datum.bold ? 'bold' : 'normal'",
        "tooltip": "datum.tip",
    }
    mark = {"type": "text", "style": style} | {name: {"expr": x} for name, x in looks.items()}
    return layer(rows, mark, {"y": pixels("y"), "text": {"field": "text"}})
