"""`senselens classifier`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.contrast import Reference, is_watched
from senselens.cli.options import AsJson, Output, Plot, Report, ScaleNames, with_lens_options
from senselens.cli.score import TextColumn
from senselens.errors import InputError
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.downstream.results import Decision, Separation

Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A fine-tuned Hugging Face model, by name or folder.")
]
File = Annotated[
    str | None,
    typer.Argument(metavar="FILE", help="A table of texts. With --text, those to measure from."),
]
Label = Annotated[
    str | None,
    typer.Option("--label", metavar="COLUMN", help="The classes; else the model's predictions."),
]
OneText = Annotated[
    str | None,
    typer.Option("--text", metavar="TEXT", help="Explain the decision on this text or question."),
]
Pair = Annotated[
    str | None, typer.Option("--pair", metavar="TEXT", help="Its second text, or the passage.")
]
PairColumn = Annotated[
    str | None, typer.Option("--pair-column", metavar="COLUMN", help="The column of second texts.")
]
Top = Annotated[
    int | None,
    typer.Option("--top", metavar="K", min=1, help="Scales to show: 15, or for one text 5."),
]


@partial(with_lens_options, without=("model", "layers", "matcher"))
def classifier(
    settings: Settings,
    name: Model,
    file: File = None,
    label: Label = None,
    text: OneText = None,
    pair: Pair = None,
    scale: ScaleNames = None,
    top: Top = None,
    output: Output = None,
    as_json: AsJson = False,
    plot: Plot = None,
    report: Report = None,
    reference: Reference = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
) -> None:
    """Find the scales that separate a fine-tuned model's classes, or explain one decision."""
    from senselens import downstream
    from senselens.downstream.examples import read_examples
    from senselens.tables import check_not_input, check_output
    from senselens.views import output as views

    if text is None and (file is None or pair is not None):
        raise InputError("Give a FILE of texts to compare classes, or --text to explain one.")
    check_output(output)
    check_not_input(file, output)
    views.check_plot(plot)
    views.check_report(report)
    examples = None
    if file is not None:
        examples = read_examples(
            file, label=label, text_column=text_column, pair_column=pair_column
        )
    model = downstream.FineTuned(
        name,
        scales=settings.scales,
        dictionary=settings.dictionary,
        language=settings.language,
        device=settings.device,
        precision=settings.precision,
    )
    result: Decision | Separation
    if text is None and examples and len(examples.texts) > 1:
        result = downstream.separation(
            model, examples, reference=reference, scales=scale, method=settings.method
        )
        _present_separation(result, output, as_json, top or 15)
    else:
        texts = examples.texts if examples else []
        one = texts.pop() if text is None else text if pair is None else (text, pair)
        result = downstream.decision(
            model, one, scales=scale, top=top or 5, reference=texts or None
        )
        _present_decision(result, output, as_json)
    views.save_plot(result, plot)
    views.save_report(result, report)


def _present_separation(result: "Separation", output: Path | None, as_json: bool, top: int) -> None:
    from senselens.tables import write_table
    from senselens.views.classifier import show_separation

    if output or not (as_json or is_watched(output)):
        write_table(result.table, output, record=result.record)
    if as_json:
        print(result.table.write_ndjson(), end="")
    elif is_watched(output):
        show_separation(result, top)


def _present_decision(result: "Decision", output: Path | None, as_json: bool) -> None:
    from senselens.tables import write_table
    from senselens.views.classifier import show_decision

    if output:
        write_table(result.contributions, output, record=result.record | result.to_dict())
    if as_json:
        print(json.dumps(result.to_dict()))
    elif output != Path("-"):
        show_decision(result)
