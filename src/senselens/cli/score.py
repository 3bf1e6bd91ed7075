"""`senselens score`."""

import dataclasses
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.finding import By, Input, with_finding_options
from senselens.cli.options import Output, Plot, Reading, ScaleNames, with_lens_options
from senselens.errors import InputError
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus.query import Finding

ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on.")
]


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
    reading: Reading = "word",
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
    from senselens.corpus import open_corpus
    from senselens.lens import Lens
    from senselens.views.output import check_plot

    if plot and output is None:
        raise InputError("The chart is drawn from the written table; give -o too.")
    if plot and len(by or ()) > 1:
        raise InputError("A chart has one column of groups; give --by once.")
    check_plot(plot)
    if by and plot and file != "-":
        # A mistyped column is named before the run.
        open_corpus(settings.table_file(file), finding).require(by[0])
    if by and (finding.sample or not plot):
        finding = dataclasses.replace(finding, by=by)
    lens, is_whole = Lens.from_settings(settings), whole_text or pooling != Pooling.MEAN
    lens.score(
        file,
        scale,
        finding=finding,
        reading=reading,
        all_scales=all_scales,
        top=top,
        vectors=vectors,
        mask=mask,
        replace=replace,
        word_list=word_list,
        whole_text=is_whole and pooling.value,
        out=output or "-",
        cluster=cluster,
    )
    if plot:
        from senselens.views.charts.uses import uses_chart

        scales = lens.catalogue.named(scale)
        chart = uses_chart(
            output,
            scales,
            by=by[0] if by else None,
            method=lens.method,
            text_column=finding.text_column,
        )
        chart.save(plot)
