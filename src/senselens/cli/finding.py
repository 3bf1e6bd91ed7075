"""The options that say which uses of a table to read."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from senselens.cli.options import Word

Command = Callable[..., None]


def _option(name: str, text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Finding uses")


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

_OPTIONS: dict[str, tuple[Any, Any]] = {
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
    offered = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in _OPTIONS.items()
        if name in names or not names
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            from senselens.corpus import Finding, gather_terms

            chosen = {option.name: given.pop(option.name) for option in offered}
            chosen["terms"] = gather_terms(chosen.get("terms"))
            command(finding=Finding(**chosen), **given)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "finding"]
        run.__signature__ = inspect.Signature([*own, *offered])  # type: ignore[attr-defined]
        return run

    return decorate
