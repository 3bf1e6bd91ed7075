"""`senselens models`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.finding import with_finding_options
from senselens.cli.options import Output, Plot, ScaleNames, with_lens_options
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus import Finding

_DETAILS = ("layers", "scales", "agreement", "differences", "scores")
_NOT_SHARED = ("model", "revision", "matcher", "method", "language")

Models = Annotated[
    list[str],
    typer.Argument(metavar="MODEL...", help="Hugging Face names, NAME@REVISION, or folders."),
]
On = Annotated[
    str | None,
    typer.Option("--on", metavar="FILE", help="A table of uses on which to compare their scores."),
]
Save = Annotated[
    Path | None,
    typer.Option("--save", metavar="FILE", help="Write all that first use builds into one file."),
]
Load = Annotated[
    Path | None,
    typer.Option("--load", metavar="FILE", help="Put such a file's content into the cache."),
]


@partial(with_lens_options, without=_NOT_SHARED, details=_DETAILS)
@with_finding_options("word", "terms", "text_column", "word_column")
def models(
    settings: Settings,
    finding: "Finding",
    models: Models,
    on: On = None,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    save: Save = None,
    load: Load = None,
) -> None:
    """Show how well each model can be read, and how far models agree on your uses."""
    from senselens.cli.outputs import Outputs
    from senselens.lens import Lens
    from senselens.views.models import show_models

    outputs = Outputs(output, plot, None)
    outputs.check()
    result = Lens.from_settings(settings).models(
        models, on=on, scales=scale, finding=finding, save=save, load=load
    )
    details = {name: table for name in _DETAILS if (table := getattr(result, name)) is not None}
    outputs.give(
        result, result.table, details, show=partial(show_models, result), is_prose=output is None
    )
