"""Read a glossary: a table of `word, definition`, with optional `example` and `pos`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from senselens.errors import InputError
from senselens.lexicon.cells import optional_cells
from senselens.lexicon.languages import ENGLISH
from senselens.lexicon.schema import ConceptRow, Contents, Loaded, SenseRow, headword
from senselens.store import digest
from senselens.tables import Rows, read_table
from senselens.tables.cells import MISSING
from senselens.text.targets import TOKEN, fold, marked_uses
from senselens.text.terms import written_forms
from senselens.text.uses import parse_pos

WORD = ("word", "term", "lemma", "headword")
DEFINITION = ("definition", "gloss", "meaning", "description")
EXAMPLE = ("example", "examples")
POS = ("pos", "part of speech")


class GlossaryEntry(NamedTuple):
    """One word with one definition, as a row of a glossary gives it."""

    word: str
    pos: str
    definition: str
    examples: tuple[str, ...] = ()
    category: str = ""


def read_glossary(path: Path, language: str | None) -> Loaded:
    """The entries, which are English unless `language` says otherwise."""
    rows = read_table(path, expect=(*WORD, *DEFINITION, *EXAMPLE, *POS))
    words, definitions = _texts(rows, rows.require(*WORD)), _texts(rows, rows.require(*DEFINITION))
    definitions = ["" if definition in MISSING else definition for definition in definitions]
    notes = _check_filled(rows, words, definitions)
    tags = optional_cells(rows, *POS)
    pos_by_tag = {tag: _pos(tag) for tag in dict.fromkeys(tags)}
    cells = zip(words, tags, definitions, optional_cells(rows, *EXAMPLE), strict=True)
    entries = [
        GlossaryEntry(
            " ".join(word.replace("_", " ").split()), pos_by_tag[tag], definition, _examples(shown)
        )
        for word, tag, definition, shown in cells
        if definition
    ]
    split = [entry._replace(word=form) for entry in entries for form in written_forms(entry.word)]
    if unknown := [repr(tag[:20]) for tag, pos in pos_by_tag.items() if tag and not pos]:
        notes.append(
            f"has parts of speech besides n, v, a and r ({_few(unknown)}); their entries fit any."
        )
    language = language or ENGLISH
    return Loaded(entry_contents(split, language), notes, entry_contents(entries, language))


def entry_contents(entries: Iterable[GlossaryEntry], language: str) -> Contents:
    """Entries with one definition and part of speech become one concept.

    Their words are synonyms, and their examples add up. A word's senses are numbered in order.
    """
    concepts: dict[tuple[str, str], tuple[int, GlossaryEntry, dict[str, None]]] = {}
    senses: dict[str, SenseRow] = {}
    numbers = Counter[tuple[str, str]]()
    for entry in entries:
        lemma, pos = entry.word, entry.pos
        meaning = fold(entry.definition), pos
        concept, _, examples = concepts.setdefault(meaning, (len(concepts), entry, {}))
        examples |= dict.fromkeys(entry.examples)
        key = sense_key(lemma, pos, entry.definition)
        if key not in senses:
            numbers[fold(lemma), pos] += 1
            senses[key] = SenseRow(concept, key, lemma, pos, numbers[fold(lemma), pos], 0)
    return Contents(
        language,
        [
            ConceptRow(first.category, first.definition, tuple(examples))
            for _, first, examples in concepts.values()
        ],
        sorted(senses.values(), key=lambda sense: sense.concept),
    )


def sense_key(lemma: str, pos: str, definition: str) -> str:
    """Unlike a sense number, this key survives sorting the entries and adding to them."""
    return f"{headword(fold(lemma))}%{pos or 'x'}:{digest(fold(definition))[:8]}"


def _texts(rows: Rows, column: str) -> list[str]:
    return [" ".join(cell.split()) for cell in rows.cells(column)]


def _check_filled(rows: Rows, words: list[str], definitions: list[str]) -> list[str]:
    """A definition without a word is a fault. A word without a definition only gets a note."""
    if not any(definitions):
        raise InputError(f"{rows.name} has no entries; add a row for each word and definition.")
    entries = list(zip(rows.numbers, words, definitions, strict=True))
    if faults := [str(row) for row, word, given in entries if given and not TOKEN.search(word)]:
        raise InputError(
            f"In {rows.name}, row {_few(faults)} has no word; fill it in or delete it."
        )
    undefined = [repr(word[:40]) for _, word, given in entries if word and not given]
    return (
        [f"has no definition of {_few(undefined)}; those rows are left out."] if undefined else []
    )


def _few(items: list[str]) -> str:
    return ", ".join(items[:5]) + (f" and {len(items) - 5:,} more" if len(items) > 5 else "")


def _pos(tag: str) -> str:
    try:
        return parse_pos(tag)
    except InputError:  # glossaries also hold interjections, idioms and abbreviations
        return ""


def _examples(cell: str) -> tuple[str, ...]:
    return tuple(_unmarked(" ".join(line.split())) for line in cell.splitlines() if line.strip())


def _unmarked(example: str) -> str:
    """An example may mark its word with brackets, as every other text may."""
    try:
        (use,) = marked_uses(example)
    except ValueError:  # no target, or several pairs of brackets
        return example
    return use.text
