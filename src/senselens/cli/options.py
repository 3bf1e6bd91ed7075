"""Options that are spelled the same in every command."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from senselens.cli.guard import check_files
from senselens.settings import Settings

Command = Callable[..., None]
Option = tuple[Any, Any]
"""An annotation for Typer, and a default."""

_SHARED: dict[str, tuple[Any, str, str]] = {
    "model": (str | None, "NAME", "A Hugging Face model, by name or folder; else BERT-base."),
    "revision": (str | None, "NAME", "The model's branch, tag or commit on the hub."),
    "decoder_reading": (
        str | None,
        "NAME",
        "For a left-to-right model: repeated (the default) or plain.",
    ),
    "layers": (str | None, "N,N", "Layers to average, as 11, -1, 7,9,11 or 9-12."),
    "scales": (Path | None, "FILE", "Your own scales, or a saved space."),
    "dictionary": (
        list[str] | None,
        "FILE",
        "A glossary, a wordnet, Wiktionary, or the built-in wordnet or supplement. Repeat to join.",
    ),
    "matcher": (Path | None, "FILE", "A matcher that senselens train wrote."),
    "language": (str | None, "CODE", "The texts' language, such as de."),
    "method": (
        str | None,
        "NAME",
        "projection (the default), or basis for SensePOLAR's coordinates.",
    ),
    "device": (str, "NAME", "cpu, cuda, cuda:1 or mps."),
    "precision": (str, "NAME", "fp32, bf16, fp16 or int8."),
    "context_sentences": (int | None, "N", "Read only N sentences on either side of a target's."),
    "encoding": (str | None, "NAME", "For files in a code page that is not Western, as cp1251."),
    "sheet": (str | None, "NAME", "A workbook's sheet, by name or number."),
}

Word = Annotated[
    str | None,
    typer.Option(
        "--word", "-w", metavar="W", help="The target, instead of brackets; inflections match."
    ),
]
ScaleNames = Annotated[
    list[str] | None,
    typer.Option("--scale", "-s", metavar="S", help="A scale, as valence or bad:good. Repeatable."),
]
Reading = Annotated[
    str,
    typer.Option(
        "--reading",
        metavar="word|framing",
        help="The word as it is meant here, or what the text says of it.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="The table to write; its ending sets the format."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Plot = Annotated[
    Path | None,
    typer.Option("--plot", metavar="FILE", help="Draw a chart: .svg, .png, .pdf or .html."),
]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write a one-file HTML report.")
]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def option(name: str, metavar: str | None, text: str, panel: str) -> typer.models.OptionInfo:
    """An option in a named panel of the help."""
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


def with_lens_options(
    command: Command, without: Collection[str] = (), details: Collection[str] = ()
) -> Command:
    """Give a command the shared options, which it gets as its parameter `settings`.

    Its outputs, and the side tables named in `details`, are checked against its inputs first.
    """

    @functools.wraps(command)
    def guarded(**given: Any) -> None:
        check_files(given, details)
        for name in ("terms", "control"):  # These lists are read before they reach the `Lens`.
            if given.get(name):
                given[name] = given["settings"].table_file(tuple(given[name]), is_main=False)
        command(**given)

    options = {
        name: (
            Annotated[
                kind,
                typer.Option(flag_of(name), metavar=metavar, help=text, rich_help_panel="Lens"),
            ],
            getattr(Settings, name),
        )
        for name, (kind, metavar, text) in _SHARED.items()
        if name not in without
    }
    return bundled(guarded, "settings", Settings, options)


def bundled(
    command: Command, parameter: str, make: Callable[..., Any], options: Mapping[str, Option]
) -> Command:
    """Offer `options` in place of one parameter, which gets what `make` makes of them."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        bundle = make(**{name: given.pop(name) for name in options})
        command(**given, **{parameter: bundle})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
    offered = own + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in options.items()
    ]
    run.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in offered}
    return run
