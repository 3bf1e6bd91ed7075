"""A path that carries the options for reading it."""

import os
from dataclasses import dataclass

from senselens.errors import InputError


@dataclass(frozen=True)
class TableFile:
    """The path of a table or a folder of tables. It serves wherever a path does."""

    path: str
    encoding: str | None = None
    sheet: str | None = None
    """The sheet of a workbook, by its name or its number from 1."""
    is_main: bool = True
    """A command's other files, such as its terms, take the options only where they apply: they may
    be Unicode whatever the `encoding`, and need not have the `sheet`."""

    def __post_init__(self) -> None:
        try:
            b" ".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}; name one such as utf-8, cp1251 or cp932."
            ) from None

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "TableFile":
        return path if isinstance(path, TableFile) else cls(os.fspath(path))
