"""The one training loop. It keeps each epoch in the cache, so an interrupted run resumes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch

from senselens import store
from senselens.errors import StoreError
from senselens.progress import notice, progress

_KIND = "checkpoint"


@dataclass(frozen=True, kw_only=True)
class Course:
    """What to learn, and for how long."""

    epochs: int
    batches: Callable[[np.random.Generator], Sequence[np.ndarray]]
    """One epoch's batches, each an array of row numbers."""
    loss: Callable[[np.ndarray], torch.Tensor]
    rate: Callable[[float, Sequence[float]], float]
    """The learning rate, from the share of the course that is done and the scores so far."""
    score: Callable[[], float] | None = None
    """Higher is better. With it the best epoch is kept, and otherwise the last."""
    weight_decay: float = 0.0
    seed: int = 0


def fit(model: torch.nn.Module, course: Course, source: store.Source) -> list[float]:
    """Train with Adam, leave the model in evaluation mode, and return each epoch's score.

    `source` names all that the result depends on: a run with the same source is continued.
    """
    source = {**source, "epochs": course.epochs, "seed": course.seed}
    path = store.cache_dir() / f"{_KIND}-{store.digest(source)}.safetensors"
    run = _Run(model, course)
    with store.locked(path), torch.random.fork_rng(devices=[]):
        with suppress(StoreError):
            run.restore(store.load(path, _KIND, source))
            notice(f"Resuming after epoch {len(run.scores)} of {course.epochs}.")
        while len(run.scores) < course.epochs:
            run.epoch()
            store.save(path, _KIND, source, run.stored())
    model.load_state_dict(run.best)
    model.eval()
    return run.scores


class _Run:
    def __init__(self, model: torch.nn.Module, course: Course) -> None:
        self._model, self._course = model, course
        self._adam = torch.optim.AdamW(
            model.parameters(), weight_decay=course.weight_decay, fused=True
        )
        self.scores: list[float] = []
        self.best = model.state_dict()

    def epoch(self) -> None:
        course, done = self._course, len(self.scores)
        random = np.random.default_rng([course.seed, done])
        torch.manual_seed(int(random.integers(1 << 62)))
        batches = course.batches(random)
        self._model.train()
        with progress(f"Epoch {done + 1} of {course.epochs}", len(batches)) as advance:
            for step, batch in enumerate(batches):
                share = (done + (step + 0.5) / len(batches)) / course.epochs
                self._adam.param_groups[0]["lr"] = course.rate(share, self.scores)
                self._adam.zero_grad()
                course.loss(batch).backward()
                self._adam.step()
                advance(1)
        self._model.eval()
        with torch.no_grad():
            self.scores.append(float(course.score()) if course.score else 0.0)
        if self.scores[-1] >= max(self.scores):
            self.best = {name: value.clone() for name, value in self._model.state_dict().items()}

    def stored(self) -> store.Stored:
        moments = self._adam.state_dict()["state"]
        groups = {"model": self._model.state_dict(), "best": self.best, **moments}
        arrays = {
            f"{group}/{name}": value.cpu().numpy()
            for group, values in groups.items()
            for name, value in values.items()
        }
        return store.Stored(arrays, {"scores": self.scores})

    def restore(self, stored: store.Stored) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for path, array in stored.arrays.items():
            group, name = path.split("/")
            groups.setdefault(group, {})[name] = torch.tensor(array)
        self._model.load_state_dict(groups.pop("model"))
        self.best, self.scores = groups.pop("best"), stored.info["scores"]
        moments = {int(number): values for number, values in groups.items()}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
