"""Queries on one compiled dictionary, safe from any thread."""

import sqlite3
import threading
import weakref
from pathlib import Path, PurePath
from typing import Any

from senselens.errors import StoreError
from senselens.lexicon import schema
from senselens.lexicon.senses import Sense, sense_name
from senselens.text.targets import fold

MEMO_SIZE = 1 << 16
"""How many answers each memoised look-up keeps."""

_SENSES = """SELECT key, coalesce(lemma, spelling), pos, number, s.concept, definition,
examples, count FROM senses s JOIN concepts c ON c.id = s.concept """


def spelling(word: str) -> str:
    """A word or phrase as look-ups compare it: folded, with spaces in place of hyphens."""
    return schema.spaced(fold(word))


class Database:
    """One connection to a file with the tables of `schema`."""

    identity: str
    language: str
    size: int

    def __init__(self, connection: sqlite3.Connection, source: str) -> None:
        self._connection, self.source = connection, source
        self._lock = threading.Lock()
        weakref.finalize(self, connection.close)
        ((self.identity, self.language, self.size),) = self.rows("SELECT * FROM about")

    @classmethod
    def open(cls, path: Path, source: str) -> "Database":
        uri = read_only_uri(path.resolve())
        return cls(sqlite3.connect(uri, uri=True, check_same_thread=False), source)

    @classmethod
    def empty(cls, language: str) -> "Database":
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        schema.write(connection, schema.Contents(language), f"empty-{language}", fold)
        return cls(connection, "")

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except UnicodeEncodeError:  # no dictionary holds a word that is not valid Unicode
            return []
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"The compiled dictionary {self.source} is damaged; "
                "install senselens again, or empty its cache if the dictionary is your own."
            ) from error

    def senses(self, clauses: str, *values: object) -> tuple[Sense, ...]:
        """The senses that SQL clauses pick from the table `s`."""
        return tuple(
            Sense(
                schema.headword(lemma) + key if key.startswith("%") else key,
                sense_name(lemma, pos, number),
                lemma,
                pos,
                number,
                concept,
                definition,
                tuple(examples.split(schema.EXAMPLE_SEPARATOR)) if examples else (),
                count,
                self.source,
            )
            for key, lemma, pos, number, concept, definition, examples, count in self.rows(
                _SENSES + clauses, *values
            )
        )

    def has_antonyms(self) -> bool:
        return bool(self.rows("SELECT 1 FROM opposites LIMIT 1"))

    def parts_of_speech(self, word: str) -> set[str]:
        query = "SELECT pos FROM senses WHERE spelling = ?"
        return {pos for (pos,) in self.rows(query, schema.unaccented(word))}

    def irregular(self, form: str) -> list[tuple[str, str]]:
        """The (lemma, part of speech) pairs that the dictionary lists for a form."""
        return self.rows("SELECT lemma, pos FROM inflections WHERE form = ?", form)


def read_only_uri(path: PurePath) -> str:
    """SQLite's address for a file that is replaced but never changed, and so needs no locks."""
    location = path.as_uri().removeprefix("file:")
    # SQLite refuses a host name, so a Windows network share must be written as part of the path.
    return f"file:{'' if location.startswith('///') else '//'}{location}?immutable=1"
