"""The commands that give what the page shows."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

from senselens.errors import TargetError
from senselens.lens import Lens
from senselens.settings import Settings
from senselens.text.targets import find_uses
from senselens.text.uses import Use
from senselens.web.bodies import Options, Order, Scales, View, Words
from senselens.web.notices import gathered

_IS_WINDOWS = os.name == "nt"
_BARE = re.compile(r"[A-Za-z0-9_][\w./:-]*|--?[a-z-]*|/[\w./-]+", re.ASCII)
# What is special between double quotes in sh, cmd or PowerShell, which also takes curly quotes.
_SPECIAL = re.compile('["$`\\\\!%\u201c-\u201e\\x00-\\x1f]')
_FORMULA_SIGNS = ("=", "+", "-", "@")


def for_view(lens: Lens, uses: Sequence[Use], view: View) -> str:
    settings = _settings(lens, view.scales) | ({} if view.layer is None else {"layers": view.layer})
    options = {
        "scale": _names(view.scales),
        "reading": None if view.reading == "word" else view.reading,
        "top": None if view.top == Options().top else view.top,
        "open": view.open,
    }
    name = "compare" if len(uses) == 2 else "explain"
    marked, plain = [use.marked for use in uses], [use.text for use in uses]
    for texts, word in ((marked, None), (plain, uses[0].target)):
        if _finds(lens, texts, word, uses):
            return _shell(name, texts, settings | {"word": word} | options)
    return _python(settings, uses, view)


def for_search(lens: Lens, query: str, by_meaning: bool) -> str:
    return _shell("scales search", [query], _settings(lens, ()) | {"meaning": by_meaning})


def for_check(lens: Lens, scales: Scales) -> str:
    return _shell("scales check", _names(scales), _settings(lens, scales))


def for_order(
    lens: Lens, file: str, sheet: str | None, order: Order, study: str | None, formula: str | None
) -> str:
    """`study` is the command that followed `score` or took its place, if any did."""
    reads = _settings(lens, order.scales) | {
        "sheet": sheet,
        "scale": _names(order.scales),
        "text-column": order.text_column,
        "terms": ",".join(order.terms) or None,
    }
    design = {"on": formula} if formula else {"by": order.by}
    reference = f"{order.by}={order.reference}" if formula and order.reference else order.reference
    design |= {"reference": reference, "unit": order.unit}
    outputs = {"plot": f"{study}.svg", "output": f"{study}.csv"}
    if study == "senses":
        edits = {"inventory": "inventory.csv" if order.inventory else None}
        return _shell(study, [file], reads | design | edits | outputs)
    reads |= {"whole-text": order.whole_text, "reading": order.reading}
    if study is None:
        chart = {"by": order.by, "plot": "uses.svg", "output": "scores.csv"}
        return _shell("score", [file], reads | chart)
    score = _shell("score", [file], reads | {"output": "scores.csv"})
    return f"{score}\n{_shell(study, ['scores.csv'], design | outputs)}"


def _finds(lens: Lens, texts: Sequence[str], word: str | None, uses: Sequence[Use]) -> bool:
    """Whether these arguments reach a command unchanged, and lead it to just these uses."""
    if any("\0" in text or (_IS_WINDOWS and _SPECIAL.search(text)) for text in texts):
        return False
    with suppress(TargetError), gathered():
        return find_uses(texts, lens.dictionary.forms, word=word) == list(uses)
    return False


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
    if made := [scale for scale in scales if isinstance(scale, Words)]:
        found["scales"] = _scales_file(made)
    return found


def _scales_file(made: Sequence[Words]) -> str:
    """The page's download. In a CSV file, a cell that looks like a formula gains an apostrophe."""
    cells = (
        cell
        for scale in made
        for cell in (scale.name, *scale.low, *scale.high, *dict(scale.examples).values())
    )
    return "scales.xlsx" if any(cell.startswith(_FORMULA_SIGNS) for cell in cells) else "scales.csv"


def _names(scales: Scales) -> list[str]:
    return [scale if isinstance(scale, str) else scale.name for scale in scales]


def _shell(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    flags = [
        word
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None and each is not False
        for flag in [f"--{name.replace('_', '-')}"]
        for word in ([flag] if each is True else [flag, str(each)])
    ]
    looks_like_option = any(argument.startswith("-") for argument in arguments)
    words = [*flags, "--", *arguments] if looks_like_option else [*arguments, *flags]
    return " ".join(["senselens", command, *map(_quoted, words)])


def _quoted(word: str) -> str:
    """Double quotes work in every shell. Where they cannot, the server's own shell is meant."""
    if _BARE.fullmatch(word):
        return word
    if not _SPECIAL.search(word):
        return f'"{word}"'
    return subprocess.list2cmdline([word]) if _IS_WINDOWS else shlex.quote(word)


def _python(settings: Mapping[str, Any], uses: Sequence[Use], view: View) -> str:
    """Only offsets can mark some targets, as in a text with brackets of its own."""
    listed = ", ".join(f"Use({_literal(use.text)}, {use.start}, {use.end})" for use in uses)
    options = {"scales": _names(view.scales) or None, "reading": view.reading}
    own, theirs = (
        ", ".join(f"{name}={_literal(value)}" for name, value in each.items())
        for each in (settings, options | {"top": view.top, "open": view.open})
    )
    results = (
        f"[lens.compare({listed}, {theirs})]"
        if len(uses) == 2
        else f"lens.explain_all([{listed}], {theirs})"
    )
    imports = "from senselens import Lens, Use; from senselens.views.terminal import show"
    return f'python -c "{imports}; lens = Lens({own}); list(map(show, {results}))"'


def _literal(value: object) -> str:
    """Python for a value, with nothing in it that a shell would change between double quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, str):
        return repr(value)
    signs = (f"\\u{ord(x):04x}" if x == "'" or _SPECIAL.match(x) else x for x in value)
    return f"'{''.join(signs)}'"
