"""The options that say which uses of a table to read."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from senselens.cli.options import Command, Option, Word, bundled, option


def _option(name: str, text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return option(name, metavar, text, "Finding uses")


Input = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="A table or text file, a folder of them, or - for standard input."
    ),
]
Terms = Annotated[
    list[str] | None,
    _option("--terms", "Read every use of these: a file, or words with commas.", "TERMS"),
]
ContentWords = Annotated[bool, _option("--content-words", "Read every content word.")]
DropUnmatched = Annotated[bool, _option("--drop-unmatched", "Leave out texts without any term.")]
Sample = Annotated[
    int | None, _option("--sample", "Read at most N uses of each term in each group.", "N")
]
By = Annotated[list[str] | None, _option("--by", "The groups of a sample or a chart.", "COLUMN")]
Seed = Annotated[int, _option("--seed", "The sample's seed.", "N")]
Notes = Annotated[bool, _option("--notes", "Add a column that marks doubtful rows.")]
TextColumn = Annotated[str | None, _option("--text-column", "The column of texts.", "COLUMN")]
WordColumn = Annotated[str | None, _option("--word-column", "The column of words.", "COLUMN")]

_OPTIONS: dict[str, Option] = {
    "word": (Word, None),
    "terms": (Terms, None),
    "content_words": (ContentWords, False),
    "drop_unmatched": (DropUnmatched, False),
    "sample": (Sample, None),
    "seed": (Seed, 0),
    "notes": (Notes, False),
    "text_column": (TextColumn, None),
    "word_column": (WordColumn, None),
}


def with_finding_options(*names: str) -> Callable[[Command], Command]:
    """Give a command the named options, or all. It gets them as its parameter `finding`."""
    options = {name: _OPTIONS[name] for name in names or _OPTIONS}
    return lambda command: bundled(command, "finding", _finding, options)


def _finding(terms: list[str] | None = None, **others: Any) -> Any:
    from senselens.corpus import Finding, gather_terms

    return Finding(terms=gather_terms(terms), **others)
