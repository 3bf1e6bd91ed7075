"""Run a task over a whole table: into a frame, or streamed into a file and resumable."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from senselens.corpus.checkpoint import RunCheckpoint, resumable
from senselens.corpus.cluster import ClusterRunner, connect
from senselens.corpus.output import COUNTED, OutputColumns, Summary
from senselens.corpus.query import Finding
from senselens.corpus.scored import remember, run_columns, score_runs
from senselens.corpus.shards import Shard
from senselens.corpus.tasks import ScoreTask, Task, adapt_to_table
from senselens.corpus.uses import Corpus, input_record, open_corpus
from senselens.corpus.worker import LocalRunner, Worker, finder_for, old_objects_frozen
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.progress import notice, progress
from senselens.record import Record
from senselens.settings import FilePath
from senselens.store import digest
from senselens.tables import (
    Table,
    TableLike,
    check_not_input,
    check_output,
    is_frame,
    plain,
    with_added,
    write_table,
)
from senselens.tables.write import STDOUT

OnProgress = Callable[[int, int], None]
"""Told how many input rows are done, and of how many. An error that it raises ends the run."""

Runner = LocalRunner | ClusterRunner


def run_task(
    lens: Pipeline,
    table: TableLike,
    task: Task,
    finding: Finding,
    *,
    out: FilePath | None = None,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Any:
    """The table with our columns as a frame, or with `out` as a file and its `Summary`.

    The table and the output are checked before the model is loaded.
    """
    if cluster is not None and not _path(out):
        raise InputError("A cluster's workers save their results beside the output; give `out`.")
    check_output(out)
    check_not_input([table, finding.terms, *lens.settings.inputs], [out])
    word_list = isinstance(task, ScoreTask) and task.word_list
    opened = open_corpus(table, finding, skip=_path(out), word_list=word_list)
    if out is not None and not opened.height:
        raise InputError(f"{opened.name} has no rows below its header; check the file.")
    task, finding = adapt_to_table(opened, task, finding)
    corpus = Corpus(opened, finding, finder_for(lens, task, finding))
    if out is None:
        return _to_frame(lens, corpus, task, table, on_progress)
    if finding.sample is None and not finding.drop_unmatched:
        check_output(out, opened)
    return _to_file(lens, corpus, task, out, score_runs(table), cluster, on_progress)


def _to_frame(
    lens: Pipeline, corpus: Corpus, task: Task, given: TableLike, on_progress: OnProgress | None
) -> Any:
    """A pandas frame if one was `given`, and else a Polars frame."""
    table, worker = corpus.table, Worker(lens, task, corpus.finder)
    size = corpus.shard_size(worker.record["device"])
    shards = corpus.shards(size) if table.height else [Shard(0, pl.DataFrame())]
    results = []
    with progress("Reading rows", table.height) as advance, old_objects_frozen():
        for shard, result in worker.results(shards):
            results.append(result)
            advance(shard.inputs.height)
            if on_progress:
                on_progress(shard.first + shard.inputs.height, table.height)
    summary = Summary.of(results, with_forms=bool(corpus.finder.terms))
    if table.height:
        summary.report(corpus.finder.terms)
    columns = OutputColumns.of(corpus, task, summary, results[0].columns)
    positions, added = columns.added(pl.concat(results))
    if isinstance(task, ScoreTask):
        record = worker.record | input_record(table, corpus.finding)
        remember(record | {"columns": columns.of_scales(record["scales"])}, added)
    if not is_frame(given):
        rows = (rows.frame for rows in table.batches())
        given = plain(pl.concat([pl.DataFrame(schema=table.schema), *rows]))
    return with_added(given, positions, added)


def _to_file(
    lens: Pipeline,
    corpus: Corpus,
    task: Task,
    out: FilePath,
    earlier: list[Record],
    cluster: str | None,
    on_progress: OnProgress | None,
) -> Summary:
    """Write to `out`, or with `-` to standard output. `earlier` describes the input's scores."""
    table, source = corpus.table, input_record(corpus.table, corpus.finding)
    checksum = source["input"]["checksum"]
    with _runner(lens, task, corpus, cluster) as runner:
        size, record = corpus.shard_size(runner.record["device"]), runner.record | source
        # The name of the input does not bear on the results, so it may change between runs.
        identity = digest([{**record, "input": checksum}, size, version("senselens")])
        with _checkpoint(_path(out), identity) as checkpoint, old_objects_frozen():
            _finish_shards(corpus, size, runner, checkpoint, on_progress)
            finished = list(checkpoint.finished().items())
            counted = (checkpoint.load(*rows, COUNTED) for rows in finished)
            summary = Summary.of(counted, with_forms=bool(corpus.finder.terms))
            if not summary.ok:
                shutil.rmtree(checkpoint.folder)
                summary.report(corpus.finder.terms)
            columns = OutputColumns.of(corpus, task, summary, checkpoint.load(*finished[0]).columns)
            record |= {"statuses": summary.statuses, "notes": summary.notes}
            if summary.forms:
                record["forms"] = summary.forms
            if isinstance(task, ScoreTask):
                record["columns"] = columns.of_scales(record["scales"])
            if earlier:
                record["earlier"] = [
                    run | {"columns": run_columns(run, table), "earlier": [], "output": {}}
                    for run in earlier
                ]
            with progress("Writing" if _path(out) else None, table.height) as advance:
                frames = _joined(corpus, columns, size, checkpoint, advance)
                write_table(_if_unchanged(frames, table, checksum, checkpoint), out, record=record)
    summary.report(corpus.finder.terms)
    return summary


@contextmanager
def _runner(lens: Pipeline, task: Task, corpus: Corpus, address: str | None) -> Iterator[Runner]:
    if address is None:
        yield LocalRunner(Worker(lens, task, corpus.finder))
    else:
        with connect(address, lens, task, corpus) as cluster:
            yield cluster


@contextmanager
def _checkpoint(out: Path | None, identity: str) -> Iterator[RunCheckpoint]:
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            yield RunCheckpoint(Path(folder))
    else:
        with resumable(out, identity) as checkpoint:
            yield checkpoint


def _finish_shards(
    corpus: Corpus,
    size: int,
    runner: Runner,
    checkpoint: RunCheckpoint,
    on_progress: OnProgress | None,
) -> None:
    finished = checkpoint.resumed()
    done, total = sum(finished.values()), corpus.table.height
    if done:
        notice(f"Resuming: {done:,} of {total:,} rows are done.")
    waiting = (shard for shard in corpus.shards(size) if shard.first not in finished)
    with progress("Reading rows", total - done) as advance:
        for height in runner.run(waiting, checkpoint):
            done += height
            advance(height)
            if on_progress:
                on_progress(done, total)


def _joined(
    corpus: Corpus,
    columns: OutputColumns,
    size: int,
    checkpoint: RunCheckpoint,
    advance: Callable[[int], None],
) -> Iterator[pl.DataFrame]:
    """The user's cells are not saved with the results, but read again."""
    for rows, shard in corpus.pieces(size):
        yield from columns.joined(rows, shard, checkpoint.load(shard.first, rows.height))
        advance(rows.height)


def _if_unchanged(
    frames: Iterator[pl.DataFrame], table: Table, checksum: str, checkpoint: RunCheckpoint
) -> Iterator[pl.DataFrame]:
    """Results fit their rows only while the input is what it was, up to the last one written."""
    _check_unchanged(table, checksum, checkpoint)
    yield from frames
    _check_unchanged(table, checksum, checkpoint)


def _check_unchanged(table: Table, checksum: str, checkpoint: RunCheckpoint) -> None:
    if table.checksum() != checksum:
        shutil.rmtree(checkpoint.folder)
        raise InputError(f"{table.name} changed during the run; run this again.")


def _path(name: FilePath | None) -> Path | None:
    return None if name is None or os.fspath(name) == STDOUT else Path(name).expanduser().absolute()
