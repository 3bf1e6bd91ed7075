"""A batch for each core of a processor, which is a tenth faster than all cores on each batch."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")

BATCH_TOKENS = 512
_FEWEST_TOKENS = 128  # with fewer, a core waits for the weights to come from memory


def batch_tokens(lengths: np.ndarray) -> int | None:
    """Tokens a batch, if windows of these lengths make four batches for each of several cores."""
    cores = torch.get_num_threads()
    share = min(BATCH_TOKENS, int(lengths.sum()) // (4 * cores))
    least = min(BATCH_TOKENS, lengths.max(initial=_FEWEST_TOKENS))
    return share if cores > 1 and share >= least else None


def in_order(read: Callable[[list[int]], T], batches: Iterable[list[int]]) -> Iterator[T]:
    """Only a few batches run ahead, so a caller that pauses or stops frees the cores."""
    pool, ahead = threads(), 2 * torch.get_num_threads()
    coming: deque[Future[T]] = deque()
    for batch in batches:
        coming.append(pool.submit(read, batch))
        if len(coming) > ahead:
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()


def threads() -> ThreadPoolExecutor:
    """One for each core that torch may use."""
    return _threads(torch.get_num_threads(), os.getpid())


@cache
def _threads(count: int, process: int) -> ThreadPoolExecutor:
    """Kept, because each thread compiles its own kernels. A forked process needs new ones."""
    started = Barrier(count)

    def keep_to_one_core(_: int) -> None:
        torch.get_num_threads()  # a thread's first call takes the default, and would undo the next
        torch.set_num_threads(1)
        started.wait()

    threads = ThreadPoolExecutor(count, "senselens-stream")
    list(threads.map(keep_to_one_core, range(count)))
    torch.set_num_threads(count)  # they also changed the default for threads that start later
    return threads
