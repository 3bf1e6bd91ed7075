"""`senselens probe`."""

import json
from typing import Annotated

import typer

from senselens.cli.contrast import Resamples, Seed, is_watched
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


@with_lens_options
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
    from senselens import studies
    from senselens.lens import Lens
    from senselens.studies.output import check_outputs, write_study
    from senselens.views import output as views
    from senselens.views.studies import show_bias_probe, show_probe

    views.check_plot(plot)
    if len(inputs) == 2 and not (report or sample):
        check_outputs(None, output, ["predictions"])
        lens = Lens.from_settings(settings)
        pair = studies.probe(lens, *inputs, next_sentence=next_sentence, scales=scale, top=top)
        if output:
            details = {} if pair.predictions is None else {"predictions": pair.predictions}
            write_study(output, pair.scales, details, pair.record)
        if as_json:
            print(json.dumps(pair.to_dict()))
        elif not output or is_watched(output):
            show_probe(pair)
        views.save_plot(pair, plot)
    elif len(inputs) == 1 and not (next_sentence or as_json):
        check_outputs(inputs[0], output, ["summary", "scales"])
        views.check_report(report)
        lens = Lens.from_settings(settings)
        found = studies.probe_set(
            lens, inputs[0], scales=scale, sample=sample, resamples=resamples, seed=seed
        )
        if output or not is_watched(output):
            details = {"summary": found.summary, "scales": found.scales}
            write_study(output, found.table, details, found.record)
        if is_watched(output):
            show_bias_probe(found)
        views.save_plot(found, plot)
        views.save_report(found, report)
    else:
        raise InputError(
            "Give two texts in quotes (with --next or --json), or one file (with --sample or "
            "--report)."
        )
