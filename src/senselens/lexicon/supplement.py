"""Compile the supplement of today's English from its tables.

The compiled file is shipped, so that opening the default dictionary parses nothing. After editing
a table in `data/supplement`, run `python -m senselens.lexicon.supplement`.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from senselens import store
from senselens.lexicon import schema
from senselens.lexicon.glossary import GlossaryEntry, entry_contents
from senselens.lexicon.languages import ENGLISH
from senselens.settings import SUPPLEMENT
from senselens.text.targets import fold

TABLES = store.PACKAGE_DATA / SUPPLEMENT
COMPILED = TABLES.with_suffix(".sqlite")


def entries() -> Iterator[GlossaryEntry]:
    """Every word of every row. A row lists its synonyms, and its table's name is its field."""
    for table in sorted(TABLES.glob("*.tsv")):
        for line in table.read_text("utf-8").splitlines()[1:]:
            words, pos, definition, *examples = line.split("\t")
            for word in words.split("; "):
                yield GlossaryEntry(word, pos, definition, tuple(examples), table.stem)


def identity(contents: schema.Contents) -> str:
    return f"{SUPPLEMENT}-{store.digest(vars(contents))[:8]}"


def compile_supplement() -> None:
    contents = entry_contents(entries(), ENGLISH)
    with store.atomic(COMPILED) as draft, closing(sqlite3.connect(draft)) as database:
        schema.write(database, contents, identity(contents), fold)


if __name__ == "__main__":
    compile_supplement()
