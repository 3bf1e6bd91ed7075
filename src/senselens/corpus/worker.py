"""Turn shards into results with one model. The same worker runs here and on a cluster."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import polars as pl

from senselens.corpus.checkpoint import RunCheckpoint
from senselens.corpus.query import Finding
from senselens.corpus.shards import Shard
from senselens.corpus.targets import OK
from senselens.corpus.tasks import Task, TaskResult, UseReader
from senselens.corpus.uses import UseFinder, UseTable
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.record import Record
from senselens.text.uses import Use
from senselens.threads import numpy_on_one_core

TASK_PREFIX = "="
"""Marks a task's columns in a result, since a user's scale may have any name."""

_USES_AT_ONCE = {"cpu": 4096, "cuda": 65_536}


class Worker:
    """A result has the columns of `UseTable.frame`, and then the task's."""

    def __init__(self, lens: Pipeline, task: Task, finder: UseFinder) -> None:
        self._lens, self._finder, self._reader = lens, finder, task.reader(lens)
        self.record: Record = lens.record | self._reader.record

    def result(self, shard: Shard) -> pl.DataFrame:
        with old_objects_frozen():
            return self._read(self._finder.find(shard))

    def results(self, shards: Iterable[Shard]) -> Iterator[tuple[Shard, pl.DataFrame]]:
        """Read each shard from disk and find its uses while the model has the one before."""
        found = ((shard, self._finder.find(shard)) for shard in shards)
        with ThreadPoolExecutor(1) as background:
            coming = background.submit(next, found, None)
            while (ready := coming.result()) is not None:
                coming = background.submit(next, found, None)
                yield ready[0], self._read(ready[1])

    def _read(self, found: UseTable) -> pl.DataFrame:
        places = [at for at, use in enumerate(found.uses) if use is not None]
        read = read_uses(self._lens, self._reader, [use for use in found.uses if use is not None])
        statuses, notes = found.frame["status"].to_list(), found.frame["note"].to_list()
        for at, problem in read.problems.items():
            statuses[places[at]] = problem
        for at, note in read.notes.items():
            notes[places[at]] = "; ".join(filter(None, [notes[places[at]], note]))
        status = pl.Series("status", statuses, pl.String)
        sources = pl.Series(dtype=pl.Int64).clear(len(statuses))
        if places:
            sources = sources.scatter(places, range(len(places))).set(status != OK, None)
        frame = read.frame.rename(lambda name: TASK_PREFIX + name).select(pl.all().gather(sources))
        return found.frame.with_columns(status, pl.Series("note", notes, pl.String)).hstack(frame)


def read_uses(
    lens: Pipeline, reader: UseReader, uses: Sequence[Use], label: str | None = None
) -> TaskResult:
    """A task's columns for any number of uses. Tables and studies all read their uses here."""
    device = lens.encoder.device.type
    step = _USES_AT_ONCE.get(device, _USES_AT_ONCE["cpu"])
    frames, problems, notes = [], dict[int, str](), dict[int, str]()
    with progress(label, len(uses)) as advance:
        for first in range(0, len(uses) or 1, step):
            with numpy_on_one_core() if device == "cpu" else nullcontext():
                part = reader.read(uses[first : first + step])
            frames.append(part.frame)
            problems |= {first + at: problem for at, problem in part.problems.items()}
            notes |= {first + at: note for at, note in part.notes.items()}
            advance(part.frame.height)
    return TaskResult(pl.concat(frames), problems, notes)


@contextmanager
def old_objects_frozen() -> Iterator[None]:
    """Keep the garbage collector off what exists already.

    Walking PyTorch's objects again and again takes it 30 microseconds a row, more than a GPU needs.
    """
    if gc.get_freeze_count():  # Unfreezing would also undo what the caller froze.
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def finder_for(lens: Pipeline, task: Task, finding: Finding) -> UseFinder:
    return UseFinder(
        finding, lens.dictionary, lemmas=task.needs_lemmas, whole_text=not task.has_targets
    )


class LocalRunner:
    """Runs shards in this process."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self.record = worker, worker.record

    def run(self, shards: Iterable[Shard], checkpoint: RunCheckpoint) -> Iterator[int]:
        """Yield each shard's height. Its result is saved while the model has the next."""
        with ThreadPoolExecutor(1) as background:
            saving = None
            for shard, result in self._worker.results(shards):
                if saving:
                    saving.result()
                saving = background.submit(checkpoint.save, shard, result)
                yield shard.inputs.height
            if saving:
                saving.result()
