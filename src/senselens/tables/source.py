"""The bytes of a file, of standard input, or of either one gzipped."""

import codecs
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
from senselens.paths import TableFile
from senselens.progress import notice
from senselens.settings import FilePath

STDIN = "-"
_SAMPLE_BYTES = 1 << 20
_WESTERN = "cp1252"
_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _WESTERN)
"""Code pages cannot be told from each other reliably, so any other needs the option `encoding`."""


class Source:
    """Something to read from the start as often as needed. A pipe is copied to disk first."""

    def __init__(self, file: FilePath) -> None:
        self.options = TableFile.of(file)
        self.path = path = Path(file).expanduser()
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
        if codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"  # It reads files with and without a byte order mark.
        with self.binary() as file:
            yield io.TextIOWrapper(file, encoding, newline="")

    def head(self, size: int) -> bytes:
        with self.binary() as file:
            return file.read(size)

    @cached_property
    def encoding(self) -> str:
        given = self.options.encoding
        if given and self.options.is_main:
            return given
        found = chardet.detect(
            self._sample(), max_bytes=_SAMPLE_BYTES, include_encodings=_DETECTED, compat_names=False
        )["encoding"]
        if found == _WESTERN and not given:
            notice(f"{self.name} is read as {found}; if letters look wrong, name its `encoding`.")
        return given if given and found == _WESTERN else found or "utf-8"

    def checksum(self) -> str:
        with self._reading(), self._open() as file:
            return checksum(file)

    def _sample(self) -> bytes:
        """The first block that is not plain ASCII, since only that can show the encoding."""
        with self.binary() as file:
            blocks = iter(lambda: file.read(_SAMPLE_BYTES - 1024) + file.readline(1024), b"")
            return next((block for block in blocks if not block.isascii() or 0 in block), b"")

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
            near = error.object[max(0, error.start - 20) : error.start + 20]
            raise InputError(
                f"{self.name} is not {self.encoding} throughout (see "
                f"{near.decode(self.encoding, 'replace')!r}); name its `encoding`, or save it as "
                "UTF-8."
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
