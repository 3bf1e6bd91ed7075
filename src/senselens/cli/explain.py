"""`senselens explain`."""

import json
from typing import Annotated, Any

import typer

from senselens.cli.options import AsJson, Plot, Reading, ScaleNames, Word, with_lens_options
from senselens.errors import InputError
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
    reading: Reading = "word",
    open: Open = False,
    across_layers: Annotated[
        bool, typer.Option("--across-layers", help="Give the scores at every layer.")
    ] = False,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Show a word's definitions, and its place on scales."""
    from senselens.lens import Lens
    from senselens.views.output import check_plot, save_plot

    check_plot(plot)
    if across_layers and len(texts) > 1:
        raise InputError("--across-layers follows one use; give one text.")
    lens = Lens.from_settings(settings)
    results: list[Any]
    if across_layers:
        results = [lens.across_layers(texts[0], word, scales=scale, reading=reading, top=top)]
    else:
        results = lens.explain_all(texts, word, scales=scale, reading=reading, top=top, open=open)
    for result in results:
        present(result, as_json)
    save_plot(results if len(results) > 1 else results[0], plot)


def present(result: Any, as_json: bool) -> None:
    from senselens.views import terminal

    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        terminal.show(result)
