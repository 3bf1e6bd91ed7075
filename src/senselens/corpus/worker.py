"""Turn shards into results with one model. The same worker runs here and on a cluster."""

import gc
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

import polars as pl

from senselens.cores import numpy_on_one_core
from senselens.corpus.finder import Finder, Found
from senselens.corpus.finding import Finding
from senselens.corpus.rows import OK
from senselens.corpus.shards import Shard
from senselens.corpus.task import Task
from senselens.pipeline import Pipeline

VALUE = "="
"""Marks a task's columns in a result, since a user's scale may have any name."""

_USES_AT_ONCE = {"cpu": 4096, "cuda": 65_536}


class Worker:
    """A result has the columns of `Found.frame`, and then the task's."""

    def __init__(self, lens: Pipeline, task: Task, finder: Finder) -> None:
        self._finder = finder
        self._reader = task.reader(lens)
        self._step = _USES_AT_ONCE.get(lens.encoder.device.type, _USES_AT_ONCE["cpu"])
        self._sharing = numpy_on_one_core if lens.encoder.device.type == "cpu" else nullcontext
        self.record: dict[str, Any] = lens.record | self._reader.record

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

    def _read(self, found: Found) -> pl.DataFrame:
        places = [at for at, use in enumerate(found.uses) if use is not None]
        uses = [use for use in found.uses if use is not None]
        statuses, notes = found.frame["status"].to_list(), found.frame["note"].to_list()
        parts = []
        for first in range(0, len(uses) or 1, self._step):
            with self._sharing():
                values = self._reader.read(uses[first : first + self._step])
            parts.append(values.frame)
            for at, problem in values.problems.items():
                statuses[places[first + at]] = problem
            for at, note in values.notes.items():
                place = places[first + at]
                notes[place] = f"{notes[place]}; {note}" if notes[place] else note
        status = pl.Series("status", statuses, pl.String)
        sources = pl.Series(dtype=pl.Int64).clear(len(statuses))
        if places:
            sources = sources.scatter(places, range(len(places))).set(status != OK, None)
        frame = pl.concat(parts).rename(lambda name: VALUE + name).select(pl.all().gather(sources))
        return found.frame.with_columns(status, pl.Series("note", notes, pl.String)).hstack(frame)


@contextmanager
def old_objects_frozen() -> Iterator[None]:
    """Keep the garbage collector off what exists already.

    Walking PyTorch's objects again and again takes it 30 microseconds a row, more than a GPU needs.
    """
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def finder_for(lens: Pipeline, task: Task, finding: Finding) -> Finder:
    return Finder(
        finding, lens.dictionary, lemmas=task.needs_lemmas, whole_text=not task.has_targets
    )
