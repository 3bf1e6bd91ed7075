"""Users' dictionaries: compiled once, and then taken from the cache."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from senselens import store
from senselens.errors import InputError
from senselens.lexicon import languages, schema
from senselens.lexicon.database import Database
from senselens.lexicon.glossary import read_glossary
from senselens.lexicon.lmf import read_lmf
from senselens.progress import notice
from senselens.tables.source import Source
from senselens.text.targets import fold

MAX_FILE_BYTES = 500_000_000
_LMF_SUFFIXES = {".xml", ".lmf", ".tar", ".tgz"}


def open_file(path: Path, language: str | None) -> Database:
    """A WN-LMF file or a glossary. What compiling it had to say is said again on every use."""
    checksum = _checksum(path)
    is_lmf = is_wordnet(path)
    source = {"file": checksum, "lmf": is_lmf, "language": language, "schema": schema.VERSION}

    def build() -> store.Stored:
        if is_lmf:
            return _compile(*read_lmf(path, language))
        languages.check_language(language or languages.ENGLISH)
        return _compile(*read_glossary(path, language or languages.ENGLISH))

    stored = store.cached("dictionary", source, build)
    for note in stored.info["notes"]:
        notice(f"{path} {note}")
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.deserialize(stored.arrays["sqlite"].data)
    return Database(connection, path.name)


def is_wordnet(path: Path) -> bool:
    return not _LMF_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def _checksum(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"There is no file {path}; give a WN-LMF file or a glossary table.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} has over {MAX_FILE_BYTES // 10**6} MB; give a part of it.")
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    return Source(path).checksum()


def _compile(contents: schema.Contents, notes: list[str]) -> store.Stored:
    # The identity follows the entries, so saving them in another form invalidates nothing.
    identity = f"file-{store.digest(vars(contents))[:16]}"
    with closing(sqlite3.connect(":memory:")) as database:
        schema.write(database, contents, identity, fold)
        image = np.frombuffer(database.serialize(), np.uint8)
    return store.Stored({"sqlite": image}, {"notes": notes})
