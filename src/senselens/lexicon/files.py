"""Users' dictionaries: compiled once, and then taken from the cache."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from senselens import store
from senselens.errors import InputError, StoreError
from senselens.lexicon import languages, lmf, schema
from senselens.lexicon.database import Database
from senselens.lexicon.glossary import read_glossary
from senselens.lexicon.wiktionary import is_wiktionary, write_wiktionary
from senselens.paths import TableFile
from senselens.progress import notice
from senselens.tables.source import Source
from senselens.text.targets import fold

MAX_FILE_BYTES = 500_000_000
"""For glossaries and wordnets, which are read whole."""
MAX_WIKTIONARY_BYTES = 50_000_000_000

_LMF_SUFFIXES = {".xml", ".lmf", ".tar", ".tgz"}
_WN_LEXICON = re.compile(r"[\w-]{2,}:[\w.+-]+")


def kind_of(name: str) -> str:
    """`lmf`, `wiktionary`, `glossary`, or `wn` for a lexicon in wn's store (`oewn:2024`)."""
    path = Path(name).expanduser()
    try:
        is_file = path.is_file()
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    if not is_file and _WN_LEXICON.fullmatch(name):
        return "wn"
    if not is_file:
        raise InputError(
            f"There is no file {path}; give a glossary, a WN-LMF or Wiktextract file, "
            "wordnet, supplement, or a lexicon that wn has installed, such as oewn:2024."
        )
    if _LMF_SUFFIXES.intersection(suffix.lower() for suffix in path.suffixes[-2:]):
        return "lmf"
    return "wiktionary" if is_wiktionary(Source(path)) else "glossary"


def open_file(name: str, language: str | None) -> Database:
    """A user's dictionary. The notes from compiling it are repeated on every use."""
    kind, path = kind_of(name), Path(name).expanduser()
    if kind == "wn":
        lexicon = lmf.installed_lexicon(name)
        origin = [lexicon.specifier(), lexicon.modified()]
        return _cached(path, origin, language, lambda: lmf.read_installed(lexicon, language))
    limit = MAX_WIKTIONARY_BYTES if kind == "wiktionary" else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"{path} has over {limit // 10**6:,} MB; give a part of it.")
    if kind == "wiktionary":
        return _open_wiktionary(path, language)
    file = TableFile.of(name)
    given: Any = path if kind == "lmf" else file
    read = lmf.read_lmf if kind == "lmf" else read_glossary
    if kind == "glossary":
        languages.check_language(language or languages.ENGLISH)
    origin = [kind, Source(path).checksum(), file.encoding, file.sheet]
    return _cached(path, origin, language, lambda: read(given, language))


def _cached(
    path: Path, origin: object, language: str | None, read: Callable[[], schema.Loaded]
) -> Database:
    def build() -> store.Stored:
        loaded = read()
        # The identity follows the entries, so saving them in another form invalidates nothing.
        identity = f"file-{store.digest(vars(loaded.as_written))[:16]}"
        with closing(sqlite3.connect(":memory:")) as database:
            schema.write(database, loaded.contents, identity, fold)
            image = np.frombuffer(database.serialize(), np.uint8)
        return store.Stored({"sqlite": image}, {"notes": loaded.notes})

    source = {"origin": origin, "language": language, "schema": schema.VERSION}
    stored = store.cached("dictionary", source, build)
    for note in stored.info["notes"]:
        notice(f"{path} {note}")
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.deserialize(stored.arrays["sqlite"].data)
    return Database(connection, path.name)


def _open_wiktionary(path: Path, language: str | None) -> Database:
    """It is too large to hold in memory or to hash on every run, so it has a cache file of its own.

    The file is known by its path, size and time of change.
    """
    status = path.stat()
    origin = [str(path.resolve()), status.st_size, status.st_mtime_ns, language, schema.VERSION]
    compiled = store.cache_dir() / f"wiktionary-{store.digest(origin)}.sqlite"
    with store.locked(compiled):
        database = None
        with suppress(StoreError, sqlite3.Error):  # a missing or damaged file is built anew
            database = Database.open(compiled, path.name) if compiled.exists() else None
        if database is None:
            _compile_wiktionary(path, language, compiled)
            database = Database.open(compiled, path.name)
    for (note,) in database.rows("SELECT note FROM notes"):
        notice(f"{path} {note}")
    return database


def _compile_wiktionary(path: Path, language: str | None, compiled: Path) -> None:
    try:
        with store.atomic(compiled) as draft, closing(sqlite3.connect(draft)) as database:
            write_wiktionary(database, Source(path), language)
    except sqlite3.OperationalError as error:
        raise StoreError(f"Cannot write {compiled} ({error}); check the disk.") from error
