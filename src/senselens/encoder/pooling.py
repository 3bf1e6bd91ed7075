"""One vector for each target or text: the mean of its tokens."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from senselens.encoder.batch import flatten, to_device
from senselens.encoder.encoder import Encoder
from senselens.encoder.windows import Plan, Reading
from senselens.errors import TargetError
from senselens.progress import progress
from senselens.text.targets import quote
from senselens.text.uses import Use

# Tokenised text takes a hundred times its size, so only this much is tokenised at a time.
_CHUNK_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Pooled:
    """Float32 vectors in the readings' order. Those listed in `problems` are NaN."""

    vectors: np.ndarray
    problems: dict[int, str]


def pool(
    encoder: Encoder,
    readings: Sequence[Reading],
    layers: Sequence[int],
    *,
    average: bool = False,
    label: str | None = None,
) -> Pooled:
    """Vectors of shape (readings, layers, width), or (readings, width) with `average`.

    With a `label`, a progress bar shows.
    """
    shape = (encoder.width,) if average else (len(layers), encoder.width)
    vectors = np.empty((len(readings), *shape), np.float32)
    problems: dict[int, str] = {}
    with progress(label, len(readings)) as advance:
        for chunk, plan in _plans(encoder, readings):
            sums = np.zeros((len(chunk), *shape), np.float32)
            vectors[chunk] = _means(encoder, plan, layers, sums, advance)
            problems.update({chunk[index]: problem for index, problem in plan.problems.items()})
    for index in np.flatnonzero(~np.isfinite(vectors.sum(axis=tuple(range(1, vectors.ndim))))):
        problems.setdefault(int(index), "The model's numbers overflowed; use --precision fp32.")
    return Pooled(vectors, problems)


def pool_uses(
    encoder: Encoder,
    uses: Sequence[Use],
    layers: Sequence[int],
    *,
    average: bool = False,
    label: str | None = None,
) -> np.ndarray:
    """The vectors that `pool` gives for targets, all of which must be readable."""
    readings = [Reading(use.text, (use.start, use.end)) for use in uses]
    pooled = pool(encoder, readings, layers, average=average, label=label)
    if pooled.problems:
        index = min(pooled.problems)
        raise TargetError(f"In {quote(uses[index].marked)}: {pooled.problems[index]}")
    return pooled.vectors


def _plans(encoder: Encoder, readings: Sequence[Reading]) -> Iterator[tuple[list[int], Plan]]:
    """Tokenise each chunk while the model reads the one before."""

    def plan(chunk: list[int]) -> tuple[list[int], Plan]:
        return chunk, encoder.windower.plan([readings[index] for index in chunk])

    first, *rest = _chunks(readings)
    ready = plan(first)
    with ThreadPoolExecutor(1) as background:
        for chunk in rest:
            coming = background.submit(plan, chunk)
            yield ready
            ready = coming.result()
    yield ready


def _chunks(readings: Sequence[Reading]) -> list[list[int]]:
    """The readings' indices. Those of one text stay together, so that it is read once."""
    by_text: dict[str, list[int]] = {}
    for index, reading in enumerate(readings):
        by_text.setdefault(reading.text, []).append(index)
    chunks: list[list[int]] = [[]]
    size = 0
    for text in sorted(by_text, key=len):
        if size > _CHUNK_CHARACTERS:
            chunks.append([])
            size = 0
        chunks[-1] += by_text[text]
        size += len(text) + 10 * len(by_text[text])
    return chunks


def _means(
    encoder: Encoder,
    plan: Plan,
    layers: Sequence[int],
    sums: np.ndarray,
    advance: Callable[[int], None],
) -> np.ndarray:
    """Add each row to its reading in `sums`, and divide by how many there were."""

    def owners(indices: list[int]) -> np.ndarray:
        return flatten(plan.owners[index] for index in indices)

    def add_up(indices: list[int], states: torch.Tensor) -> torch.Tensor:
        readings, places = np.unique(owners(indices), return_inverse=True)
        rows = states if states.ndim == sums.ndim else states.mean(dim=1)
        totals = rows.new_zeros(len(readings), *rows.shape[1:])
        return totals.index_add_(0, to_device(places, encoder.device), rows)

    counts = np.zeros(len(sums), np.float32)
    parts = []
    for indices, totals in encoder.run(plan.windows, layers, add_up):
        readings, rows = np.unique(owners(indices), return_counts=True)
        advance(int(np.count_nonzero(counts[readings] == 0)))
        counts[readings] += rows
        parts.append((readings, totals))
    for readings, totals in parts:  # only now, since fetching from a GPU waits for it
        sums[readings] += totals.cpu().numpy()
    counts[counts == 0] = np.nan
    return (sums.T / counts).T
