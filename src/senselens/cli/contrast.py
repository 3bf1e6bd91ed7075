"""`senselens contrast`, and the options that it shares with the other studies."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from senselens.cli.options import Output, Plot, Report, ScaleNames, Word, with_lens_options
from senselens.cli.score import Input, Terms, TextColumn, WordColumn
from senselens.errors import InputError
from senselens.settings import Settings


def _option(name: str, metavar: str | None, text: str, panel: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


By = Annotated[str, _option("--by", "COLUMN", "The column or slot of the groups.", "Design")]
Reference = Annotated[
    str | None, _option("--reference", "GROUP", "What to compare with; else the first.", "Design")
]
AllPairs = Annotated[bool, _option("--all-pairs", None, "Compare every two groups.", "Design")]
Unit = Annotated[
    str | None,
    _option("--unit", "COLUMN", "What counts once, and is paired if in both groups.", "Design"),
]
Templates = Annotated[
    list[str] | None,
    _option("--template", "TEXT", "A text with {slots} for the words. Repeatable.", "Design"),
]
Slots = Annotated[
    list[str] | None,
    _option("--slot", "NAME=A,B", "A slot's words, or a file of them. Repeatable.", "Design"),
]
Control = Annotated[
    list[str] | None,
    _option("--control", "WORDS", "Words that should show no effect, or a file.", "Design"),
]
Mask = Annotated[bool, _option("--mask", None, "Mask the target, to read its context.", "Reading")]
WholeText = Annotated[bool, _option("--whole-text", None, "Score whole texts.", "Reading")]
Rescore = Annotated[bool, _option("--rescore", None, "Ignore scores in the table.", "Reading")]
Resamples = Annotated[int, _option("--resamples", "N", "Relabellings for p-values.", "Statistics")]
Seed = Annotated[int, _option("--seed", "N", "The seed of all that is random.", "Statistics")]
ResamplePoles = Annotated[
    bool, _option("--resample-poles", None, "Let intervals cover the poles' words.", "Robustness")
]
Sweep = Annotated[
    bool, _option("--sweep", None, "Repeat on each upper layer and template.", "Robustness")
]
SweepLayers = Annotated[
    str | None, _option("--sweep-layers", "N,N", "The layers to repeat on.", "Robustness")
]
SweepModels = Annotated[
    list[str] | None,
    _option("--sweep-model", "NAME", "A model to repeat on. Repeatable.", "Robustness"),
]


@with_lens_options
def contrast(
    settings: Settings,
    file: Input,
    by: By,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    reference: Reference = None,
    all_pairs: AllPairs = False,
    unit: Unit = None,
    template: Templates = None,
    slot: Slots = None,
    control: Control = None,
    word: Word = None,
    terms: Terms = None,
    text_column: TextColumn = None,
    word_column: WordColumn = None,
    mask: Mask = False,
    whole_text: WholeText = False,
    rescore: Rescore = False,
    resamples: Resamples = 2000,
    seed: Seed = 0,
    resample_poles: ResamplePoles = False,
    sweep: Sweep = False,
    sweep_layers: SweepLayers = None,
    sweep_model: SweepModels = None,
) -> None:
    """Compare groups on scales, from uses, from words in templates, or from a scored table."""
    from senselens import corpus, studies
    from senselens.studies.output import check_outputs, write_study
    from senselens.views import output as views
    from senselens.views.studies import show_contrast

    sweep = bool(sweep or sweep_layers or sweep_model)
    check_outputs(file, output, ["means", "examples", "sweep", "agreement"])
    views.check_plot(plot)
    views.check_report(report)
    result = studies.contrast(
        settings,
        file,
        by=by,
        scales=scale,
        reference=reference,
        all_pairs=all_pairs,
        unit=unit,
        templates=template or (),
        slots=_slots(slot or []),
        control=corpus.gather_terms(control),
        word=word,
        terms=corpus.gather_terms(terms),
        finding=corpus.Finding(text_column=text_column, word_column=word_column),
        mask=mask,
        whole_text=whole_text,
        rescore=rescore or sweep,
        resample_poles=resample_poles,
        resamples=resamples,
        seed=seed,
    )
    swept = studies.sweep(result, layers=sweep_layers, models=sweep_model or ()) if sweep else None
    details = {"means": result.means, "examples": result.examples}
    if swept:
        details |= {"sweep": swept.table, "agreement": swept.agreement}
    if output or not is_watched(output):
        write_study(output, result.table, details, (swept or result).record)
    if is_watched(output):
        show_contrast(result, swept)
    views.save_plot(swept or result, plot)
    views.save_report(swept or result, report)


def is_watched(output: Path | None) -> bool:
    """Whether standard output is free, and read by a person rather than by a program."""
    return sys.stdout.isatty() and output != Path("-")


def _slots(arguments: list[str]) -> dict[str, str]:
    slots = {name.strip(): words for name, _, words in (each.partition("=") for each in arguments)}
    if len(slots) < len(arguments) or not all(map(all, slots.items())):
        raise InputError("A slot lacks its words or is given twice; write --slot who=he,she.")
    return slots
