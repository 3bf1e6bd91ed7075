"""The columns that `score` adds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import xxhash

from senselens.corpus import top
from senselens.corpus.task import Score, Values
from senselens.encoder import Reading, read_vectors
from senselens.encoder.vectors import Pooled
from senselens.errors import InputError
from senselens.explainer import Explainer
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.scales.files.export import pole_record
from senselens.scales.space import Space
from senselens.scales.words import NOTICE, word_vectors
from senselens.tables import free_name
from senselens.text.uses import Use

# More than any model's window holds. It keeps the copies of a long text small.
_CONTEXT_CHARACTERS = 10_000


class Scorer:
    def __init__(self, task: Score, lens: Pipeline) -> None:
        self._task, self._lens = task, lens
        self._stand_in = _mask_token(lens) if task.mask else task.replace
        pooling = task.whole_text or "target"
        self.space = lens.space(task.scales, pooling=pooling)
        self._spaces = [self.space]
        if task.all_scales or task.top:
            self._whole = lens.builder(pooling).whole
        if task.all_scales:
            self._spaces.append(self._whole)
        self._names = list(dict.fromkeys(name for space in self._spaces for name in space.names))
        reads_word = task.has_targets and self._stand_in is None
        self._explainer = Explainer.of(lens, top=task.top) if task.top and reads_word else None
        if task.word_list:
            notice(NOTICE)

    @property
    def record(self) -> dict[str, Any]:
        task = self._task
        return {
            "command": "score",
            "pooling": task.whole_text or "target",
            "scales": self._names,
            "poles": pole_record(self.space.scales),
            "axes": _checksum([*self._spaces, *([self._whole] if task.top else [])]),
            "top": task.top,
            "vectors": task.vectors,
            "target_replaced_by": self._stand_in,
            "word_list": task.word_list and NOTICE,
        }

    def read(self, uses: Sequence[Use]) -> Values:
        pooled, states = self._pool(uses)
        columns: dict[str, pl.Series] = {}
        for space in self._spaces:
            for name, scores in zip(space.names, space.scores(pooled.vectors).T, strict=True):
                columns.setdefault(name, pl.Series(scores, dtype=pl.Float32))
        extra = {}
        if self._task.top:
            count = min(self._task.top, len(self._whole.scales))
            extra = top.top_columns(self._top(uses, pooled, states), count)
        if self._task.vectors:
            extra["vector"] = pl.Series(pooled.vectors)
        columns |= {free_name(name, self._names): series for name, series in extra.items()}
        return Values(pl.DataFrame(columns), pooled.problems)

    def reading(self, use: Use) -> Reading:
        if self._task.whole_text:
            return Reading(use.text, "first" if self._task.whole_text == "first" else "mean")
        if self._stand_in is None:
            return Reading(use.text, (use.start, use.end))
        before = use.text[max(0, use.start - _CONTEXT_CHARACTERS) : use.start]
        after = use.text[use.end : use.end + _CONTEXT_CHARACTERS]
        span = len(before), len(before) + len(self._stand_in)
        return Reading(before + self._stand_in + after, span)

    def _top(self, uses: Sequence[Use], pooled: Pooled, states: np.ndarray) -> list[top.Top]:
        if self._explainer:
            return top.as_explained(self._explainer, uses, np.nan_to_num(states))
        vectors = np.nan_to_num(pooled.vectors)
        return top.by_vector(self._whole, vectors, self._task.top, self._lens.method)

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
        readings = [self.reading(use) for use in uses]
        if self._explainer is None:
            return read_vectors(lens.encoder, readings, lens.layers, average=True), nothing
        states = read_vectors(lens.encoder, readings, self._explainer.layers)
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
