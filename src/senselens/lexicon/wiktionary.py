"""Read Wiktionary as Wiktextract writes it: one JSON object a line, for a word and part of speech.

The files have gigabytes, mostly of translations and etymologies, so each entry goes straight into
the compiled dictionary and only definitions, examples and word forms are kept.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import xxhash

from senselens.errors import InputError, first_line
from senselens.lexicon import schema
from senselens.lexicon.database import spelling
from senselens.lexicon.glossary import sense_key
from senselens.progress import progress
from senselens.tables.source import Source
from senselens.text.targets import TOKEN, fold

Json = dict[str, Any]

MAX_EXAMPLES = 3
MAX_EXAMPLE_LENGTH = 300
MAX_LINE_BYTES = 50_000_000

_SAMPLE = 1000
_POS = {"noun": "n", "name": "n", "verb": "v", "adj": "a", "adv": "r"}
_NOT_WORDS = {"prefix", "suffix", "infix", "interfix", "circumfix", "affix", "punct", "character"}
# Wiktionary files these as forms of another word, but their glosses give a meaning of their own.
_OWN_MEANING = {
    *("abbreviation", "acronym", "initialism", "clipping", "ellipsis"),
    *("agent", "augmentative", "diminutive"),
}
# Such forms would make common words into others: "loose" is listed as a misspelling of "lose".
_NOT_FORMS = _OWN_MEANING | {
    *("misspelling", "pronunciation-spelling", "obsolete", "archaic", "dialectal", "nonstandard"),
    *("table-tags", "inflection-template", "class", "auxiliary", "romanization", "variant"),
}
_GENDERS = {"masculine", "feminine"}


def is_wiktionary(source: Source) -> bool:
    """Tells Wiktextract's lines from those of a glossary, which has no list of senses."""
    if source.suffix not in (".jsonl", ".ndjson", ".json"):
        return False
    head = source.head(1 << 20)
    return b'"senses"' in head and b'"lang_code"' in head


def write_wiktionary(database: sqlite3.Connection, source: Source, language: str | None) -> None:
    """Fill an empty database with one language's entries, by default the file's main language."""
    sampled = Counter(entry["lang_code"] for _, entry in islice(_entries(source), _SAMPLE))
    offered = [code for code, _ in sampled.most_common(8)]
    chosen = language or next(iter(offered), "")
    writer = _Writer(database)
    with progress("Reading Wiktionary", None) as advance:
        for number, entry in _entries(source, chosen):
            try:
                writer.add(entry)
            except (AttributeError, KeyError, TypeError, UnicodeEncodeError) as error:
                raise _malformed(source, number, error) from error
            advance(1)
    if not writer.size:
        advice = f"choose from {', '.join(offered)}" if language and offered else "check the file"
        raise InputError(f"{source.name} defines no {chosen!r} words; {advice}.")
    notes = []
    if len(offered) > 1 and not language:
        notes.append(f"has several languages; {chosen} is used, and `language` picks another.")
    writer.finish(chosen, notes)


class _Writer:
    """Adds entries to the tables of `schema`. Each sense is a concept of its own."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.size = 0
        self._database, self._checksum = database, xxhash.xxh3_64()
        database.executescript(schema.TABLES + schema.INDEXES + "CREATE TABLE notes (note);")

    def add(self, entry: Json) -> None:
        word, pos = " ".join(entry["word"].replace("_", " ").split()), _POS.get(entry["pos"], "")
        if entry["pos"] in _NOT_WORDS or not TOKEN.search(word):
            return
        forms = {(form, word) for form in _listed_forms(entry)}
        for sense in entry["senses"]:
            if lemmas := _lemmas(sense):
                if _NOT_FORMS.isdisjoint(sense.get("tags", ())):
                    forms.update((word, lemma) for lemma in lemmas)
            elif definition := _definition(sense):
                self._add_sense(word, pos, definition, _examples(sense))
        spelled = sorted({(spelling(form), spelling(lemma), pos) for form, lemma in forms})
        rows = [row for row in spelled if row[0] != row[1]]
        self._database.executemany("INSERT OR IGNORE INTO inflections VALUES (?, ?, ?)", rows)
        self._checksum.update(repr(rows).encode() if rows else b"")

    def finish(self, language: str, notes: list[str]) -> None:
        identity = f"wiktionary-{self._checksum.hexdigest()}"
        self._database.execute(
            "INSERT INTO about VALUES (?, ?, ?)", (identity, language, self.size)
        )
        self._database.execute("INSERT INTO names VALUES (0, '')")
        self._database.executemany("INSERT INTO notes VALUES (?)", [(note,) for note in notes])
        self._database.commit()

    def _add_sense(self, word: str, pos: str, definition: str, examples: list[str]) -> None:
        # A word's entries need not be next to each other, so the database does the counting.
        query = "SELECT key, coalesce(lemma, spelling) FROM senses WHERE spelling = ? AND pos = ?"
        found = self._database.execute(query, (schema.unaccented(spelling(word)), pos))
        earlier = [key for key, lemma in found if fold(lemma) == fold(word)]
        key = sense_key(word, pos, definition)
        if any(key.endswith(stored) for stored in earlier):
            return
        row = schema.SenseRow(self.size, key, word, pos, len(earlier) + 1, 0)
        concept = self.size, definition, schema.EXAMPLE_SEPARATOR.join(examples)
        self._database.execute("INSERT INTO concepts VALUES (?, 0, ?, ?)", concept)
        self._database.execute(
            "INSERT INTO senses VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (self.size, *schema.stored_sense(row, fold)),
        )
        self._checksum.update(repr((word, pos, concept)).encode())
        self.size += 1


def _entries(source: Source, language: str | None = None) -> Iterator[tuple[int, Json]]:
    """Each entry with its line number. Redirects, which have no senses, are passed over."""
    mark = f'"{language}"'.encode() if language else b"{"
    with source.binary() as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if mark not in line:  # parsing is the slow part, and a full dump has every language
                continue
            try:
                entry = json.loads(line)
                is_entry = entry.get("senses") and isinstance(entry.get("lang_code"), str)
            except (AttributeError, RecursionError, ValueError) as error:
                raise _malformed(source, number, error) from error
            if is_entry and language in (None, entry["lang_code"]):
                yield number, entry


def _malformed(source: Source, number: int, error: Exception) -> InputError:
    return InputError(
        f"Line {number:,} of {source.name} is no Wiktextract entry ({first_line(error)}); "
        "the file needs one whole entry a line, so check that it was downloaded in full."
    )


def _lemmas(sense: Json) -> list[str]:
    """The words of which the sense is a mere inflection or other spelling."""
    if not _OWN_MEANING.isdisjoint(sense.get("tags", ())) or "equivalent of" in _definition(sense):
        return []
    return [each["word"] for each in (*sense.get("form_of", ()), *sense.get("alt_of", ()))]


def _definition(sense: Json) -> str:
    """A subsense lists its parents' glosses first. They are kept if they lead up to its own."""
    *parents, own = sense.get("glosses") or [""]
    return " ".join(" ".join([*(gloss for gloss in parents if gloss.endswith(":")), own]).split())


def _examples(sense: Json) -> list[str]:
    """Made-up examples go before quotations, which are often long or in old spelling."""
    given = sorted(sense.get("examples", ()), key=lambda example: "ref" in example)
    texts = (" ".join((example.get("text") or "").split()) for example in given)
    return [text for text in texts if 0 < len(text) <= MAX_EXAMPLE_LENGTH][:MAX_EXAMPLES]


def _listed_forms(entry: Json) -> Iterator[str]:
    """The entry's inflections, without compound tenses and its table's other cells."""
    for form in entry.get("forms", ()):
        written, tags = form.get("form", ""), set(form.get("tags", ()))
        is_other_noun = entry["pos"] == "noun" and tags <= _GENDERS  # "actress" under "actor"
        has_as_many_words = written.count(" ") == entry["word"].count(" ")
        if has_as_many_words and not (is_other_noun or tags & _NOT_FORMS) and TOKEN.search(written):
            yield written
