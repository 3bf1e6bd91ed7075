"""The SQLite file that holds a dictionary of any origin.

The build hook runs this file on its own, so it imports only the standard library.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

VERSION = 3
EXAMPLE_SEPARATOR = "\x1f"
WHOLE_CONCEPT = -1
"""Stands for a sense in a link that holds between concepts."""

_WORD_BREAK = re.compile(r"[\s_\-\u2010-\u2015]+")
_ACCENTS = re.compile(r"(?<=[a-zA-Z])[\u0300-\u036f]+")
# To keep WordNet small, categories and relations are rows of `names`, a lemma is NULL where it is
# its spelling, and a key that starts with its word, as Princeton's do, is stored from the % on.
TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE about (identity, language, size);
CREATE TABLE names (id INTEGER PRIMARY KEY, name UNIQUE);
CREATE TABLE concepts (id INTEGER PRIMARY KEY, category, definition, examples);
CREATE TABLE senses (id INTEGER PRIMARY KEY, concept, key, lemma, pos, number, count, spelling);
CREATE TABLE links (concept, sense, relation, to_concept, to_sense,
    PRIMARY KEY (concept, sense, relation, to_concept, to_sense)) WITHOUT ROWID;
CREATE TABLE opposites (place INTEGER PRIMARY KEY, sense);
CREATE TABLE inflections (form, lemma, pos, PRIMARY KEY (form, lemma, pos)) WITHOUT ROWID;
"""
WHOLE_KEY = "substr(key, 1, 1) != '%'"
INDEXES = f"""
CREATE INDEX senses_by_concept ON senses (concept);
CREATE INDEX senses_by_key ON senses (key) WHERE {WHOLE_KEY};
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


class Loaded(NamedTuple):
    """What was read from a user's file."""

    contents: Contents
    notes: list[str]
    """For the user. Each continues a sentence that starts with the file's name."""
    as_written: Contents
    """The rows before terms are split and keys repaired. Stored matchers name their digest."""


def spaced(word: str) -> str:
    """A phrase with single spaces where it had spaces, dashes or underscores."""
    return _WORD_BREAK.sub(" ", word).strip() or word


def unaccented(word: str) -> str:
    """A word without the accents on its Latin letters. Other scripts need their marks."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


def headword(lemma: str) -> str:
    """A lemma as sense keys and names write it."""
    return lemma.lower().replace(" ", "_")


def write(
    database: sqlite3.Connection, contents: Contents, identity: str, fold: Callable[[str], str]
) -> None:
    """Fill an empty database. Words are indexed as `fold` spells them, without accents."""
    names = {link.relation for link in contents.links} | {row.category for row in contents.concepts}
    codes = {name: code for code, name in enumerate(sorted(names))}
    tables: dict[str, list[tuple[object, ...]]] = {
        "about": [(identity, contents.language, len(contents.concepts))],
        "names": [(code, name) for name, code in codes.items()],
        "concepts": [
            (index, codes[row.category], row.definition, EXAMPLE_SEPARATOR.join(row.examples))
            for index, row in enumerate(contents.concepts)
        ],
        "senses": [(index, *stored_sense(row, fold)) for index, row in enumerate(contents.senses)],
        "links": sorted({(*link[:2], codes[link.relation], *link[3:]) for link in contents.links}),
        "opposites": list(enumerate(_opposites(contents.links))),
        "inflections": sorted(
            {
                (spaced(fold(form)), spaced(fold(lemma)), pos)
                for form, lemma, pos in contents.inflections
            }
        ),
    }
    database.executescript(TABLES)
    for name, rows in tables.items():
        if rows:
            slots = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {name} VALUES ({slots})", rows)
    database.executescript(INDEXES)


def stored_sense(row: SenseRow, fold: Callable[[str], str]) -> tuple[object, ...]:
    """A row of the table `senses`, without its id."""
    spelling, word = unaccented(spaced(fold(row.lemma))), headword(row.lemma)
    key = row.key.removeprefix(word) if row.key.startswith(f"{word}%") else row.key
    lemma = None if row.lemma == spelling else row.lemma
    return row.concept, key, lemma, row.pos, row.number, row.tag_count, spelling


def _opposites(links: list[LinkRow]) -> list[int]:
    """The first pair of antonyms for every two opposite concepts, as a flat list of senses."""
    antonyms = sorted(
        (sorted((link.sense, link.to_sense)), sorted((link.concept, link.to_concept)))
        for link in links
        if link.relation == "antonym" and WHOLE_CONCEPT not in (link.sense, link.to_sense)
    )
    pairs: dict[tuple[int, int], list[int]] = {}
    for senses, (concept, opposite) in antonyms:
        if concept != opposite:
            pairs.setdefault((concept, opposite), senses)
    return [sense for senses in pairs.values() for sense in senses]
