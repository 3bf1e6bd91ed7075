"""`senselens explain`."""

import json
from typing import Annotated

import typer

from senselens.cli.options import AsJson, ScaleNames, Word, with_lens_options
from senselens.settings import Settings

Top = Annotated[
    int, typer.Option("--top", metavar="K", min=1, help="How many definitions and scales.")
]
Open = Annotated[
    bool, typer.Option("--open", help="Search the whole dictionary, not only the word's entry.")
]


@with_lens_options
def explain(
    settings: Settings,
    texts: Annotated[list[str], typer.Argument(help="Texts with the target in \\[brackets].")],
    word: Word = None,
    top: Top = 5,
    scale: ScaleNames = None,
    open: Open = False,
    as_json: AsJson = False,
) -> None:
    """Show a word's definitions, and its place on scales."""
    from senselens.lens import Lens
    from senselens.views import terminal

    lens = Lens.from_settings(settings)
    for explanation in lens.explain_all(texts, word, scales=scale, top=top, open=open):
        if as_json:
            print(json.dumps(explanation.to_dict()))
        else:
            terminal.show(explanation)
