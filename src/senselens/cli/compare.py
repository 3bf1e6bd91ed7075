"""`senselens compare`."""

import json
from typing import Annotated

import typer

from senselens.cli.explain import Open, Top
from senselens.cli.options import AsJson, ScaleNames, Word, with_lens_options
from senselens.settings import Settings


@with_lens_options
def compare(
    settings: Settings,
    first: Annotated[str, typer.Argument(help="A text with the target in \\[brackets].")],
    second: Annotated[str, typer.Argument(help="Another.")],
    word: Word = None,
    top: Top = 5,
    scale: ScaleNames = None,
    open: Open = False,
    as_json: AsJson = False,
) -> None:
    """Show how two uses differ, in definition and on scales."""
    from senselens.lens import Lens
    from senselens.views import terminal

    lens = Lens.from_settings(settings)
    comparison = lens.compare(first, second, word, scales=scale, top=top, open=open)
    if as_json:
        print(json.dumps(comparison.to_dict()))
    else:
        terminal.show(comparison)
