"""No command may write over a file that it reads. Every command passes through here first."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from senselens.errors import InputError
from senselens.settings import Settings

STDOUT = Path("-")
_OUTPUTS = ("output", "plot", "report", "evidence", "save")


def check_files(arguments: Mapping[str, Any], details: Collection[str] = ()) -> None:
    """Any argument that names a file is an input, unless it is one of the options for output.

    `details` names the side tables that the command writes beside `--output`.
    """
    outputs = [Path(arguments[name]) for name in _OUTPUTS if arguments.get(name)]
    outputs += side_files(arguments.get("output"), details).values()
    if not (outputs := [path.expanduser() for path in outputs if path != STDOUT]):
        return
    places = [os.path.realpath(path) for path in outputs]
    for path, place in zip(outputs, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"Two outputs would both be {path}; give each its own file.")
    from senselens.tables import check_not_input

    inputs = (value for name, value in arguments.items() if name not in _OUTPUTS)
    check_not_input([path for value in inputs for path in _paths(value)], outputs)


def side_files(table: Path | None, names: Collection[str]) -> dict[str, Path]:
    """`out.csv` has its examples in `out.examples.csv`."""
    if table is None or table == STDOUT:
        return {}
    ending = "".join(table.suffixes[-2:]) if table.suffix.lower() == ".gz" else table.suffix
    stem = table.name.removesuffix(ending)
    return {name: table.parent / f"{stem}.{name}{ending}" for name in names}


def _paths(value: object) -> Iterator[object]:
    if isinstance(value, Settings):
        yield from value.inputs
    elif isinstance(value, list | tuple):
        yield from (path for item in value for path in _paths(item))
    elif isinstance(value, str):
        yield from filter(None, (value, value.partition("=")[2]))  # as in --slot who=people.txt
    else:
        yield value
