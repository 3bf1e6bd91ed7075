"""`score` and `define`, which are methods of `Lens`."""

from collections.abc import Iterable
from typing import Any, TypedDict, Unpack, overload

import polars as pl

from senselens.corpus.output import Summary
from senselens.corpus.query import Finding
from senselens.corpus.run import OnProgress, run_task
from senselens.corpus.tasks import DefineTask, ScoreTask, whole_text_pooling
from senselens.pipeline import Pipeline
from senselens.scales.catalogue import ScaleNames
from senselens.settings import FilePath
from senselens.tables import TableLike


class _RunOptions(TypedDict, total=False):
    word: str | None
    terms: FilePath | Iterable[str] | None
    finding: Finding | None
    top: int
    on_progress: OnProgress | None


class _ScoreOptions(_RunOptions, total=False):
    reading: str
    all_scales: bool
    vectors: bool
    mask: bool
    replace: str | None
    whole_text: bool | str
    word_list: bool


class _DefineOptions(_RunOptions, total=False):
    open: bool


@overload
def score(
    lens: Pipeline,
    table: TableLike,
    scales: ScaleNames = None,
    *,
    out: FilePath,
    cluster: str | None = None,
    **options: Unpack[_ScoreOptions],
) -> Summary: ...
@overload
def score(
    lens: Pipeline, table: TableLike, scales: ScaleNames = None, **options: Unpack[_ScoreOptions]
) -> pl.DataFrame: ...
def score(
    lens: Pipeline,
    table: TableLike,
    scales: ScaleNames = None,
    *,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: Finding | None = None,
    reading: str = "word",
    all_scales: bool = False,
    top: int = 0,
    vectors: bool = False,
    mask: bool = False,
    replace: str | None = None,
    whole_text: bool | str = False,
    word_list: bool = False,
    out: FilePath | None = None,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Any:
    """The table with a column for each scale: a frame, or with `out` a file and its `Summary`.

    A pandas frame comes back as one. `word` and `terms` are short for those of `finding`. `top`
    adds each row's most telling scales, `all_scales` every scale, and `vectors` the vectors.
    The `reading` is `word`, or `framing` for what each text says of its target.
    `mask` and `replace` hide the target from the model. `whole_text` scores texts, by the `mean` of
    their tokens or by the `first`, and `word_list` scores bare words.
    """
    task = ScoreTask(
        scales=scales,
        reading=reading,
        all_scales=all_scales,
        top=top,
        vectors=vectors,
        mask=mask,
        replace=replace,
        word_list=word_list,
        whole_text=whole_text_pooling(whole_text),
    )
    finding = Finding.of(finding, word=word, terms=terms)
    return run_task(lens, table, task, finding, out=out, cluster=cluster, on_progress=on_progress)


@overload
def define(
    lens: Pipeline,
    table: TableLike,
    *,
    out: FilePath,
    cluster: str | None = None,
    **options: Unpack[_DefineOptions],
) -> Summary: ...
@overload
def define(lens: Pipeline, table: TableLike, **options: Unpack[_DefineOptions]) -> pl.DataFrame: ...
def define(
    lens: Pipeline,
    table: TableLike,
    *,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: Finding | None = None,
    top: int = 1,
    open: bool = False,
    out: FilePath | None = None,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Any:
    """The table with each row's `top` definitions. The other options are those of `score`.

    With `open`, definitions come from the whole dictionary and not only from the word's entry.
    """
    task, finding = DefineTask(top=top, open=open), Finding.of(finding, word=word, terms=terms)
    return run_task(lens, table, task, finding, out=out, cluster=cluster, on_progress=on_progress)
