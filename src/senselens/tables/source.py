"""The bytes of a file, of standard input, or of either one gzipped."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import chardet
import xxhash

from senselens.errors import InputError, first_line
from senselens.progress import notice

STDIN = "-"
_DETECTED_BYTES = 1 << 25
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "cp949", "gb18030", "big5", "mac-roman"),
)
"""What spreadsheets and editors save. Among all that it knows, chardet errs on short files."""
_SURE = 0.1
"""The confidence under which chardet's choice among code pages is little better than chance."""


class Source:
    """Something to read from the start as often as needed. A pipe is copied to disk first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = "Standard input" if str(path) == STDIN else str(path)
        self._copy: IO[bytes] | None = None
        with self._reading():
            if str(path) == STDIN:
                self._keep(sys.stdin.buffer)
            elif not path.is_file():
                with path.open("rb") as pipe:
                    self._keep(pipe)

    @property
    def suffix(self) -> str:
        return table_suffix(self.path)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self._reading(), self._open() as file:
            zipped = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The decoded lines, each with its own line end."""
        encoding = self.encoding
        with self.binary() as file:
            yield io.TextIOWrapper(file, encoding, newline="")

    def head(self, size: int) -> bytes:
        with self.binary() as file:
            return file.read(size)

    @cached_property
    def encoding(self) -> str:
        head = self.head(_DETECTED_BYTES)
        found = chardet.detect(
            head, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS, compat_names=False
        )
        encoding = found["encoding"]
        if encoding is None or encoding == "ascii":  # the rest of the file may not be
            return "utf-8"
        if not encoding.startswith("utf"):
            self._check_code_page(head, encoding, found["confidence"])
        return encoding

    def checksum(self) -> str:
        with self._reading(), self._open() as file:
            return checksum(file)

    def _check_code_page(self, head: bytes, encoding: str, confidence: float) -> None:
        """Nearly any bytes pass for some code page, so refuse a guess that is in doubt."""
        as_utf8 = head.decode(errors="replace")
        broken = as_utf8.count("\ufffd")
        if 0 < 2 * broken <= len(as_utf8) - len(as_utf8.encode("ascii", "ignore")):
            raise self._mixed(as_utf8, as_utf8.index("\ufffd"))
        is_western = head.decode(encoding, "replace") == head.decode("cp1252", "replace")
        if confidence < _SURE and not is_western:
            raise InputError(
                f"The encoding of {self.name} cannot be told (it may be {encoding}); "
                "save it as UTF-8."
            )
        notice(f"{self.name} is read as {encoding}; if letters look wrong, save it as UTF-8.")

    def _mixed(self, text: str, at: int) -> InputError:
        near = text[max(0, at - 20) : at + 20]
        return InputError(
            f"{self.name} is not text in one encoding (see {near!r}); save it as a UTF-8 table."
        )

    def _open(self) -> IO[bytes]:
        if self._copy is None:
            return self.path.open("rb")
        os.lseek(self._copy.fileno(), 0, os.SEEK_SET)
        return os.fdopen(os.dup(self._copy.fileno()), "rb")

    def _keep(self, stream: IO[bytes]) -> None:
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        shutil.copyfileobj(stream, self._copy)
        self._copy.flush()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise InputError(f"There is no file {self.name}; check the path.") from error
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "replace")
            raise self._mixed(before + "\ufffd", len(before)) from error
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or first_line(error)
            raise InputError(f"Cannot read {self.name} ({cause}); check the file.") from error


def table_suffix(path: Path) -> str:
    """The ending that names the format: `.csv` for `Uses.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def checksum(file: IO[bytes]) -> str:
    state = xxhash.xxh3_128()
    while block := file.read(1 << 20):
        state.update(block)
    return state.hexdigest()
