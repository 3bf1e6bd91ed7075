"""Concordances, in which each row has a keyword between its left and right context."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from senselens.tables.cells import as_text
from senselens.tables.table import Rows, Table, find_column, free_name

# The headers of quanteda, AntConc, Sketch Engine, CQPweb, LancsBox and Voyant.
_PARTS = (
    ("pre", "left", "left context", "context before", "context left"),
    ("keyword", "hit", "kwic", "node", "query item", "match", "term", "word"),
    ("post", "right", "right context", "context after", "context right"),
)
ANTCONC_HEADER = ("File", "Left Context", "Hit", "Right Context")
_STRUCTURE = r"\s*(?:</?(?:s|p|doc|g|coll)/?>\s*)+"
_FILE_NAME = re.compile(r"[^\t]*\.(txt|pdf|docx|html?|xml)", re.IGNORECASE)


def kwic_columns(columns: Iterable[str]) -> list[str]:
    """The columns of the left context, the keyword and the right context, if all are there."""
    columns = list(columns)
    found = [find_column(columns, *names) for names in _PARTS]
    return [name for name in found if name] if all(found) else []


def lacks_antconc_header(head: Sequence[Sequence[str]]) -> bool:
    """Whether these are AntConc's rows, which it may save without their header."""
    rows = [cells for cells in head if cells]
    return bool(rows) and all(len(cells) == 4 and _FILE_NAME.fullmatch(cells[0]) for cells in rows)


def with_joined_text(table: Table) -> Table:
    """A concordance with its parts joined as `text`, and the keyword at `start` and `end`."""
    if not (parts := kwic_columns(table.schema)):
        return table
    prefix = max(free_name(name, table.schema).removesuffix(name) for name in ("start", "end"))
    added = {"text": pl.String(), prefix + "start": pl.Int64(), prefix + "end": pl.Int64()}

    def batches() -> Iterator[Rows]:
        for rows in table.batches():
            cells = pl.DataFrame({part: as_text(rows.frame[part]) for part in parts})
            yield replace(rows, frame=rows.frame.hstack(_joined(cells, list(added))))

    return replace(table, schema=pl.Schema({**table.schema, **added}), batches=batches)


def _joined(cells: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    left, keyword, right = (
        pl.nth(at).fill_null("").str.replace_all(_STRUCTURE, " ").str.strip_chars()
        for at in range(3)
    )
    left = left.str.replace(r"([^(\[\u201c])$", "$1 ")
    right = right.str.replace(r"^([^.,;:!?)\]\u201d])", " $1")
    right = right.str.replace(r"^ (['\u2019]s\b)", "$1")
    start = left.str.len_chars().cast(pl.Int64)
    columns = (left + keyword + right, start, start + keyword.str.len_chars())
    return cells.select(**dict(zip(names, columns, strict=True)))
