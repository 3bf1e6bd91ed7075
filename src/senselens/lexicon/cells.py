"""Cells of the tables in which people list words: glossaries, scales, ratings and answers."""

import re
from ast import literal_eval
from contextlib import suppress

from senselens.tables import Rows
from senselens.tables.cells import MISSING

_LIST_OF_TEXTS = re.compile(r"""(?s)(?:\[|c\()\s*(['"].*['"])?\s*,?\s*[\])]""")
_QUOTED = re.compile(r"""(?s)(['"])(.*?)(?<!\\)\1(?:\s*,?\s*(?=['"])|$)""")


def optional_cells(rows: Rows, *names: str) -> list[str]:
    """A column that may be absent. What R, pandas and Excel write for a gap is empty."""
    return ["" if cell in MISSING else as_lines(cell) for cell in rows.cells(rows.find(*names))]


def as_lines(cell: str) -> str:
    """A list of texts, as JSON, Python, NumPy or R writes it in a cell, becomes a text a line."""
    if not (listed := _LIST_OF_TEXTS.fullmatch(cell)):
        return cell
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if "' '" not in cell and "'\n '" not in cell:  # Python would join NumPy's into one.
            return "\n".join(literal_eval(cell))
    return "\n".join(text for _, text in _QUOTED.findall(listed[1] or ""))
