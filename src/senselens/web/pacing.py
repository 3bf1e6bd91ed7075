"""Score a table in small pieces, between which clicks get through and progress is told."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from senselens.corpus.score import Scorer
from senselens.corpus.tasks import ScoreTask, TaskResult
from senselens.pipeline import Pipeline
from senselens.text.uses import Use

_CHARACTERS = {"cpu": 2000, "cuda": 200_000}
"""About a tenth of a second of the model's time."""


@dataclass(frozen=True, kw_only=True)
class PacedScore(ScoreTask):
    after: Callable[[int], None]
    """Told the size of each piece that is done. An error that it raises ends the run."""

    def reader(self, lens: Pipeline) -> Scorer:
        return _PacedScorer(self, lens)


class _PacedScorer(Scorer):
    def __init__(self, task: PacedScore, lens: Pipeline) -> None:
        super().__init__(task, lens)
        self._after = task.after
        self._size = _CHARACTERS.get(lens.encoder.device.type, _CHARACTERS["cpu"])

    def read(self, uses: Sequence[Use]) -> TaskResult:
        frames, problems = [], dict[int, str]()
        for piece in _pieces(uses, self._size):
            values = super().read(uses[piece])
            frames.append(values.frame)
            problems |= {piece.start + at: problem for at, problem in values.problems.items()}
            self._after(values.frame.height)
        return TaskResult(pl.concat(frames), problems)


def _pieces(uses: Sequence[Use], size: int) -> Iterator[slice]:
    """Uses that lie close together in one text share a pass, so they stay together."""
    first = held = 0
    opener: Use | None = None
    for at, use in enumerate(uses):
        if opener and use.text == opener.text and abs(use.start - opener.start) < size:
            continue
        if held >= size:
            yield slice(first, at)
            first, held = at, 0
        opener, held = use, held + len(use.text)
    yield slice(first, len(uses))
