"""`senselens score`, and the options that it shares with `define`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.options import Output, Plot, ScaleNames, Word, with_lens_options
from senselens.errors import InputError
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus.finding import Finding
    from senselens.corpus.task import Task
    from senselens.lens import Lens
    from senselens.tables import Table


def _finding(name: str, text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Finding uses")


Input = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="A table or text file, a folder of them, or - for standard input."
    ),
]
Terms = Annotated[
    list[str] | None,
    _finding("--terms", "Read every use of these: a file, or words with commas.", "TERMS"),
]
ContentWords = Annotated[bool, _finding("--content-words", "Read every content word.")]
DropUnmatched = Annotated[bool, _finding("--drop-unmatched", "Leave out texts without any term.")]
Sample = Annotated[
    int | None, _finding("--sample", "Read at most N uses of each term in each group.", "N")
]
By = Annotated[list[str] | None, _finding("--by", "The groups of a sample or a chart.", "COLUMN")]
Seed = Annotated[int, _finding("--seed", "The sample's seed.", "N")]
TextColumn = Annotated[str | None, _finding("--text-column", "The column of texts.", "COLUMN")]
WordColumn = Annotated[str | None, _finding("--word-column", "The column of words.", "COLUMN")]
Notes = Annotated[bool, typer.Option("--notes", help="Add a column that marks doubtful rows.")]
ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on.")
]


def run(
    settings: Settings,
    table: "Table",
    task: "Task",
    finding: "Finding",
    output: Path | None,
    cluster: str | None,
) -> "Lens":
    """Load the model only now, so that a bad file has been reported at once."""
    from senselens import corpus
    from senselens.lens import Lens

    lens = Lens.from_settings(settings)
    corpus.run_to_file(lens, table, task, finding, output or "-", cluster=cluster)
    return lens


class Pooling(StrEnum):
    MEAN = "mean"
    FIRST = "first"


@with_lens_options
def score(
    settings: Settings,
    file: Input,
    output: Output = None,
    scale: ScaleNames = None,
    all_scales: Annotated[bool, typer.Option("--all-scales", help="Add every scale.")] = False,
    top: Annotated[
        int, typer.Option("--top", metavar="K", help="Add each row's K most telling scales.")
    ] = 0,
    vectors: Annotated[bool, typer.Option("--vectors", help="Add the raw vectors.")] = False,
    mask: Annotated[
        bool, typer.Option("--mask", help="Mask the target, to measure its context alone.")
    ] = False,
    replace: Annotated[
        str | None, typer.Option("--replace", metavar="W", help="Put W in the target's place.")
    ] = None,
    whole_text: Annotated[
        bool, typer.Option("--whole-text", help="Score whole texts, which need no target.")
    ] = False,
    pooling: Annotated[
        Pooling, typer.Option("--pooling", help="For whole texts: all tokens, or the first.")
    ] = Pooling.MEAN,
    word_list: Annotated[
        bool, typer.Option("--word-list", help="Score bare words, one to a row.")
    ] = False,
    plot: Plot = None,
    notes: Notes = False,
    cluster: ClusterAddress = None,
    word: Word = None,
    terms: Terms = None,
    content_words: ContentWords = False,
    drop_unmatched: DropUnmatched = False,
    sample: Sample = None,
    by: By = None,
    seed: Seed = 0,
    text_column: TextColumn = None,
    word_column: WordColumn = None,
) -> None:
    """Place every row of a table on scales. An interrupted run goes on where it stopped."""
    from senselens import corpus
    from senselens.views.output import check_plot

    finding = corpus.Finding(
        word=word,
        terms=corpus.gather_terms(terms),
        content_words=content_words,
        drop_unmatched=drop_unmatched,
        sample=sample,
        by=() if plot and sample is None else by or (),
        seed=seed,
        notes=notes,
        text_column=text_column,
        word_column=word_column,
    )
    task = corpus.Score(
        scales=scale,
        all_scales=all_scales,
        top=top,
        vectors=vectors,
        mask=mask,
        replace=replace,
        word_list=word_list,
        whole_text=pooling.value if whole_text or pooling != Pooling.MEAN else None,
    )
    if plot and output is None:
        raise InputError("The chart is drawn from the written table; give -o too.")
    check_plot(plot)
    table = corpus.prepare(file, task, finding, output)
    group = table.require(by[0]) if by else None
    lens = run(settings, table, task, finding, output, cluster)
    if plot:
        from senselens.views.charts.uses import uses_chart

        scales = lens.space(scale, pooling=task.whole_text or "target").scales
        chart = uses_chart(
            output, scales, by=group, method=settings.method, text_column=text_column
        )
        chart.save(plot)
