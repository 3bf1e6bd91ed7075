"""`senselens senses`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.contrast import By, Reference, Resamples, Seed, Unit
from senselens.cli.finding import Input, Sample, with_finding_options
from senselens.cli.options import Output, Plot, Report, ScaleNames, with_lens_options
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus import Finding

_DETAILS = ("pairs", "shares", "examples", "scales", "unlisted", "inventory", "uses")

Inventory = Annotated[
    Path | None,
    typer.Option(
        "--inventory", metavar="FILE", help="An earlier run's inventory, as you edited it."
    ),
]
Open = Annotated[
    bool, typer.Option("--open", help="Index the dictionary if need be, to label unlisted uses.")
]


@partial(with_lens_options, details=_DETAILS)
@with_finding_options("word", "terms", "text_column", "word_column")
def senses(
    settings: Settings,
    finding: "Finding",
    file: Input,
    by: By,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    inventory: Inventory = None,
    open: Open = False,
    reference: Reference = None,
    unit: Unit = None,
    sample: Sample = None,
    resamples: Resamples = 2000,
    seed: Seed = 0,
) -> None:
    """Show each word's senses in each group or period, and whether its meaning changed."""
    from senselens.cli.outputs import Outputs
    from senselens.lens import Lens
    from senselens.views.studies import show_senses

    outputs = Outputs(output, plot, report)
    outputs.check()
    result = Lens.from_settings(settings).senses(
        file,
        by=by,
        scales=scale,
        reference=reference,
        unit=unit,
        finding=finding,
        sample=sample,
        inventory=inventory,
        open=open,
        resamples=resamples,
        seed=seed,
    )
    details = {name: getattr(result, name) for name in _DETAILS}
    outputs.give(result, result.table, details, show=partial(show_senses, result))
