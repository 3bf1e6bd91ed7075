"""The SQLite file that holds a dictionary of any origin.

The build hook runs this file on its own, so it imports only the standard library.
"""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

VERSION = 1
EXAMPLE_SEPARATOR = "\x1f"
WHOLE_CONCEPT = -1
"""Stands for a sense in a link that holds between concepts."""

_WORD_BREAK = re.compile(r"[\s_\-\u2010-\u2015]+")
_TABLES = """
CREATE TABLE about (identity, language, size);
CREATE TABLE concepts (id INTEGER PRIMARY KEY, category, definition, examples);
CREATE TABLE senses (id INTEGER PRIMARY KEY, concept, key, lemma, pos, number, count, spelling);
CREATE TABLE links (concept, sense, relation, to_concept, to_sense,
    PRIMARY KEY (concept, sense, relation, to_concept, to_sense)) WITHOUT ROWID;
CREATE TABLE inflections (form, lemma, pos, PRIMARY KEY (form, lemma, pos)) WITHOUT ROWID;
"""
_INDEXES = """
CREATE INDEX senses_by_concept ON senses (concept);
CREATE INDEX senses_by_key ON senses (key);
CREATE INDEX senses_by_spelling ON senses (spelling);
"""


class ConceptRow(NamedTuple):
    category: str
    definition: str
    examples: tuple[str, ...]


class SenseRow(NamedTuple):
    concept: int
    key: str
    lemma: str
    pos: str
    number: int
    tag_count: int


class LinkRow(NamedTuple):
    concept: int
    sense: int
    relation: str
    to_concept: int
    to_sense: int


@dataclass(frozen=True)
class Contents:
    """A dictionary's rows. A concept or a sense is known by its place in its list."""

    language: str
    concepts: list[ConceptRow] = field(default_factory=list)
    senses: list[SenseRow] = field(default_factory=list)
    """Ordered by concept."""
    links: list[LinkRow] = field(default_factory=list)
    inflections: list[tuple[str, str, str]] = field(default_factory=list)
    """Irregular forms as (form, lemma, part of speech)."""


def spaced(word: str) -> str:
    """A phrase with single spaces where it had spaces, dashes or underscores."""
    return _WORD_BREAK.sub(" ", word).strip() or word


def write(
    database: sqlite3.Connection, contents: Contents, identity: str, fold: Callable[[str], str]
) -> None:
    """Fill an empty database. Words are indexed as `fold` spells them."""
    database.executescript("PRAGMA journal_mode = OFF;" + _TABLES)
    about = identity, contents.language, len(contents.concepts)
    database.execute("INSERT INTO about VALUES (?, ?, ?)", about)
    database.executemany(
        "INSERT INTO concepts VALUES (?, ?, ?, ?)",
        (
            (index, row.category, row.definition, EXAMPLE_SEPARATOR.join(row.examples))
            for index, row in enumerate(contents.concepts)
        ),
    )
    database.executemany(
        "INSERT INTO senses VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((index, *row, spaced(fold(row.lemma))) for index, row in enumerate(contents.senses)),
    )
    database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", sorted(set(contents.links)))
    database.executemany(
        "INSERT OR IGNORE INTO inflections VALUES (?, ?, ?)",
        (
            (spaced(fold(form)), spaced(fold(lemma)), pos)
            for form, lemma, pos in contents.inflections
        ),
    )
    database.executescript(_INDEXES)
