"""Options that are spelled the same in every command."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from senselens.settings import Settings

_SHARED: dict[str, tuple[Any, str, str]] = {
    "model": (str, "NAME", "A Hugging Face model, by name or folder."),
    "layers": (str | None, "N,N", "Layers to average, as 11, -1, 7,9,11 or 9-12."),
    "scales": (Path | None, "FILE", "Your own scales, or a saved space."),
    "dictionary": (Path | None, "FILE", "A WN-LMF wordnet or a glossary, in place of WordNet."),
    "matcher": (Path | None, "FILE", "A matcher that senselens train wrote."),
    "language": (str | None, "CODE", "The texts' language, such as de."),
    "method": (str, "NAME", "projection, or basis for SensePOLAR's coordinates."),
    "device": (str, "NAME", "cpu, cuda, cuda:1 or mps."),
    "precision": (str, "NAME", "fp32, bf16 or fp16."),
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


def with_lens_options(
    command: Callable[..., None], without: Collection[str] = ()
) -> Callable[..., None]:
    """Give a command the shared options. It gets them as its parameter `settings`."""
    defaults = Settings()
    offered = {name: option for name, option in _SHARED.items() if name not in without}
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(defaults, name),
            annotation=Annotated[
                kind, typer.Option(f"--{name}", metavar=metavar, help=text, rich_help_panel="Lens")
            ],
        )
        for name, (kind, metavar, text) in offered.items()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        settings = Settings(**{name: given.pop(name) for name in offered})
        command(settings=settings, **given)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
    return run
