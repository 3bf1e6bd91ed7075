"""A batch for each core of a processor, which is a tenth faster than all cores on each batch."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier

import torch

BATCH_TOKENS = 512


def for_tokens(tokens: int) -> ThreadPoolExecutor | None:
    """A thread for each core that torch may use, if there is enough work to keep all busy."""
    cores = torch.get_num_threads()
    if cores == 1 or tokens < 4 * cores * BATCH_TOKENS:
        return None
    return _threads(cores, os.getpid())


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
