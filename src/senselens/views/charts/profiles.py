"""One use between pole words, or a few side by side."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

from senselens.errors import InputError
from senselens.lexicon.senses import marked_definition
from senselens.results import Comparison, Explanation, OnScale
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.charts.bars import bars
from senselens.views.charts.lanes import Lanes
from senselens.views.theme import COLOURS

if TYPE_CHECKING:
    from senselens.studies.results import Probe

MAX_PANELS = 24
NO_SCALES = "No scale clearly applies; name some to see them."
_DOT = 16
_NOTABLE_UNLISTED = 0.1
# Standard scores share a least reach, so that the bars of two charts compare.
_REACH = {"projection": 4.0, "basis": 0.0}


def profile(use: Explanation) -> Chart:
    remarks = [_definition(use), *[NO_SCALES] * (not use.scales)]
    return parts.finish(_bars(use), _text(use, 130), *remarks)


def profiles(uses: Sequence[Explanation]) -> Chart:
    """Uses on the same scales share one panel. Otherwise each has its own."""
    if len(uses) == 1:
        return profile(uses[0])
    if len(uses) > MAX_PANELS:
        raise InputError(f"A chart has room for {MAX_PANELS} uses; for more, use score --plot.")
    title = _subject(uses)
    if len(uses) <= COLOURS and len({tuple(s.scale for s in use.scales) for use in uses}) == 1:
        scores = [[scale.score for scale in use.scales] for use in uses]
        return parts.finish(_dots(uses[0].scales, _legend(uses), scores, uses[0]), title)
    panels = [
        _bars(use) | {"title": parts.titled(_text(use, 130), _definition(use)) | {"fontSize": 13}}
        for use in uses
    ]
    return parts.finish(parts.stacked(panels), title)


def comparison(result: Comparison) -> Chart:
    uses = result.first, result.second
    scores = [[s.first for s in result.scales], [s.second for s in result.scales]]
    return parts.finish(
        _dots(result.scales, _legend(uses), scores, result.first),
        _subject(uses),
        *(f"{x}: {_definition(use)}" for x, use in zip("AB", uses, strict=True) if use.definitions),
        *[NO_SCALES] * (not result.scales),
    )


def probe(result: "Probe") -> Chart:
    """Differences, because two texts that differ in one word lie too close for their dots."""
    scales = [parts.scale_of(row) for row in result.scales.iter_rows(named=True)]
    gaps, method = result.scales["difference"].to_list(), parts.method_of(result.record)
    axis, digits = f"B minus A ({parts.unit(method)})", 3 if method == "basis" else 2
    remarks = [f"{x}: {parts.short(text, 180)}" for x, text in zip("AB", result.texts, strict=True)]
    if result.next_sentence:
        chances = map(parts.percent, result.next_sentence)
        remarks.append("The next sentence follows A with {}, and B with {}.".format(*chances))
    body = bars(scales, gaps, axis, parts.around_zero(gaps), digits=digits, bold_poles=True)
    return parts.finish(body, "Where text B differs most from text A", *remarks)


def _axis(use: Explanation) -> str:
    return f"{'Framing' if use.reading == 'framing' else 'Score'} ({parts.unit(use.method)})"


def _bars(use: Explanation) -> Spec:
    scores = [scale.score for scale in use.scales]
    return bars(
        use.scales,
        scores,
        _axis(use),
        parts.around_zero(scores, _REACH[use.method]),
        digits=3 if use.method == "basis" else 1,
        bold_poles=True,
    )


def _dots(
    scales: Sequence[OnScale],
    texts: Sequence[str],
    scores: Sequence[Sequence[float]],
    use: Explanation,
) -> Spec:
    """`scores` has a row for each of `texts`. Each dot bears its text's letter."""
    lanes = Lanes([(scale, [""]) for scale in scales], step=36 if len(texts) < 4 else 46)
    domain = parts.around_zero((score for row in scores for score in row), _REACH[use.method])
    names = [f"{letter}: {text}" for letter, text in zip(ascii_uppercase, texts, strict=False)]
    dots, spans = [], []
    for (y,), *values in zip(lanes.places, *scores, strict=True):
        spans.append({"y": y, "value": min(values), "to": max(values)})
        shifts = _dodged([parts.WIDTH * value / (2 * domain[1]) for value in values])
        dots += [
            {"y": y + shift, "value": x, "use": name, "letter": name[0], "score": f"{x:.3g}"}
            for name, x, shift in zip(names, values, shifts, strict=True)
        ]
    position = {
        "x": parts.number("value", domain, _axis(use)),
        "y": parts.pixels("y"),
    }
    details = position | {"tooltip": parts.tooltip("use", "score")}
    link = {"type": "rule", "style": "muted", "strokeWidth": 2, "opacity": 0.5, "aria": False}
    letter = {"type": "text", "style": "paper", "fontSize": 10, "fontWeight": "bold", "dy": 0.5}
    colour = {"color": parts.series("use", names)["color"]}
    return lanes.around(
        [
            parts.layer(spans, link, position | {"x2": {"field": "to"}}),
            parts.layer(dots, {"type": "point", "size": _DOT**2}, details | colour),
            parts.layer(dots, letter | {"aria": False}, details | {"text": {"field": "letter"}}),
        ]
    )


def _dodged(xs: Sequence[float]) -> list[float]:
    """Vertical shifts in pixels, so that dots which lie together do not hide each other."""
    crowds: list[list[int]] = []
    for at in sorted(range(len(xs)), key=xs.__getitem__):
        if not crowds or xs[at] - xs[crowds[-1][-1]] > _DOT:
            crowds.append([])
        crowds[-1].append(at)
    shifts = [0.0] * len(xs)
    for crowd in crowds:
        levels = min(len(crowd), 3)
        for place, at in enumerate(crowd):
            shifts[at] = (place % levels - (levels - 1) / 2) * 0.8 * _DOT
    return shifts


def _subject(uses: Sequence[Explanation]) -> str:
    targets = dict.fromkeys(f"“{parts.short(use.target.lower(), 24)}”" for use in uses)
    return f"{'Two' if len(uses) == 2 else len(uses)} uses of {', '.join(targets)}"


def _legend(uses: Sequence[Explanation]) -> list[str]:
    return [_text(use, 72) for use in uses]


def _text(use: Explanation, length: int) -> str:
    return parts.excerpt(use.text, use.start, use.end, length)


def _definition(use: Explanation) -> str:
    if not use.definitions:
        return ""
    best = use.definitions[0]
    shown = marked_definition(parts.short(best.definition, 150), best.source)
    return f"{doubt(use)} {shown} ({best.sense}, {parts.percent(best.probability)})".lstrip()


def doubt(use: Explanation) -> str:
    """Why the likeliest definition may not be the word's meaning here, if there is a reason."""
    if not use.definitions:
        return "The dictionary lacks this word."
    if use.open:
        return "From the whole dictionary, so it may be another word’s sense."
    if use.poor_fit or (use.unlisted or 0) >= 0.5:
        return "No listed sense fits well."
    if use.unlisted and use.unlisted >= _NOTABLE_UNLISTED:
        return f"The chance that no listed sense fits is {parts.percent(use.unlisted)}."
    return ""
