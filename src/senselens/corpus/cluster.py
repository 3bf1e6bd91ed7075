"""Run shards on the workers of a Dask cluster, which save them to a shared file system."""

import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from senselens.corpus.finding import Finding
from senselens.corpus.job import Job
from senselens.corpus.shards import Shard
from senselens.corpus.task import Task
from senselens.corpus.work import Work
from senselens.corpus.worker import Worker, finder_for
from senselens.errors import InputError, SenselensError, first_line, require
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.settings import Settings

CONNECT_SECONDS = 10
_SHARDS_PER_WORKER = 3

# In a worker's process: the model of the latest run, which its threads take turns at.
_workers: dict[str, Worker] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class _Order:
    """All that another process needs to do a run's work."""

    run: str
    make_lens: Callable[[Settings], Pipeline]
    settings: Settings
    task: Task
    finding: Finding


class Cluster:
    """Dask gives a lost worker's shards to another, and saving a shard twice does no harm."""

    def __init__(self, client: Any, order: _Order) -> None:
        self._client = client
        # Sent once, and made again from this task if the workers that held it are lost.
        self._order = client.submit(_same, order, pure=False)
        if not client.nthreads():
            notice("The cluster has no workers yet; waiting for one.")
        self.record: dict[str, Any] = client.submit(_record, self._order, pure=False).result()

    def run(self, shards: Iterable[Shard], work: Work) -> Iterator[int]:
        """Yield each shard's height once a worker has saved its result."""
        shards = iter(shards)
        pending = require("distributed", "cluster").as_completed(loop=self._client.loop)
        while True:
            room = _SHARDS_PER_WORKER * max(1, len(self._client.nthreads())) - pending.count()
            for shard in islice(shards, max(0, room)):
                arguments = self._order, self.record, shard, work
                pending.add(self._client.submit(_save, *arguments, pure=False))
            if pending.is_empty():
                return
            yield next(pending).result()


@contextmanager
def connect(address: str, lens: Pipeline, task: Task, job: Job) -> Iterator[Cluster]:
    distributed = require("distributed", "cluster")
    if not address.strip():  # Dask might start a cluster of its own, open to the network
        raise InputError("The cluster's address is blank; give it as tcp://HOST:PORT.")
    if not isinstance(lens.settings.model, str | os.PathLike | None):
        raise InputError("A loaded model cannot go to a cluster; save it and give its folder.")
    finding = replace(job.finding, terms=job.finder.terms)
    order = _Order(
        uuid.uuid4().hex, type(lens).from_settings, lens.settings.portable(), task, finding
    )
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
            yield Cluster(client, order)
        except lost as error:
            raise SenselensError(
                f"The cluster lost the work ({first_line(error)}); "
                "check its logs and run this again, which goes on where it stopped."
            ) from error


def _same(order: _Order) -> _Order:
    return order


def _worker(order: _Order) -> Worker:
    if order.run not in _workers:
        _workers.clear()
        lens = order.make_lens(order.settings)
        _workers[order.run] = Worker(lens, order.task, finder_for(lens, order.task, order.finding))
    return _workers[order.run]


def _record(order: _Order) -> dict[str, Any]:
    with _turn:
        return _worker(order).record


def _save(order: _Order, record: dict[str, Any], shard: Shard, work: Work) -> int:
    if not work.folder.is_dir():
        raise InputError(f"A worker cannot see {work.folder}; write to a shared file system.")
    with _turn:
        worker = _worker(order)
        if differing := [name for name in record if worker.record[name] != record[name]]:
            raise InputError(
                f"The workers differ in {', '.join(differing)}; give them all the same "
                "model, cache and version, and name the `precision`."
            )
        result = worker.result(shard)
    work.save(shard, result)
    return shard.inputs.height
