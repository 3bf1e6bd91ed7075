"""Write a table whole or not at all, with the record of its run beside it."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from senselens.errors import InputError, StoreError
from senselens.settings import FilePath
from senselens.store import atomic
from senselens.tables.cells import as_text
from senselens.tables.folder import table_files
from senselens.tables.frames import is_frame, to_polars
from senselens.tables.jsonl import write_jsonl
from senselens.tables.parquet import write_parquet
from senselens.tables.record import Apostrophes, read_record, record_path, write_record
from senselens.tables.source import checksum, table_suffix
from senselens.tables.table import Table
from senselens.tables.xlsx import check_fits, write_xlsx

STDOUT = "-"
_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson")
_BINARY_FORMATS = (".parquet", ".xlsx")


def check_output(path: FilePath | None, table: Table | None = None) -> None:
    """Refuse an output that cannot be written, before the work that would fill it.

    `table` holds rows that will go into it.
    """
    if path is None or os.fspath(path) == STDOUT:
        return
    path = Path(path).expanduser()
    if table_suffix(path) not in _TEXT_FORMATS and path.suffix.lower() not in _BINARY_FORMATS:
        raise InputError(
            f"Cannot tell the format of {path}; end it in .csv, .tsv, .xlsx, .jsonl or .parquet."
        )
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}; create it, or write elsewhere.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if table and table_suffix(path) == ".xlsx":
        check_fits(table)


def check_not_input(inputs: Iterable[object], outputs: Iterable[FilePath | None]) -> None:
    """Refuse an output, or the record beside it, that would replace something that is read.

    Inputs that are no paths are passed over. A folder stands for its tables, but not for the
    earlier results among them.
    """
    paths = [Path(path).expanduser() for path in outputs if path and os.fspath(path) != STDOUT]
    existing = [each for path in paths for each in (path, record_path(path)) if each.is_file()]
    for given in inputs if existing else ():
        if isinstance(given, str | os.PathLike) and os.path.exists(os.path.expanduser(given)):  # noqa: PTH110, PTH111
            for path in existing:
                if _holds(Path(given).expanduser().resolve(), path.resolve()):
                    raise InputError(f"{path} is the input too; name another file to write.")


def _holds(given: Path, written: Path) -> bool:
    if given.is_dir():
        return any(map(written.samefile, table_files(given))) and not read_record(written)
    return written.samefile(given)


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame] | Any,
    path: FilePath | None,
    *,
    record: Mapping[str, Any] | None = None,
) -> None:
    """Write a frame, or one or more frames with the same columns, in the format of `path`.

    `record` says how the table was made, in JSON values, and goes to `<path>.json`. Without a
    path, or with `-`, CSV goes to standard output.
    """
    check_output(path)
    frames: Iterator[Any] = iter([to_polars(table)] if is_frame(table) else table)
    if path is None or os.fspath(path) == STDOUT:
        _print(frames)
        return
    path = Path(path).expanduser()
    with atomic(path) as draft:
        output = _write(frames, draft)
        # A table that holds apostrophes of ours needs its record to be read back.
        if record is not None or any(output.get("apostrophes", {}).values()):
            with draft.open("rb") as file:
                output["checksum"] = checksum(file)
            write_record(path, {**(record or {}), "output": output})


def _print(frames: Iterator[pl.DataFrame]) -> None:
    try:
        sys.stdout.flush()
        _write_delimited(frames, sys.stdout.buffer, ",")
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` has
    except OSError as error:
        raise StoreError(f"Cannot write the table ({error.strerror}); check the disk.") from error


def _write(frames: Iterator[pl.DataFrame], path: Path) -> dict[str, Any]:
    """Write the frames, and return what the record must say about the file."""
    suffix = table_suffix(path)
    if suffix == ".parquet":
        write_parquet(frames, path)
        return {}
    if suffix == ".xlsx":
        write_xlsx(frames, path)
        return {}
    with path.open("wb") as raw, _zipped(raw) if path.suffix.lower() == ".gz" else raw as file:
        if suffix in (".csv", ".tsv"):
            apostrophes = _write_delimited(frames, file, "," if suffix == ".csv" else "\t")
            return {"apostrophes": apostrophes.as_json()}
        for frame in frames:
            write_jsonl(frame, file)
    return {}


def _zipped(file: IO[bytes]) -> IO[bytes]:
    """Without a name or a time in its header, the same table gives the same bytes."""
    return cast(IO[bytes], gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))


def _write_delimited(
    frames: Iterator[pl.DataFrame], file: IO[bytes], separator: str
) -> Apostrophes:
    apostrophes = Apostrophes()
    for count, frame in enumerate(frames):
        if not count:
            names = apostrophes.guard_header(frame.columns)
            header = pl.DataFrame([[name or None] for name in names], orient="col")
            file.write(header.write_csv(include_header=False, separator=separator).encode())
        cells = {
            str(at): series if series.dtype.is_numeric() else as_text(series)
            for at, series in enumerate(frame)
        }
        guarded = apostrophes.guard(pl.DataFrame(cells))
        file.write(guarded.write_csv(include_header=False, separator=separator).encode())
    return apostrophes
