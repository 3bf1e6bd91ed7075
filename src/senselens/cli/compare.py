"""`senselens compare`."""

from typing import Annotated

import typer

from senselens.cli.explain import Open, Top, present
from senselens.cli.options import AsJson, Plot, Reading, ScaleNames, Word, with_lens_options
from senselens.settings import Settings


@with_lens_options
def compare(
    settings: Settings,
    first: Annotated[str, typer.Argument(help="A text with the target in \\[brackets].")],
    second: Annotated[str, typer.Argument(help="Another.")],
    word: Word = None,
    top: Top = 5,
    scale: ScaleNames = None,
    reading: Reading = "word",
    open: Open = False,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Show how two uses differ, in definition and on scales."""
    from senselens.lens import Lens
    from senselens.views.output import check_plot, save_plot

    check_plot(plot)
    lens = Lens.from_settings(settings)
    comparison = lens.compare(
        first, second, word, scales=scale, reading=reading, top=top, open=open
    )
    present(comparison, as_json)
    save_plot(comparison, plot)
