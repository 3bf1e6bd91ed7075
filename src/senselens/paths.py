"""A path that carries the options for reading it."""

import os
from typing import Self

from senselens.errors import InputError


class TableFile(str):
    """The path of a table or a folder of tables. Being a string, it serves wherever a path does.

    `sheet` is a workbook's sheet, by its name or its number from 1. A file that is not a command's
    main table, such as its terms, takes the options only where they apply: it may be Unicode
    whatever the `encoding`, and need not have the `sheet`.
    """

    encoding: str | None
    sheet: str | int | None
    is_main: bool

    def __new__(
        cls,
        path: str | os.PathLike[str],
        encoding: str | None = None,
        sheet: str | int | None = None,
        *,
        is_main: bool = True,
    ) -> Self:
        file = super().__new__(cls, os.fspath(path))
        file.encoding, file.sheet, file.is_main = encoding, sheet, is_main
        return file

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "TableFile":
        return path if isinstance(path, TableFile) else cls(path)

    def at(self, path: os.PathLike[str]) -> "TableFile":
        """Another file, with the same options."""
        return TableFile(path, self.encoding, self.sheet, is_main=self.is_main)


def check_encoding(name: str) -> None:
    try:
        b" ".decode(name, "replace")
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding {name!r}; name one such as utf-8, cp1251 or cp932."
        ) from None
