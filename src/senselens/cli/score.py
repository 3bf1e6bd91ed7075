"""`senselens score`, and what it shares with `define`."""

import dataclasses
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.finding import By, Input, with_finding_options
from senselens.cli.options import Output, Plot, ScaleNames, with_lens_options
from senselens.errors import InputError
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus.finding import Finding
    from senselens.corpus.task import Task
    from senselens.lens import Lens
    from senselens.tables import Table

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
@with_finding_options()
def score(
    settings: Settings,
    finding: "Finding",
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
    cluster: ClusterAddress = None,
    by: By = None,
) -> None:
    """Place every row of a table on scales. An interrupted run goes on where it stopped."""
    from senselens import corpus
    from senselens.views.output import check_plot

    if by and (finding.sample or not plot):
        finding = dataclasses.replace(finding, by=by)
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
            output, scales, by=group, method=lens.method, text_column=finding.text_column
        )
        chart.save(plot)
