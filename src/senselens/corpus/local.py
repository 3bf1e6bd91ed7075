"""Run shards in this process."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from senselens.corpus.shards import Shard
from senselens.corpus.work import Work
from senselens.corpus.worker import Worker


class Local:
    def __init__(self, worker: Worker) -> None:
        self._worker, self.record = worker, worker.record

    def run(self, shards: Iterable[Shard], work: Work) -> Iterator[int]:
        """Yield each shard's height. Its result is saved while the model has the next."""
        with ThreadPoolExecutor(1) as background:
            saving = None
            for shard, result in self._worker.results(shards):
                if saving:
                    saving.result()
                saving = background.submit(work.save, shard, result)
                yield shard.inputs.height
            if saving:
                saving.result()
