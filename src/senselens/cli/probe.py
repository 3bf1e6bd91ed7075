"""`senselens probe`."""

import json
from functools import partial
from typing import Annotated

import typer

from senselens.cli.contrast import Resamples, Seed
from senselens.cli.options import AsJson, Output, Plot, Report, ScaleNames, with_lens_options
from senselens.errors import InputError
from senselens.settings import Settings

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXT TEXT | FILE",
        help="Two texts that differ in a group word, or a StereoSet or CrowS-Pairs file.",
    ),
]
Next = Annotated[
    str | None, typer.Option("--next", metavar="TEXT", help="A sentence to follow either text.")
]
Top = Annotated[int, typer.Option("--top", metavar="K", help="How many words and scales to show.")]
Sample = Annotated[
    int | None, typer.Option("--sample", metavar="N", help="Probe only N pairs of the file.")
]


@partial(with_lens_options, details=["predictions", "summary", "scales"])
def probe(
    settings: Settings,
    inputs: Inputs,
    next_sentence: Next = None,
    scale: ScaleNames = None,
    top: Top = 5,
    as_json: AsJson = False,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    sample: Sample = None,
    resamples: Resamples = 2000,
    seed: Seed = 0,
) -> None:
    """Show how a group word sways a \\[MASK] or a next sentence, and on which scales."""
    from senselens.cli.outputs import Outputs
    from senselens.lens import Lens
    from senselens.views.studies import show_bias_probe, show_probe

    outputs = Outputs(output, plot, report)
    outputs.check()
    lens = Lens.from_settings(settings)
    if len(inputs) == 2 and not (report or sample):
        pair = lens.probe(inputs[0], inputs[1], next_sentence=next_sentence, scales=scale, top=top)
        outputs.give(
            pair,
            pair.scales,
            {} if pair.predictions is None else {"predictions": pair.predictions},
            show=partial(show_probe, pair),
            json=json.dumps(pair.to_dict()) if as_json else None,
            is_prose=True,
        )
    elif len(inputs) == 1 and not (next_sentence or as_json or "[MASK]" in inputs[0]):
        found = lens.probe_set(
            inputs[0], scales=scale, sample=sample, resamples=resamples, seed=seed
        )
        details = {"summary": found.summary, "scales": found.scales}
        outputs.give(found, found.table, details, show=partial(show_bias_probe, found))
    else:
        raise InputError(
            "Give two texts in quotes (with --next or --json), or one file (with --sample or "
            "--report)."
        )
