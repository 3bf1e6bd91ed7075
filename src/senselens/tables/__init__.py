"""The one reader and the one writer of tables."""

from senselens.tables.cells import as_text, plain
from senselens.tables.frames import is_frame, like, with_added
from senselens.tables.read import TableLike, open_table, read_table
from senselens.tables.record import read_record, record_path
from senselens.tables.table import Rows, Table, find_column, free_name, our_column
from senselens.tables.write import check_not_input, check_output, write_table

__all__ = [
    "Rows",
    "Table",
    "TableLike",
    "as_text",
    "check_not_input",
    "check_output",
    "find_column",
    "free_name",
    "is_frame",
    "like",
    "open_table",
    "our_column",
    "plain",
    "read_record",
    "read_table",
    "record_path",
    "with_added",
    "write_table",
]
