"""One use between pole words, or a few side by side."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

from senselens.errors import InputError
from senselens.results import Comparison, Explanation, OnScale
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.charts.bars import bars
from senselens.views.charts.lanes import Lanes
from senselens.views.theme import COLOURS

if TYPE_CHECKING:
    from senselens.studies.results import Probe

MAX_PANELS = 24
# Standard scores share a least reach, so that the bars of two charts compare.
_REACH = {"projection": 4.0, "basis": 0.0}


def profile(use: Explanation) -> Chart:
    return parts.finish(_bars(use), _text(use, 130), _definition(use))


def profiles(uses: Sequence[Explanation]) -> Chart:
    """Uses on the same scales share one panel. Otherwise each has its own."""
    if len(uses) == 1:
        return profile(uses[0])
    if len(uses) > MAX_PANELS:
        raise InputError(f"A chart has room for {MAX_PANELS} uses; for more, use score --plot.")
    title = _subject(uses)
    if len(uses) <= COLOURS and len({tuple(s.scale for s in use.scales) for use in uses}) == 1:
        scores = [[scale.score for scale in use.scales] for use in uses]
        return parts.finish(_dots(uses[0].scales, _legend(uses), scores, uses[0].method), title)
    panels = [
        _bars(use) | {"title": parts.titled(_text(use, 130), _definition(use)) | {"fontSize": 13}}
        for use in uses
    ]
    return parts.finish(parts.stacked(panels), title)


def comparison(result: Comparison) -> Chart:
    uses = result.first, result.second
    scores = [[s.first for s in result.scales], [s.second for s in result.scales]]
    return parts.finish(
        _dots(result.scales, _legend(uses), scores, result.first.method),
        _subject(uses),
        *(f"{x}: {_definition(use)}" for x, use in zip("AB", uses, strict=True) if use.definitions),
    )


def probe(result: "Probe") -> Chart:
    table = result.scales
    scales = [parts.scale_of(row) for row in table.iter_rows(named=True)]
    texts = [f"{x}: {parts.short(text, 80)}" for x, text in zip("AB", result.texts, strict=True)]
    scores = [table["first"].to_list(), table["second"].to_list()]
    body = _dots(scales, texts, scores, parts.method_of(result.record))
    return parts.finish(body, "Where the two texts differ most")


def _bars(use: Explanation) -> Spec:
    lanes = Lanes([(scale, [""]) for scale in use.scales])
    scores = [scale.score for scale in use.scales]
    domain = parts.around_zero(scores, _REACH[use.method])
    digits = 3 if use.method == "basis" else 1
    marks = bars(scores, [y for (y,) in lanes.places], domain, parts.unit(use.method), digits)
    return lanes.around(marks, leaning=scores)


def _dots(
    scales: Sequence[OnScale], names: Sequence[str], scores: Sequence[Sequence[float]], method: str
) -> Spec:
    """`scores` has a row for each of `names`."""
    lanes = Lanes([(scale, [""]) for scale in scales])
    places = [y for (y,) in lanes.places]
    dots = [
        {"y": y, "value": score, "use": name, "score": parts.signed(score)}
        for name, row in zip(names, scores, strict=True)
        for y, score in zip(places, row, strict=True)
    ]
    spans = [{"y": y, "value": min(x), "to": max(x)} for y, *x in zip(places, *scores, strict=True)]
    domain = parts.around_zero((score for row in scores for score in row), _REACH[method])
    position = {"x": parts.number("value", domain, parts.unit(method)), "y": parts.pixels("y")}
    link = {"type": "rule", "style": "muted", "strokeWidth": 2, "opacity": 0.5, "aria": False}
    look = parts.series("use", names) | {"tooltip": parts.tooltip("use", "score")}
    return lanes.around(
        [
            parts.layer(spans, link, position | {"x2": {"field": "to"}}),
            parts.layer(dots, {"type": "point", "size": 150, "opacity": 0.92}, position | look),
        ]
    )


def _subject(uses: Sequence[Explanation]) -> str:
    targets = dict.fromkeys(f"“{parts.short(use.target.lower(), 24)}”" for use in uses)
    return f"{'Two' if len(uses) == 2 else len(uses)} uses of {', '.join(targets)}"


def _legend(uses: Sequence[Explanation]) -> list[str]:
    return [f"{x}: {_text(use, 72)}" for x, use in zip(ascii_uppercase, uses, strict=False)]


def _text(use: Explanation, length: int) -> str:
    return parts.excerpt(use.text, use.start, use.end, length)


def _definition(use: Explanation) -> str:
    if not use.definitions:
        return ""
    best = use.definitions[0]
    return f"{parts.short(best.definition, 150)} ({best.sense}, {best.probability:.0%})"
