"""Queries on a compiled dictionary, safe from any thread."""

import sqlite3
import threading
import weakref
from pathlib import Path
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
    """The spelling under which a word or phrase is indexed."""
    return schema.spaced(fold(word))


class Database:
    """One connection to a file with the tables of `schema`."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self._lock = threading.Lock()
        weakref.finalize(self, connection.close)

    @classmethod
    def open(cls, path: Path) -> "Database":
        uri = f"{path.resolve().as_uri()}?immutable=1"  # files are replaced, never changed
        return cls(sqlite3.connect(uri, uri=True, check_same_thread=False), str(path))

    @classmethod
    def empty(cls, language: str) -> "Database":
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        schema.write(connection, schema.Contents(language), f"empty-{language}", fold)
        return cls(connection, "The empty dictionary")

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except UnicodeEncodeError:  # no dictionary holds a word that is not valid Unicode
            return []
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self._name} is damaged; install senselens again.") from error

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
            )
            for key, lemma, pos, number, concept, definition, examples, count in self.rows(
                _SENSES + clauses, *values
            )
        )

    def parts_of_speech(self, word: str) -> set[str]:
        return {pos for (pos,) in self.rows("SELECT pos FROM senses WHERE spelling = ?", word)}

    def irregular(self, form: str) -> list[tuple[str, str]]:
        """The (lemma, part of speech) pairs that the dictionary lists for a form."""
        return self.rows("SELECT lemma, pos FROM inflections WHERE form = ?", form)
