"""The pieces of Vega-Lite that every chart is made of."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from rich.cells import cell_len

from senselens.results import OnScale
from senselens.text.uses import Use
from senselens.views.chart import Chart, Spec
from senselens.views.theme import LIGHT

WIDTH = 420
Row = dict[str, Any]

_LABEL = 40
_SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
# XML has no place for control characters, and direction marks would reorder our own words.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")
# What a cut may have left of a word. A longer run is of a script that has no spaces.
_CUT_WORD, _CUT_FIRST_WORD = re.compile(r"\s\S{0,12}$"), re.compile(r"^\S{0,12}\s")


def finish(body: Spec, title: str, *remarks: str) -> Chart:
    """A whole chart from its layers or panels."""
    heading = {"title": titled(title, *remarks), "description": short(title, 200)}
    return Chart({"$schema": _SCHEMA, **heading, **body, "config": LIGHT})


def remarked(chart: Chart, remark: str) -> Chart:
    """The chart with one more line below its title."""
    title = chart.spec["title"]
    lines = [*title.get("subtitle", []), *_wrapped(remark, 96)]
    return Chart(chart.spec | {"title": title | {"subtitle": lines}})


def titled(title: str, *remarks: str) -> Spec:
    subtitle = [line for remark in remarks for line in _wrapped(short(remark, 270), 96)]
    lines = {"text": _wrapped(short(title, 200), 72) or [""], "subtitle": subtitle}
    return {name: text for name, text in lines.items() if text}


def _wrapped(text: str, letters: int) -> list[str]:
    """A Chinese character or an emoji is as wide as two letters."""
    return textwrap.wrap(text, letters * len(text) // cell_len(text)) if cell_len(text) else []


def stacked(panels: Sequence[Spec]) -> Spec:
    """Panels one below another, each with its own scales and legend."""
    apart = {"color": "independent", "shape": "independent"}
    return {"vconcat": list(panels), "spacing": 32, "resolve": {"scale": apart}}


def layer(rows: Sequence[Row], mark: Spec, encoding: Spec) -> Spec:
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def number(field: str, domain: Sequence[float], title: str, form: str = "~f") -> Spec:
    """A position along an axis."""
    scale = {"domain": list(domain), "nice": False, "zero": False}
    axis = {"title": title, "tickCount": 6, "format": form}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}


def pixels(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": None}


def series(field: str, names: Sequence[str], *, legend: bool = True) -> Spec:
    """Colour and shape by a field that holds one of `names`."""
    direction = "horizontal" if sum(len(name) + 4 for name in names) < 44 else "vertical"
    shown = {"title": None, "orient": "bottom", "direction": direction}
    channel = {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(names)},
        "legend": shown if legend else None,
    }
    return {"color": channel, "shape": channel}


def tooltip(*fields: str) -> list[Spec]:
    return [{"field": field, "type": "nominal"} for field in fields]


def around_zero(values: Iterable[float | None], least: float = 0.0) -> tuple[float, float]:
    """A domain that is as long on either side. From `least` up it grows in steps, to stay calm."""
    reach = 1.06 * max((abs(value) for value in values if value is not None), default=0)
    if least:
        reach = max(least, 2 * math.ceil(reach / 2))
    return -(reach or 1.0), reach or 1.0


def with_zero(values: np.ndarray) -> tuple[float, float]:
    return extent(np.append(values, 0))


def extent(values: np.ndarray) -> tuple[float, float]:
    """A domain that holds the values, with a margin."""
    low, high = float(values.min()), float(values.max())
    margin = 0.08 * (high - low) or 1.0
    return low - margin, high + margin


def unit(method: str) -> str:
    return "basis coordinates" if method == "basis" else "standard deviations"


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def short(text: object, length: int) -> str:
    """Text on one line, cut to a length."""
    line = _BLANK.sub(" ", str(text)).strip()
    return line if len(line) <= length else _CUT_WORD.sub("", line[:length], 1)[: length - 1] + "…"


def label(name: object) -> str:
    """A name on one line. A long one loses its middle, as names often differ only at the end."""
    line = _BLANK.sub(" ", str(name)).strip()
    return line if len(line) <= _LABEL else f"{line[: _LABEL - 17]}…{line[-16:]}"


def percent(share: float) -> str:
    """Never rounded to a certainty."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def excerpt(text: str, start: int, end: int, length: int) -> str:
    """About `length` characters around a target, which stands in brackets."""
    use = Use(text, start, end).shortened(max(10, length - (end - start)))
    before, after = use.text[: use.start], use.text[use.end :]
    if before != text[:start]:
        before = "…" + _CUT_FIRST_WORD.sub("", before[1:], 1)
    if after != text[end:]:
        after = _CUT_WORD.sub("", after[:-1], 1) + "…"
    return short(f"{before}[{short(use.target, length)}]{after}", 3 * length)


def distinct(names: Iterable[str]) -> list[str]:
    """Labels for a legend, numbered where they repeat, because a legend would merge them."""
    found: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        found[f"{name} ({place})" if name in found else name] = None
    return list(found)


def scale_of(row: Row) -> OnScale:
    return OnScale(row["scale"], row["low"] or "", row["high"] or "", "", "")


def own_name(scale: OnScale) -> str:
    """The name of a scale that is not named after its poles, and the mark of a weak one."""
    name = "" if ":" in scale.scale else short(scale.scale, 28)
    return f"{name} (weak)".strip() if scale.weak else name


def span_of(scale: OnScale) -> str:
    """A scale in one line, from its low pole to its high one."""
    poles = f"{short(scale.low, 24)} → {short(scale.high, 24)}" if scale.low or scale.high else ""
    return f"{own_name(scale)}: {poles}".strip(": ")


def finite(value: float | None) -> float | None:
    """JSON has no NaN."""
    return value if value is not None and math.isfinite(value) else None


def method_of(record: Mapping[str, Any]) -> str:
    return record.get("method", "projection")
