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
_BLOCK = 1 << 16
_COMMON = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_REGIONAL = ("cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5")
_EVIDENCE = 12
"""With fewer different bytes outside ASCII, Western text is often taken for a regional encoding."""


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
        # Only bytes outside ASCII tell encodings apart, and the first may come late.
        with self.binary() as file:
            blocks = iter(lambda: file.read(_BLOCK), b"")
            sample = next((block for block in blocks if not block.isascii()), None)
            sample = sample and sample + file.read(_BLOCK)
        evidence = sum(byte > 127 for byte in set(sample or b""))
        found = chardet.detect(
            sample or self.head(_BLOCK),
            include_encodings=_COMMON + (_REGIONAL if evidence >= _EVIDENCE else ()),
            no_match_encoding="utf-8",
        )
        encoding = found["encoding"] or "utf-8"
        if sample and not encoding.lower().startswith("utf"):
            notice(f"{self.name} is read as {encoding}; if letters look wrong, save it as UTF-8.")
        return encoding

    def checksum(self) -> str:
        with self._reading(), self._open() as file:
            return checksum(file)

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
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not text in one encoding; save it as a UTF-8 table."
            ) from error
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
