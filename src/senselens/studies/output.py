"""Write a study's main table, with its details in files beside it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from senselens.settings import FilePath
from senselens.tables import TableLike, check_not_input, check_output, write_table
from senselens.tables.write import STDOUT


def beside(path: FilePath, name: str) -> Path:
    """`out.csv` has its examples in `out.examples.csv`."""
    path = Path(path)
    ending = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    return path.with_name(f"{path.name.removesuffix(ending)}.{name}{ending}")


def check_outputs(source: TableLike, path: FilePath | None, details: Sequence[str]) -> None:
    """Refuse what cannot be written, or would overwrite the input, before the work."""
    if _is_file(path):
        for each in (path, *(beside(path, name) for name in details)):
            check_output(each)
            check_not_input(source, each)


def write_study(
    path: FilePath | None, table: Any, details: Mapping[str, Any], record: Mapping[str, Any]
) -> None:
    """The main table comes last, so that where it stands, the rest is whole too."""
    if _is_file(path):
        for name, frame in details.items():
            write_table(frame, beside(path, name))
        record = {**record, "details": [beside(path, name).name for name in details]}
    write_table(table, path, record=record)


def _is_file(path: FilePath | None) -> TypeGuard[FilePath]:
    return path is not None and os.fspath(path) != STDOUT
