"""The one way from uses to vectors: the mean of a target's or a text's tokens."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from senselens import store
from senselens.encoder.batch import flatten, to_device
from senselens.encoder.cache import VectorCache
from senselens.encoder.encoder import Encoder
from senselens.encoder.windows import Plan, Reading, Window, reading_of
from senselens.errors import TargetError
from senselens.progress import progress
from senselens.text.sentences import in_its_sentence
from senselens.text.targets import quote
from senselens.text.uses import Use

PIECE = 8192
"""How many uses `resumable_vectors` saves at a time."""

# Tokenised text takes a hundred times its size, so only this much is tokenised at a time.
_CHUNK_CHARACTERS = 1_000_000
_OVERFLOW = "The model's numbers overflowed; use `precision='fp32'`."


@dataclass(frozen=True)
class Pooled:
    """Float32 vectors in the uses' order. Those listed in `problems` are NaN."""

    vectors: np.ndarray
    problems: dict[int, str]


def read_vectors(
    encoder: Encoder,
    uses: Sequence[Use | Reading],
    layers: Sequence[int],
    *,
    pooling: str = "target",
    average: bool = False,
    label: str | None = None,
    cache: VectorCache | None = None,
    strict: bool = False,
) -> Pooled:
    """Vectors of shape (uses, layers, width), or (uses, width) with `average`.

    With a `label`, a progress bar shows. With `strict`, a use that cannot be read is an error.
    """
    readings = [reading_of(use, pooling) for use in uses]
    if encoder.context_sentences is not None:
        readings = [_narrowed(reading, encoder.context_sentences) for reading in readings]
    shape = (encoder.width,) if average else (len(layers), encoder.width)
    reasons: dict[Reading, str] = {}

    def read(wanted: Sequence[Reading]) -> np.ndarray:
        vectors = np.empty((len(wanted), *shape), np.float32)
        with progress(label, len(wanted)) as advance:
            for chunk, plan in _plans(encoder, wanted):
                sums = np.zeros((len(chunk), *shape), np.float32)
                if cache and cache.tokens:
                    vectors[chunk] = _means_of_kept_tokens(encoder, plan, layers, sums, cache)
                else:
                    vectors[chunk] = _means(encoder, plan, layers, sums, advance)
                reasons.update({wanted[chunk[at]]: why for at, why in plan.problems.items()})
        return vectors

    if cache and not cache.tokens:
        rows = cache.fetch((encoder.identity, tuple(layers), average), readings, read)
        vectors = np.array(rows, np.float32).reshape(-1, *shape)
    else:
        vectors = read(readings)
    unread = np.flatnonzero(~np.isfinite(vectors.sum(axis=tuple(range(1, vectors.ndim))))).tolist()
    problems = {
        at: reasons.get(readings[at]) or _why_unread(encoder, readings[at]) for at in unread
    }
    if strict and unread:
        use = uses[unread[0]]
        shown = use.marked if isinstance(use, Use) else use.text
        raise TargetError(f"In {quote(shown)}: {problems[unread[0]]}")
    return Pooled(vectors, problems)


def resumable_vectors(
    encoder: Encoder, uses: Sequence[Use | Reading], layers: Sequence[int], *, label: str
) -> np.ndarray:
    """`read_vectors` for a long job, saved in the cache folder piece by piece, as float16."""

    def piece(readings: list[Reading]) -> np.ndarray:
        def build() -> store.Stored:
            limit = np.finfo(np.float16).max
            vectors = read_vectors(encoder, readings, layers).vectors.clip(-limit, limit)
            return store.Stored({"vectors": vectors.astype(np.float16)})

        source = {"layers": layers, "texts": store.digest(readings)}
        return encoder.cached("vectors", source, build).arrays["vectors"]

    vectors = np.empty((len(uses), len(layers), encoder.width), np.float16)
    with progress(label, len(uses)) as advance:
        for first in range(0, len(uses), PIECE):
            part = slice(first, first + PIECE)
            vectors[part] = piece([reading_of(use) for use in uses[part]])
            advance(len(vectors[part]))
    return vectors


def _narrowed(reading: Reading, around: int) -> Reading:
    if isinstance(reading.part, str):
        return reading
    # English rules also know the full stops of other scripts.
    use = in_its_sentence(reading.text, *reading.part, "en", around=around)
    return Reading(use.text, (use.start, use.end), reading.pair)


def _why_unread(encoder: Encoder, reading: Reading) -> str:
    return encoder.windower.plan([reading]).problems.get(0, _OVERFLOW)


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
    for indices, totals in encoder.run(plan.windows, layers, add_up, raw=False):
        readings, rows = np.unique(owners(indices), return_counts=True)
        advance(int(np.count_nonzero(counts[readings] == 0)))
        counts[readings] += rows
        parts.append((readings, totals))
    for readings, totals in parts:  # only now, since fetching from a GPU waits for it
        sums[readings] += totals.cpu().numpy()
    counts[counts == 0] = np.nan
    return (sums.T / counts).T


def _means_of_kept_tokens(
    encoder: Encoder, plan: Plan, layers: Sequence[int], sums: np.ndarray, cache: VectorCache
) -> np.ndarray:
    """What `_means` gives, from the states of whole windows, which the cache keeps."""

    def read(windows: list[Window]) -> list[np.ndarray]:
        return encoder.states(windows, layers)

    whole = [window._replace(rows=range(len(window.ids))) for window in plan.windows]
    states = cache.fetch((encoder.identity, tuple(layers)), whole, read)
    counts = np.zeros(len(sums), np.float32)
    for window, owners, tokens in zip(plan.windows, plan.owners, states, strict=True):
        rows = tokens[list(window.rows)]
        np.add.at(sums, owners, rows if rows.ndim == sums.ndim else rows.mean(axis=1))
        np.add.at(counts, owners, 1)
    counts[counts == 0] = np.nan
    return (sums.T / counts).T
