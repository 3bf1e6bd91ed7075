"""The training loop of matchers and heads: Adam, early stopping, and resuming from the cache."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

import numpy as np
import torch

from senselens import store
from senselens.errors import StoreError
from senselens.progress import notice, progress

_KIND = "checkpoint"


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The batches, loss and schedule of one training run."""

    epochs: int
    batches: Callable[[np.random.Generator], Sequence[np.ndarray]]
    """One epoch's batches, each an array of row numbers."""
    loss: Callable[[np.ndarray], torch.Tensor]
    rate: Callable[[float, Sequence[float]], float]
    """The learning rate, from the share of the run that is done and the scores so far."""
    score: Callable[[], float] | None = None
    """Higher is better. With it the best epoch is kept, and otherwise the last."""
    patience: int | None = None
    """Training stops after this many epochs without a better score."""
    weight_decay: float = 0.0
    seed: int = 0


def fit(
    model: torch.nn.Module, config: TrainingConfig, source: store.Source | None = None
) -> list[float]:
    """Train with Adam, leave the model in evaluation mode, and return each epoch's score.

    `source` names all that the result depends on. With it every epoch is saved in the cache, and
    a later run with the same source continues from there.
    """
    trainer = _Trainer(model, config)
    with _own_random_state(next(model.parameters()).device), torch.enable_grad():
        if source is None:
            while not trainer.finished:
                trainer.epoch()
        else:
            _fit_resumably(trainer, {**source, "epochs": config.epochs, "seed": config.seed})
    model.load_state_dict(trainer.best)
    model.eval()
    return trainer.scores


def _fit_resumably(trainer: "_Trainer", source: store.Source) -> None:
    path = store.cache_dir() / f"{_KIND}-{store.digest(source)}.safetensors"
    with store.locked(path):
        with suppress(StoreError):
            trainer.restore(store.load(path, _KIND, source))
            notice(f"Resuming after epoch {len(trainer.scores)} of {source['epochs']}.")
        while not trainer.finished:
            trainer.epoch()
            store.save(path, _KIND, source, trainer.stored())


class _Trainer:
    def __init__(self, model: torch.nn.Module, config: TrainingConfig) -> None:
        self._model, self._config = model, config
        self._adam = torch.optim.AdamW(
            model.parameters(), weight_decay=config.weight_decay, fused=True
        )
        self.scores: list[float] = []
        self.best = model.state_dict()

    @property
    def finished(self) -> bool:
        done, patience = len(self.scores), self._config.patience
        stalled = bool(patience and done and done - 1 - np.argmax(self.scores) >= patience)
        return stalled or done >= self._config.epochs

    def epoch(self) -> None:
        config, done = self._config, len(self.scores)
        random = np.random.default_rng([config.seed, done])
        _seed(next(self._model.parameters()).device, int(random.integers(1 << 62)))
        batches = config.batches(random)
        self._model.train()
        with progress(f"Epoch {done + 1} of {config.epochs}", len(batches)) as advance:
            for step, batch in enumerate(batches):
                share = (done + (step + 0.5) / len(batches)) / config.epochs
                self._adam.param_groups[0]["lr"] = config.rate(share, self.scores)
                self._adam.zero_grad()
                config.loss(batch).backward()
                self._adam.step()
                advance(1)
        self._model.eval()
        with torch.no_grad():
            self.scores.append(float(config.score()) if config.score else 0.0)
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


def _own_random_state(device: torch.device) -> AbstractContextManager[None]:
    """Put the caller's random state back afterwards, on the CPU and on this device."""
    if device.type == "cpu":
        return torch.random.fork_rng(devices=[])
    return torch.random.fork_rng(devices=[device], device_type=device.type)


def _seed(device: torch.device, seed: int) -> None:
    """`torch.manual_seed` would also seed every other GPU."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)
