"""Run shards on the workers of a Dask cluster, which save them to a shared file system."""

import os
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from senselens.corpus.checkpoint import RunCheckpoint
from senselens.corpus.query import Finding
from senselens.corpus.shards import Shard
from senselens.corpus.tasks import Task
from senselens.corpus.uses import Corpus
from senselens.corpus.worker import Worker, finder_for
from senselens.errors import InputError, SenselensError, first_line, require
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.record import Record

CONNECT_SECONDS = 10
_SHARDS_PER_WORKER = 3

# In a worker's process: the model of the latest run, which its threads take turns at.
_workers: dict[str, Worker] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class _RunSpec:
    """All that another process needs to do a run's work."""

    run: str
    lens: Pipeline
    """It travels as its settings."""
    task: Task
    finding: Finding


class ClusterRunner:
    """Dask gives a lost worker's shards to another, and saving a shard twice does no harm."""

    def __init__(self, client: Any, spec: _RunSpec) -> None:
        self._client = client
        # Sent once, and made again from this task if the workers that held it are lost.
        self._spec = client.submit(_same, spec, pure=False)
        if not client.nthreads():
            notice("The cluster has no workers yet; waiting for one.")
        self.record: Record = client.submit(_record, self._spec, pure=False).result()

    def run(self, shards: Iterable[Shard], checkpoint: RunCheckpoint) -> Iterator[int]:
        """Yield each shard's height once a worker has saved its result."""
        shards = iter(shards)
        pending = require("distributed", "cluster").as_completed(loop=self._client.loop)
        while True:
            room = _SHARDS_PER_WORKER * max(1, len(self._client.nthreads())) - pending.count()
            for shard in islice(shards, max(0, room)):
                arguments = self._spec, self.record, shard, checkpoint
                pending.add(self._client.submit(_save, *arguments, pure=False))
            if pending.is_empty():
                return
            yield next(pending).result()


@contextmanager
def connect(address: str, lens: Pipeline, task: Task, corpus: Corpus) -> Iterator[ClusterRunner]:
    distributed = require("distributed", "cluster")
    if not address.strip():  # Dask might start a cluster of its own, open to the network
        raise InputError("The cluster's address is blank; give it as tcp://HOST:PORT.")
    if not isinstance(lens.settings.model, str | os.PathLike | None):
        raise InputError("A loaded model cannot go to a cluster; save it and give its folder.")
    finding = replace(corpus.finding, terms=corpus.finder.terms)
    spec = _RunSpec(uuid.uuid4().hex, lens, task, finding)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}; check the address, as tcp://HOST:PORT."
        ) from error
    lost = (
        distributed.KilledWorker,
        distributed.CancelledError,
        distributed.comm.CommClosedError,
    )
    with client:
        try:
            yield ClusterRunner(client, spec)
        except lost as error:
            raise SenselensError(
                f"The cluster lost the work ({first_line(error)}); "
                "check its logs and run this again, which goes on where it stopped."
            ) from error


def _same(spec: _RunSpec) -> _RunSpec:
    return spec


def _worker(spec: _RunSpec) -> Worker:
    if spec.run not in _workers:
        _workers.clear()
        lens = spec.lens
        _workers[spec.run] = Worker(lens, spec.task, finder_for(lens, spec.task, spec.finding))
    return _workers[spec.run]


def _record(spec: _RunSpec) -> Record:
    with _turn:
        return _worker(spec).record


def _save(spec: _RunSpec, record: Record, shard: Shard, checkpoint: RunCheckpoint) -> int:
    if not checkpoint.folder.is_dir():
        raise InputError(f"A worker cannot see {checkpoint.folder}; write to a shared file system.")
    with _turn:
        worker = _worker(spec)
        if differing := [name for name, x in record.items() if worker.record.get(name) != x]:
            raise InputError(
                f"The workers differ in {', '.join(differing)}; give them all the same "
                "model, cache and version, and name the `precision`."
            )
        result = worker.result(shard)
    checkpoint.save(shard, result)
    return shard.inputs.height
