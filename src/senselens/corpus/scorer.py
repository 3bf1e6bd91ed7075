"""The columns that `score` adds."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
import xxhash

from senselens.corpus.tasks import ScoreTask, TaskResult
from senselens.encoder import Reading, read_vectors, reading_of
from senselens.encoder.vectors import Pooled
from senselens.errors import InputError
from senselens.explainer import Explainer
from senselens.pipeline import Pipeline
from senselens.progress import notice, progress
from senselens.record import Record
from senselens.scales.files.export import pole_record
from senselens.scales.framing.ranking import FramingRanker
from senselens.scales.framing.vectors import framing_vectors
from senselens.scales.ranking import ScaleRanker
from senselens.scales.space import Space
from senselens.scales.words import NOTICE, word_vectors
from senselens.tables import free_name
from senselens.text.uses import Use

# More than any model's window holds. It keeps the copies of a long text small.
_CONTEXT_CHARACTERS = 10_000
_BLOCK = 1024

Top = list[tuple[str, float]]
"""One row's scales, by name and score."""


class Scorer:
    """Turns uses into scores, for `score` and for every study."""

    def __init__(self, task: ScoreTask, lens: Pipeline) -> None:
        self._task, self._lens = task, lens
        self._stand_in = _mask_token(lens) if task.mask else task.replace
        self._is_framing = task.reading == "framing"
        self.builder = lens.builder_for(task.reading, task.pooling)
        self.space = lens.space(task.scales, pooling=task.pooling, reading=task.reading)
        self._spaces = [self.space]
        if task.all_scales:
            self._spaces.append(self.builder.whole)
        self._names = list(dict.fromkeys(name for space in self._spaces for name in space.names))
        reads_word = task.has_targets and self._stand_in is None and not self._is_framing
        self._explainer = Explainer.of(lens, top=task.top) if task.top and reads_word else None
        if task.word_list:
            notice(NOTICE)

    @property
    def record(self) -> Record:
        task = self._task
        return {
            "command": "score",
            "reading": task.reading,
            "pooling": task.pooling,
            "scales": self._names,
            "poles": pole_record(self.space.scales),
            "origins": {s.name: self._lens.catalogue.origin(s) for s in self.space.scales},
            "axes": _checksum([*self._spaces, *([self.builder.offered] if task.top else [])]),
            "top": task.top,
            "vectors": task.vectors,
            "target_replaced_by": self._stand_in,
            "word_list": task.word_list and NOTICE,
        }

    def read(self, uses: Sequence[Use]) -> TaskResult:
        pooled, states = self._pool(uses)
        columns: dict[str, pl.Series] = {}
        for space in self._spaces:
            for name, scores in zip(space.names, space.scores(pooled.vectors).T, strict=True):
                columns.setdefault(name, pl.Series(scores, dtype=pl.Float32))
        extra = {}
        if self._task.top:
            count = min(self._task.top, len(self.builder.offered.scales))
            extra = _top_columns(self._top(uses, pooled, states), count)
        if self._task.vectors:
            extra["vector"] = pl.Series(pooled.vectors)
        columns |= {free_name(name, self._names): series for name, series in extra.items()}
        return TaskResult(pl.DataFrame(columns), pooled.problems)

    def at_layers(self, uses: Sequence[Use], layers: Sequence[int]) -> np.ndarray:
        """The scores from each layer alone, in one pass: (layers, uses, scales)."""
        spaces = self.builder.at_layers(self.space.scales, layers)
        scores = np.empty((len(layers), len(uses), len(self.space.scales)), np.float32)
        with progress("Reading uses", len(uses)) as advance:
            for first in range(0, len(uses), _BLOCK):
                part = slice(first, first + _BLOCK)
                states = self._vectors(uses[part], layers).vectors
                for place, space in enumerate(spaces):
                    scores[place, part] = space.scores(states[:, place])
                advance(len(states))
        return scores

    def _vectors(
        self, uses: Sequence[Use], layers: Sequence[int], *, average: bool = False
    ) -> Pooled:
        encoder = self._lens.encoder
        if self._is_framing:
            return framing_vectors(encoder, uses, layers, average=average)
        return read_vectors(encoder, list(map(self._reading, uses)), layers, average=average)

    def _reading(self, use: Use) -> Reading:
        if self._stand_in is None:
            return reading_of(use, self._task.pooling)
        before = use.text[max(0, use.start - _CONTEXT_CHARACTERS) : use.start]
        after = use.text[use.end : use.end + _CONTEXT_CHARACTERS]
        span = len(before), len(before) + len(self._stand_in)
        return Reading(before + self._stand_in + after, span)

    def _top(self, uses: Sequence[Use], pooled: Pooled, states: np.ndarray) -> list[Top]:
        if self._explainer:
            return _top_as_explained(self._explainer, uses, np.nan_to_num(states))
        vectors = np.nan_to_num(pooled.vectors)
        rank = (
            self._lens.framing.ranker
            if self._is_framing
            else partial(ScaleRanker, method=self._lens.method)
        )
        return _top_by_vector(self.builder.offered, vectors, self._task.top, rank)

    def _pool(self, uses: Sequence[Use]) -> tuple[Pooled, np.ndarray]:
        """The vectors, and the separate layers' states where the explainer needs them."""
        lens, nothing = self._lens, np.empty(0)
        if self._task.word_list:
            words = [use.text.strip() for use in uses]
            vectors = word_vectors(lens.builder(), words, [use.pos for use in uses])
            unread = np.flatnonzero(np.isnan(vectors).any(axis=1)).tolist()
            return Pooled(
                vectors, dict.fromkeys(unread, "the model cannot read this word")
            ), nothing
        if self._explainer is None:
            return self._vectors(uses, lens.layers, average=True), nothing
        states = self._vectors(uses, self._explainer.layers)
        own = [self._explainer.layers.index(layer) for layer in lens.layers]
        return Pooled(states.vectors[:, own].mean(axis=1), states.problems), states.vectors


def _mask_token(lens: Pipeline) -> str:
    if lens.encoder.mask_token is None:
        raise InputError(f"{lens.encoder.name} has no mask token; use `replace` with a word.")
    return lens.encoder.mask_token


def _checksum(spaces: Sequence[Space]) -> str:
    """Changes when a scale does, also where it keeps its name and its words."""
    state = xxhash.xxh3_128()
    for space in spaces:
        state.update(space.poles.tobytes() + space.reference.mean.tobytes())
    return state.hexdigest()


def _top_as_explained(explainer: Explainer, uses: Sequence[Use], states: np.ndarray) -> list[Top]:
    """The scales that `explain` shows, which leave out those of the word's other senses."""
    return [[(s.scale, s.score) for s in scales] for scales in explainer.scales(uses, states)]


def _top_by_vector(
    space: Space,
    vectors: np.ndarray,
    count: int,
    rank: Callable[[Space, np.ndarray], ScaleRanker | FramingRanker],
) -> list[Top]:
    """For a vector that stands for no word in one sense, such as a whole text's."""
    names, tops = space.names, []
    for first in range(0, len(vectors), _BLOCK):
        placed = rank(space, vectors[first : first + _BLOCK])
        tops += [
            [(names[row], scores[row]) for row in placed.telling(use, count)]
            for use, scores in enumerate(placed.scores)
        ]
    return tops


def _top_columns(tops: Sequence[Top], count: int) -> dict[str, pl.Series]:
    columns = {}
    for place in range(count):
        names, scores = (
            [top[place][part] if place < len(top) else None for top in tops] for part in (0, 1)
        )
        columns[f"top_{place + 1}"] = pl.Series(names, dtype=pl.String)
        columns[f"top_{place + 1}_score"] = pl.Series(scores, dtype=pl.Float32)
    return columns
