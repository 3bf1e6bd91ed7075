"""Values along a sequence: scores over layers, and sense shares over time."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.results import LayerScores
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.theme import COLOURS

if TYPE_CHECKING:
    from senselens.studies.results import SenseChange

MAX_WORDS = 6
MAX_SENSES = 5
_KEY = f"With 95% intervals, for up to {MAX_SENSES} of a word’s commonest senses."
_MANY_PERIODS = 5


def layers(result: LayerScores, at: int | None = None) -> Chart:
    """With `at`, a band marks that layer."""
    scales = result.scales[:COLOURS]
    names = parts.distinct(map(parts.span_of, scales))
    profiles = {name: scale.scores for name, scale in zip(names, scales, strict=True)}
    return parts.finish(
        _by_layer(profiles, "scale", result, at) | {"height": 220},
        f"“{parts.short(result.target, 40)}” across layers",
        parts.excerpt(result.text, result.start, result.end, 150),
        _first_scales(result),
    )


def compared_layers(results: Sequence[LayerScores], at: int | None = None) -> Chart:
    """A panel for each scale, in which each use keeps its letter and its colour."""
    names = [
        f"{letter}: {parts.excerpt(use.text, use.start, use.end, 72)}"
        for letter, use in zip(ascii_uppercase, results, strict=False)
    ]
    panels = [
        _by_layer(
            {name: use.scales[row].scores for name, use in zip(names, results, strict=True)},
            "use",
            results[0],
            at,
        )
        | {"height": 130, "title": parts.titled(parts.span_of(scale)) | {"fontSize": 13}}
        for row, scale in enumerate(results[0].scales[:COLOURS])
    ]
    title = f"{len(results)} uses across layers"
    return parts.finish({"vconcat": panels, "spacing": 20}, title, _first_scales(results[0]))


def _first_scales(result: LayerScores) -> str:
    return f"The first {COLOURS} of {len(result.scales)} scales." * (len(result.scales) > COLOURS)


def _by_layer(
    profiles: Mapping[str, Sequence[float]], field: str, result: LayerScores, at: int | None
) -> Spec:
    """A line for each profile. `field` says what their names stand for."""
    rows = [
        {"layer": layer, "value": score, field: name, "score": parts.signed(score)}
        for name, scores in profiles.items()
        for layer, score in enumerate(scores)
    ]
    depth = len(result.scales[0].scores) - 1
    x = parts.number("layer", (-0.4, depth + 0.4), "Layer (0 is the embeddings)")
    x["axis"] |= {"tickCount": min(depth, 12), "tickMinStep": 1}
    domain = parts.with_zero(np.array(list(profiles.values())))
    what = "Framing" if result.reading == "framing" else "Score"
    y = parts.number("value", domain, f"{what} ({parts.unit(result.method)})")
    position, look = {"x": x, "y": y}, parts.series(field, list(profiles))
    band = {"type": "rule", "style": "faint", "strokeWidth": 20, "opacity": 0.7, "aria": False}
    marks = [
        parts.layer([] if at is None else [{"layer": at}], band, {"x": x}),
        parts.layer([{}], {"type": "rule", "style": "muted", "aria": False}, {"y": {"datum": 0}}),
        parts.layer(rows, {"type": "line", "aria": False}, position | {"color": look["color"]}),
        parts.layer(
            rows,
            {"type": "point", "size": 45},
            position | look | {"tooltip": parts.tooltip(field, "layer", "score")},
        ),
    ]
    return {"width": parts.WIDTH, "layer": marks}


def sense_shares(result: "SenseChange") -> Chart:
    """A panel for each of the words that changed most."""
    lemmas = words_with_shares(result)
    if not lemmas:
        raise InputError("No word has senses in the dictionary, so there are no shares to draw.")
    panels = [
        _shares(result, lemma) | {"title": _word_title(result, lemma) | {"fontSize": 13}}
        for lemma in lemmas[:MAX_WORDS]
    ]
    return parts.finish(
        parts.stacked(panels),
        "Senses in each group",
        _KEY,
        f"The {MAX_WORDS} most changed of {len(lemmas):,} words." * (len(lemmas) > MAX_WORDS),
    )


def word_shares(result: "SenseChange", lemma: str) -> Chart:
    return parts.finish(_shares(result, lemma), f"Senses of “{lemma}”", _KEY)


def words_with_shares(result: "SenseChange") -> list[str]:
    present = set(result.shares["lemma"])
    return [
        lemma for lemma in result.table["lemma"].unique(maintain_order=True) if lemma in present
    ]


def _word_title(result: "SenseChange", lemma: str) -> Spec:
    row = result.table.filter(pl.col("lemma") == lemma).row(0, named=True)
    verdict = {True: "Changed", False: "No clear change", None: "Not tested"}[row["changed"]]
    when = f", from {row['change_point']}" if row["change_point"] else ""
    size = "" if row["change"] is None else f" ({row['change']:.2f})"
    return parts.titled(lemma, verdict + when + size) | {"offset": 8}


def _shares(result: "SenseChange", lemma: str) -> Spec:
    """Lines join periods only, because between other groups there is nothing."""
    table = result.shares.filter(pl.col("lemma") == lemma)
    senses = table.group_by("sense", "definition", maintain_order=True).agg(pl.col("share").max())
    senses = senses.sort("share", descending=True, maintain_order=True).head(MAX_SENSES)
    names = _labels({s: f"{parts.short(s, 40)}: {parts.short(d, 62)}" for s, d, _ in senses.rows()})
    groups = _labels({group: parts.label(group) for group in table["group"]})
    is_time = all(any(map(str.isdecimal, group)) for group in groups)
    is_banded = is_time and len(groups) >= _MANY_PERIODS
    width = parts.WIDTH if is_time else int(np.clip(20 * len(groups), parts.WIDTH, 4 * parts.WIDTH))
    step = 0 if is_banded else min(9, 0.7 * width / len(groups) / len(names))
    shifts = {sense: step * (at - (len(names) - 1) / 2) for at, sense in enumerate(names)}
    rows = [
        {
            "shift": shifts[row["sense"]],
            "group": groups[row["group"]],
            "sense": names[row["sense"]],
            "value": row["share"],
            "from": parts.finite(row["ci_low"]),
            "to": parts.finite(row["ci_high"]),
            "share": f"{row['share']:.0%}",
        }
        for row in table.iter_rows(named=True)
        if row["sense"] in names
    ]
    crowded = len(groups) * max(map(len, groups.values())) > 60
    x = {
        "field": "group",
        "type": "ordinal",
        "scale": {"type": "point", "domain": list(groups.values()), "padding": 0.4},
        "axis": {"title": None, "labelAngle": -45 if crowded else 0, "labelOverlap": is_time},
    }
    y = parts.number("value", (0, 1), "Share of uses", ".0%")
    look = parts.series("sense", list(names.values()))
    line = {"x": x, "y": y, "color": look["color"]}
    band = line | {"y": y | {"field": "from"}, "y2": {"field": "to"}}
    details = line | look | {"tooltip": parts.tooltip("sense", "group", "share")}
    apart = {"xOffset": {"expr": "datum.shift"}}
    interval = {"type": "area", "opacity": 0.14} if is_banded else {"type": "rule"} | apart
    marks = [
        parts.layer(rows, interval | {"aria": False}, band),
        *[parts.layer(rows, {"type": "line", "aria": False} | apart, line)] * is_time,
        parts.layer(rows, {"type": "point", "size": 60} | apart, details),
    ]
    return {"width": width, "height": 190, "layer": marks}


def _labels(wanted: dict[str, str]) -> dict[str, str]:
    return dict(
        zip(wanted, parts.distinct(parts.short(x, 120) for x in wanted.values()), strict=True)
    )
