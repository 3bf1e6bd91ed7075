"""A task over a whole table, into a file: streamed, and resumed after any interruption."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from senselens.corpus.cluster import Cluster, connect
from senselens.corpus.finding import Finding
from senselens.corpus.in_memory import OnProgress, run_to_frame
from senselens.corpus.job import Job, open_corpus
from senselens.corpus.local import Local
from senselens.corpus.output import Columns
from senselens.corpus.shards import Layout
from senselens.corpus.summary import COUNTED, Summary
from senselens.corpus.task import Task
from senselens.corpus.word_lists import fitted
from senselens.corpus.work import Work, resumable
from senselens.corpus.worker import Worker, finder_for, old_objects_frozen
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.progress import notice, progress
from senselens.settings import FilePath
from senselens.store import digest
from senselens.tables import Table, TableLike, check_not_input, check_output, write_table
from senselens.tables.write import STDOUT

Runner = Local | Cluster


def run(
    lens: Pipeline,
    table: TableLike,
    task: Task,
    finding: Finding,
    *,
    out: FilePath | None = None,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Any:
    """The table with our columns as a frame, or with `out` as a file and its `Summary`."""
    if out is None and cluster is None:
        return run_to_frame(lens, table, task, finding, on_progress=on_progress)
    out = out or STDOUT
    return run_to_file(lens, table, task, finding, out, cluster=cluster, on_progress=on_progress)


def prepare(table: TableLike, task: Task, finding: Finding, out: FilePath | None) -> Table:
    """Open the table and check the output, which needs no model."""
    check_output(out)
    check_not_input(table, out)
    opened = open_corpus(table, finding, skip=_path(out))
    if not opened.height:
        raise InputError(f"{opened.name} has no rows below its header; check the file.")
    Layout.of(opened, fitted(opened, task, finding)[1])  # names a missing column
    if finding.sample is None and not finding.drop_unmatched:
        check_output(out, opened)
    return opened


def run_to_file(
    lens: Pipeline,
    table: TableLike,
    task: Task,
    finding: Finding,
    out: FilePath,
    *,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Write the table with our columns to `out`, or with `-` to standard output."""
    opened = prepare(table, task, finding, out)
    task, finding = fitted(opened, task, finding)
    job = Job(opened, finding, finder_for(lens, task, finding))
    if cluster is not None and not _path(out):
        raise InputError("A cluster's workers save their results beside the output; give `out`.")
    checksum = job.table.checksum()
    with _runner(lens, task, job, cluster) as runner:
        size = job.shard_size(runner.record["device"])
        record = runner.record | job.record
        record["input"]["checksum"] = checksum
        # The name of the input does not bear on the results, so it may change between runs.
        identity = digest([record | {"input": checksum}, size, version("senselens")])
        with _work(_path(out), identity) as work, old_objects_frozen():
            _finish_shards(job, size, runner, work, on_progress)
            summary = Summary.of(work.load(*rows, COUNTED) for rows in work.finished().items())
            if not summary.ok:
                shutil.rmtree(work.folder)
                summary.report()
            record |= {"statuses": summary.statuses, "notes": summary.notes}
            with progress("Writing" if _path(out) else None, job.table.height) as advance:
                frames = _joined(job, task, size, work, summary, advance)
                write_table(_if_unchanged(frames, job.table, checksum, work), out, record=record)
    summary.report()
    return summary


@contextmanager
def _runner(lens: Pipeline, task: Task, job: Job, address: str | None) -> Iterator[Runner]:
    if address is None:
        yield Local(Worker(lens, task, job.finder))
    else:
        with connect(address, lens, task, job) as cluster:
            yield cluster


@contextmanager
def _work(out: Path | None, identity: str) -> Iterator[Work]:
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            yield Work(Path(folder))
    else:
        with resumable(out, identity) as work:
            yield work


def _finish_shards(
    job: Job, size: int, runner: Runner, work: Work, on_progress: OnProgress | None
) -> None:
    finished = work.resumed()
    done, total = sum(finished.values()), job.table.height
    if done:
        notice(f"Resuming: {done:,} of {total:,} rows are done.")
    waiting = (shard for shard in job.shards(size) if shard.first not in finished)
    with progress("Reading rows", total - done) as advance:
        for height in runner.run(waiting, work):
            done += height
            advance(height)
            if on_progress:
                on_progress(done, total)


def _joined(
    job: Job, task: Task, size: int, work: Work, summary: Summary, advance: Callable[[int], None]
) -> Iterator[pl.DataFrame]:
    """The user's cells are not saved with the results, but read again."""
    columns = None
    for rows, shard in job.pieces(size):
        result = work.load(shard.first, rows.height)
        columns = columns or Columns.of(job, task, summary, result.columns)
        yield from columns.joined(rows, shard, result)
        advance(rows.height)


def _if_unchanged(
    frames: Iterator[pl.DataFrame], table: Table, checksum: str, work: Work
) -> Iterator[pl.DataFrame]:
    """Results fit their rows only while the input is what it was, up to the last one written."""
    _check_unchanged(table, checksum, work)
    yield from frames
    _check_unchanged(table, checksum, work)


def _check_unchanged(table: Table, checksum: str, work: Work) -> None:
    if table.checksum() != checksum:
        shutil.rmtree(work.folder)
        raise InputError(f"{table.name} changed during the run; run this again.")


def _path(name: FilePath | None) -> Path | None:
    return None if name is None or os.fspath(name) == STDOUT else Path(name).expanduser().absolute()
