"""A task over a whole table, into a frame."""

from collections.abc import Callable
from typing import Any

import polars as pl

from senselens.corpus.finding import Finding
from senselens.corpus.job import Job, open_corpus
from senselens.corpus.output import Columns
from senselens.corpus.shards import Shard
from senselens.corpus.summary import Summary
from senselens.corpus.task import Task
from senselens.corpus.word_lists import fitted
from senselens.corpus.worker import Worker, finder_for, old_objects_frozen
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.tables import TableLike, is_frame, plain, with_added

OnProgress = Callable[[int, int], None]
"""Told how many input rows are done, and of how many. An error that it raises ends the run."""


def run_to_frame(
    lens: Pipeline,
    table: TableLike,
    task: Task,
    finding: Finding,
    *,
    on_progress: OnProgress | None = None,
) -> Any:
    """The table with our columns: a pandas frame if it was one, and else a Polars frame."""
    opened = open_corpus(table, finding)
    task, finding = fitted(opened, task, finding)
    job = Job(opened, finding, finder_for(lens, task, finding))
    worker = Worker(lens, task, job.finder)
    size = job.shard_size(worker.record["device"])
    shards = job.shards(size) if job.table.height else [Shard(0, pl.DataFrame())]
    results = []
    with progress("Reading rows", job.table.height) as advance, old_objects_frozen():
        for shard, result in worker.results(shards):
            results.append(result)
            advance(shard.inputs.height)
            if on_progress:
                on_progress(shard.first + shard.inputs.height, job.table.height)
    summary = Summary.of(results)
    if job.table.height:
        summary.report()
    positions, added = Columns.of(job, task, summary, results[0].columns).added(pl.concat(results))
    if not is_frame(table):
        rows = (rows.frame for rows in job.table.batches())
        table = plain(pl.concat([pl.DataFrame(schema=job.table.schema), *rows]))
    return with_added(table, positions, added)
