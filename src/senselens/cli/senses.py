"""`senselens senses`."""

from typing import Annotated

import typer

from senselens.cli.contrast import By, Reference, Resamples, Seed, Unit, is_watched
from senselens.cli.options import Output, Plot, Report, ScaleNames, Word, with_lens_options
from senselens.cli.score import Input, Sample, Terms, TextColumn, WordColumn
from senselens.settings import Settings

_DETAILS = ("pairs", "shares", "examples", "scales", "unlisted")

Open = Annotated[
    bool, typer.Option("--open", help="Index the dictionary if need be, to label unlisted uses.")
]


@with_lens_options
def senses(
    settings: Settings,
    file: Input,
    by: By,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    open: Open = False,
    reference: Reference = None,
    unit: Unit = None,
    word: Word = None,
    terms: Terms = None,
    sample: Sample = None,
    text_column: TextColumn = None,
    word_column: WordColumn = None,
    resamples: Resamples = 2000,
    seed: Seed = 0,
) -> None:
    """Show each word's senses in each group or period, and how far its meaning moved."""
    from senselens import corpus, studies
    from senselens.lens import Lens
    from senselens.studies.output import check_outputs, write_study
    from senselens.views import output as views
    from senselens.views.studies import show_senses

    check_outputs(file, output, _DETAILS)
    views.check_plot(plot)
    views.check_report(report)
    finding = corpus.Finding(
        word=word,
        terms=corpus.gather_terms(terms),
        text_column=text_column,
        word_column=word_column,
    )
    table = corpus.open_corpus(file, finding)
    result = studies.senses(
        Lens.from_settings(settings),
        table,
        by=by,
        scales=scale,
        reference=reference,
        unit=unit,
        finding=finding,
        sample=sample,
        open=open,
        resamples=resamples,
        seed=seed,
    )
    if output or not is_watched(output):
        details = {name: getattr(result, name) for name in _DETAILS}
        write_study(output, result.table, details, result.record)
    if is_watched(output):
        show_senses(result)
    views.save_plot(result, plot)
    views.save_report(result, report)
