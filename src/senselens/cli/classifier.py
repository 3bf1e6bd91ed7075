"""`senselens classifier`."""

import json
from functools import partial
from typing import Annotated

import typer

from senselens.cli.contrast import Reference
from senselens.cli.finding import TextColumn
from senselens.cli.options import AsJson, Output, Plot, Report, ScaleNames, with_lens_options
from senselens.errors import InputError
from senselens.settings import DEFAULT_METHOD, Settings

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


@partial(with_lens_options, without=("model", "layers", "matcher"), details=["scales"])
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
    from senselens.cli.outputs import Outputs
    from senselens.downstream.examples import read_examples
    from senselens.views.classifier import show_decision, show_separation

    if text is None and (file is None or pair is not None):
        raise InputError("Give a FILE of texts to compare classes, or --text to explain one.")
    outputs = Outputs(output, plot, report)
    outputs.check()
    examples = None
    if file is not None:
        examples = read_examples(
            settings.table_file(file), label=label, text_column=text_column, pair_column=pair_column
        )
    model = downstream.FineTuned(
        name,
        scales=settings.scales,
        dictionary=settings.dictionary,
        language=settings.language,
        device=settings.device,
        precision=settings.precision,
    )
    if text is None and examples and len(examples.texts) > 1:
        found = downstream.separation(
            model,
            examples,
            reference=reference,
            scales=scale,
            method=settings.method or DEFAULT_METHOD,
        )
        lines = found.table.write_ndjson() if as_json else None
        show = partial(show_separation, found, top or 15)
        outputs.give(found, found.table, {}, show=show, json=lines)
    else:
        texts = examples.texts if examples else []
        one = texts.pop() if text is None else text if pair is None else (text, pair)
        why = downstream.decision(model, one, scales=scale, top=top or 5, reference=texts or None)
        outputs.give(
            why,
            why.contributions,
            {"scales": why.scales},
            show=partial(show_decision, why),
            json=json.dumps(why.to_dict()) if as_json else None,
            is_prose=True,
        )
