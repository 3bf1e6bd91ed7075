"""Write docs/api.md from the docstrings: `python -m checks.api_reference`."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
INTRODUCTION = """# Python API

This page is made from the docstrings by `make docs`; the [glossary](glossary.md) has the terms.
A study such as `lens.contrast(...)` can also be called as `studies.contrast(lens, ...)`.
"""
SECTIONS = {
    "The lens": ("senselens", ["Lens"]),
    "The arguments of `Lens`": ("senselens.settings", ["Settings"]),
    "Inputs, errors and charts": (
        "senselens",
        ["Use", "Finding", "Scale", "SenselensError", "chart", "uses_chart", "save_report"],
    ),
    "Results of `explain` and `compare`": (
        "senselens.results",
        ["Explanation", "Comparison", "LayerScores"],
    ),
    "Results of studies": ("senselens.studies.results", None),
    "`senselens.studies`": ("senselens.studies", ["sweep"]),
    "`senselens.downstream`": ("senselens.downstream", None),
    "`senselens.stats`": ("senselens.stats", None),
}
_FIELD_DOC = re.compile(r'^    (\w+): [^\n]+\n    """(.*?)"""', re.MULTILINE | re.DOTALL)


def render() -> str:
    parts = [INTRODUCTION]
    for title, (home, names) in SECTIONS.items():
        module = import_module(home)
        own = (name for name, value in vars(module).items() if _is_from(value, home))
        parts.append(f"## {title}\n")
        for name in names or getattr(module, "__all__", None) or own:
            if callable(value := getattr(module, name)):
                parts += _entry(name, value)
    return "\n".join(parts)


def _entry(name: str, value: Any) -> Iterator[str]:
    is_record = dataclasses.is_dataclass(value)
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    yield f"### `{name}`\n"
    if not (is_record or is_error):
        yield f"`{name}{_parameters(value, skip='.' in name)}`\n"
    yield _prose(value) + "\n"
    if is_record:
        said = dict(_FIELD_DOC.findall(inspect.getsource(value)))
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        yield "".join(f"- `{f}` {' '.join(said.get(f, '').split())}".rstrip() + "\n" for f in shown)
    elif inspect.isclass(value):
        for member in (member for member in dir(value) if not member.startswith("_")):
            found = getattr(value, member)
            if isinstance(found, property | cached_property) and found.__doc__:
                yield f"### `{name}.{member}`\n\n{_prose(found)}\n"
            elif inspect.isfunction(found) and _is_from(found, "senselens") and found.__doc__:
                yield from _entry(f"{name}.{member}", found)


def _parameters(value: Any, *, skip: bool) -> str:
    """The signature without annotations, and with `skip` without the instance."""
    given = list(inspect.signature(value).parameters.values())[skip:]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in given]))


def _prose(value: Any) -> str:
    text = inspect.getdoc(value) or ""
    return text.partition("\n\n>>>")[0]


def _is_from(value: Any, package: str) -> bool:
    return getattr(value, "__module__", "").startswith(package)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
