"""The commands that give what the page shows."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from senselens.lens import Lens
from senselens.settings import Settings
from senselens.text.uses import Use
from senselens.web.bodies import Options, Order, Scales, View

SCALES_FILE = "scales.csv"
"""What the page calls the download that holds the scales made there."""


def for_view(lens: Lens, uses: Sequence[Use], view: View) -> str:
    settings = _settings(lens, view.scales) | ({} if view.layer is None else {"layers": view.layer})
    if any(sign in use.text for use in uses for sign in "[]\0"):
        return _python(settings, uses, view)
    top = None if view.top == Options().top else view.top
    options = {"scale": _names(view.scales), "top": top, "open": view.open}
    name = "compare" if len(uses) == 2 else "explain"
    return _shell(name, [use.marked for use in uses], settings | options)


def for_search(lens: Lens, query: str, by_meaning: bool) -> str:
    return _shell("scales search", [query], _settings(lens, ()) | {"meaning": by_meaning})


def for_check(lens: Lens, scales: Scales) -> str:
    return _shell("scales check", _names(scales), _settings(lens, scales))


def for_order(lens: Lens, file: str, order: Order) -> str:
    options = {
        "scale": _names(order.scales),
        "text-column": order.text_column,
        "terms": ",".join(order.terms) or None,
        "whole-text": order.whole_text,
        "by": order.by,
        "plot": "uses.svg",
        "output": "scores.csv",
    }
    lines = [_shell("score", [file], _settings(lens, order.scales) | options)]
    if order.by:
        groups = {"by": order.by, "unit": order.unit, "output": "contrast.csv"}
        lines.append(_shell("contrast", ["scores.csv"], groups))
    return "\n".join(lines)


def _settings(lens: Lens, scales: Scales) -> dict[str, Any]:
    """The lens's settings that are not the default and can be written down."""
    given = {field.name: getattr(lens.settings, field.name) for field in fields(Settings)}
    usual = vars(Settings())
    found: dict[str, Any] = {
        name: os.fspath(value)
        for name, value in given.items()
        if isinstance(value, str | os.PathLike) and value != usual[name]
    }
    if not isinstance(given["model"], str | os.PathLike | None):
        found["model"] = lens.encoder.name
    if isinstance(given["dictionary"], tuple):
        found["dictionary"] = lens.settings.dictionaries
    if given["layers"] is not None:
        found["layers"] = ",".join(map(str, lens.layers))
    if not all(isinstance(scale, str) for scale in scales):
        found["scales"] = SCALES_FILE
    return found


def _names(scales: Scales) -> list[str]:
    return [scale if isinstance(scale, str) else scale.name for scale in scales]


def _shell(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    flags = [
        word
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None and each is not False
        for word in ([f"--{name}"] if each is True else [f"--{name}", str(each)])
    ]
    looks_like_option = any(argument.startswith("-") for argument in arguments)
    words = [*flags, "--", *arguments] if looks_like_option else [*arguments, *flags]
    return " ".join(["senselens", command, *map(_quoted, words)])


def _quoted(word: str) -> str:
    """An apostrophe reads better in double quotes, where nothing else in them is special."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _python(settings: Mapping[str, Any], uses: Sequence[Use], view: View) -> str:
    """Brackets cannot mark a target in a text that has brackets of its own, but offsets can."""
    listed = ", ".join(f"Use({use.text!r}, {use.start}, {use.end})" for use in uses)
    call = f"compare({listed}" if len(uses) == 2 else f"explain_all([{listed}]"
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    options = f"scales={_names(view.scales) or None}, top={view.top}, open={view.open}"
    return f"from senselens import Lens, Use\nLens({arguments}).{call}, {options})"
