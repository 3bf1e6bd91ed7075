"""The columns that `score` adds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from senselens.corpus.task import Score, Values
from senselens.encoder import Reading, pool
from senselens.errors import InputError
from senselens.scales import ranking
from senselens.scales.space import Space
from senselens.tables import free_name
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.lens import Lens

# More than any model's window holds. It keeps the copies of a long text small.
_CONTEXT_CHARACTERS = 10_000


class Scorer:
    def __init__(self, task: Score, lens: "Lens") -> None:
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

    @property
    def record(self) -> dict[str, Any]:
        task = self._task
        return {
            "command": "score",
            "pooling": task.whole_text or "target",
            "scales": self._names,
            "poles": {
                scale.name: {
                    side: [term.sense.key if term.sense else term.word for term in pole.terms]
                    for side, pole in (("low", scale.low), ("high", scale.high))
                }
                for scale in self.space.scales
            },
            "axes": _checksum([*self._spaces, *([self._whole] if task.top else [])]),
            "top": task.top,
            "vectors": task.vectors,
            "target_replaced_by": self._stand_in,
        }

    def read(self, uses: Sequence[Use]) -> Values:
        readings = [self.reading(use) for use in uses]
        pooled = pool(self._lens.encoder, readings, self._lens.layers, average=True)
        columns: dict[str, pl.Series] = {}
        for space in self._spaces:
            for name, scores in zip(space.names, space.scores(pooled.vectors).T, strict=True):
                columns.setdefault(name, pl.Series(scores, dtype=pl.Float32))
        extra = self._top_columns(pooled.vectors) if self._task.top else {}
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

    def _top_columns(self, vectors: np.ndarray) -> dict[str, pl.Series]:
        space, count = self._whole, min(self._task.top, len(self._whole.scales))
        vectors = np.nan_to_num(vectors)
        scores = space.scores(vectors)
        if self._lens.settings.method == "basis":
            chosen = [ranking.largest(row, count) for row in scores]
        else:
            chosen = [ranking.telling(space, vector, count) for vector in vectors]
        names, columns = space.names, {}
        for place in range(count):
            picks = [row[place] if place < len(row) else None for row in chosen]
            columns[f"top_{place + 1}"] = pl.Series(
                [None if pick is None else names[pick] for pick in picks], dtype=pl.String
            )
            columns[f"top_{place + 1}_score"] = pl.Series(
                [None if pick is None else scores[at, pick] for at, pick in enumerate(picks)],
                dtype=pl.Float32,
            )
        return columns


def _mask_token(lens: "Lens") -> str:
    if lens.encoder.mask_token is None:
        raise InputError(f"{lens.encoder.name} has no mask token; use --replace with a word.")
    return lens.encoder.mask_token


def _checksum(spaces: Sequence[Space]) -> str:
    """Changes when a scale does, also where it keeps its name and its words."""
    state = xxhash.xxh3_128()
    for space in spaces:
        state.update(space.poles.tobytes() + space.reference.mean.tobytes())
    return state.hexdigest()
