"""Inputs and a stopwatch that several benchmarks share."""

import random
import time
from collections.abc import Callable
from pathlib import Path

from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.tagged import read_tagged
from senselens.text.uses import Use


def natural_uses(data: Path, count: int, *, seed: int = 0) -> list[Use]:
    """Different SemCor sentences, each with one tagged word. They repeat past about 35,000."""
    tagged = read_tagged(data / "semcor", open_dictionary())
    random.Random(seed).shuffle(tagged)
    uses = list({item.use.text: item.use for item in tagged}.values())
    random.Random(seed).shuffle(uses)
    return [uses[index % len(uses)] for index in range(count)]


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started
