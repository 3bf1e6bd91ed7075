"""What the server holds between requests: batches, states and the shelf."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import HTTPException

from senselens import Use
from senselens.encoder import VectorCache, read_vectors
from senselens.web.batcher import Batcher
from senselens.web.shelf import PLACES, Shelf


def test_calls_that_wait_form_one_batch_and_a_fault_stays_with_its_caller():
    batches, started, go = [], threading.Event(), threading.Event()

    def halve(numbers):
        batches.append(sorted(numbers))
        started.set()
        go.wait()
        return [2 / number for number in numbers]

    batcher = Batcher(halve)
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(batcher, 1)]
        started.wait()
        calls += [pool.submit(batcher, number) for number in (2, 4, 0)]
        while batcher._waiting.qsize() < 3:
            go.wait(0.001)
        go.set()
    assert batches[:2] == [[1], [0, 2, 4]]
    assert [call.result() for call in calls[:3]] == [2, 1, 0.5]
    assert isinstance(calls[3].exception(), ZeroDivisionError)


def test_the_least_used_text_makes_room(small_lens, passes):
    one_text = 3 * 4 * 32 * 4  # tokens, layers, width, bytes
    cache = VectorCache(2 * one_text, tokens=True)
    counts = []
    for text in ("hot", "cold", "hot", "warm", "hot", "cold", "too long to be kept at all"):
        read = read_vectors(small_lens.encoder, [Use(text, 0, 3)], range(4), cache=cache)
        assert read.vectors.shape == (1, 4, 32)
        counts.append(len(passes))
    assert counts == [1, 2, 2, 3, 3, 4, 5]


def test_the_shelf_is_bounded_in_number_and_time():
    shelf = Shelf("table")
    first, second, *_ = (shelf.put(number) for number in range(PLACES))
    assert shelf.get(first) == 0
    shelf.put(99)
    assert (first in shelf, second in shelf) == (True, False)
    brief = Shelf("table", seconds=0)
    with pytest.raises(HTTPException, match="no longer kept"):
        brief.get(brief.put(1))
