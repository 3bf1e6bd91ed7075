"""Gather the calls of many threads into batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """A call alone starts at once. Those that come while one runs make up the next batch."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: SimpleQueue[tuple[Item, Future[Result]]] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)
        self._idle = threading.Event()
        self._idle.set()

    def __call__(self, item: Item) -> Result:
        future = Future[Result]()
        self._waiting.put((item, future))
        self._thread.submit(self._drain)
        return future.result()

    def wait_until_idle(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _drain(self) -> None:
        self._idle.clear()
        while count := self._waiting.qsize():
            self._run([self._waiting.get() for _ in range(count)])
        self._idle.set()

    def _run(self, calls: list[tuple[Item, Future[Result]]]) -> None:
        try:
            results = list(zip(calls, self._work([item for item, _ in calls]), strict=True))
        except Exception as error:
            if len(calls) == 1:
                calls[0][1].set_exception(error)
            else:  # one caller's fault must not become the others'
                for call in calls:
                    self._run([call])
        else:
            for (_, future), result in results:
                future.set_result(result)
