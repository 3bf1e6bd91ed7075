"""A loaded model, and the one loop that runs it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from senselens import store
from senselens.encoder import hardware, streams
from senselens.encoder.batch import Batch
from senselens.encoder.loading import Checkpoint, load_checkpoint, load_default
from senselens.encoder.packed import PackedPass, is_packable
from senselens.encoder.padded import PaddedPass
from senselens.encoder.windows import Window, Windower
from senselens.errors import InputError, ModelError
from senselens.record import Record
from senselens.settings import DEFAULT_MODEL, Layers

MAX_WINDOW = 2048


class Encoder:
    """Layer 0 is the embeddings, and layer `depth` the model's output."""

    def __init__(
        self,
        model: Any = DEFAULT_MODEL,
        *,
        tokenizer: Any = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self.device = hardware.pick_device(device)
        self.precision = hardware.pick_precision(precision, self.device)
        can_pack = self.device.type != "mps"
        is_default = model == DEFAULT_MODEL and tokenizer is None
        checkpoint = (
            load_default() if is_default and can_pack else load_checkpoint(model, tokenizer)
        )
        self.name, self.revision = checkpoint.name, checkpoint.revision
        self.fingerprint = checkpoint.fingerprint()
        """Changes with the weights. Stored arrays are matched to their model by it."""
        self.depth: int = checkpoint.config["num_hidden_layers"]
        self.width: int = checkpoint.config["hidden_size"]
        self.mask_token = checkpoint.mask_token
        self.windower = Windower(checkpoint.tokenizer, _max_length(checkpoint))
        self.packed = can_pack and is_packable(checkpoint.config)
        self._pass = (PackedPass if self.packed else PaddedPass)(
            checkpoint, self.device, hardware.DTYPES[self.precision]
        )
        self._batch_tokens = hardware.batch_tokens(self.device)
        if checkpoint.tokenizer.get_vocab_size(with_added_tokens=False) > len(self.word_vectors):
            raise ModelError(f"The tokenizer does not fit the model {self.name}; use its own.")

    @property
    def record(self) -> Record:
        """What its vectors depend on, as JSON values."""
        return {
            "model": self.name,
            "revision": self.revision,
            "weights": self.fingerprint,
            "device": self.device.type,
            "precision": self.precision,
        }

    @property
    def identity(self) -> tuple[str, ...]:
        """All that a text's states depend on. Every cache is keyed by it."""
        return self.fingerprint, self.precision

    def cached(
        self, kind: str, source: store.Source, build: Callable[[], store.Stored]
    ) -> store.Stored:
        """`store.cached` for arrays that are made from this model's states."""
        return store.cached(kind, {"model": self.fingerprint, **source}, build, key=self.identity)

    @property
    def word_vectors(self) -> torch.Tensor:
        """The input embeddings: (vocabulary, width)."""
        return self._pass.word_vectors

    @cached_property
    def causal(self) -> bool:
        """Whether the model reads left to right only. Configurations do not always say."""
        if self.packed:
            return False
        encode = self.windower.tokenizer.encode
        first, second = encode("a", add_special_tokens=False).ids[-1], len(self.word_vectors) // 2
        windows = [Window([first, first], [0]), Window([first, second + (second == first)], [0])]
        one, other = self.states(windows, [self.depth])
        return bool(np.allclose(one, other, rtol=1e-6, atol=1e-7))

    def layers(self, choice: Layers | None = None) -> tuple[int, ...]:
        """Layer numbers from `11`, `-1`, `[7, 9]`, `"7,9,11"`, `"9-12"` or `"all"`.

        The default is three upper layers: 7, 9 and 11 of twelve.
        """
        if choice is None:
            return tuple(sorted({max(1, self.depth * n // 12) for n in (7, 9, 11)}))
        numbers = _layer_numbers(choice, self.depth)
        for number in numbers:
            if not -self.depth - 1 <= number <= self.depth:
                raise InputError(
                    f"{self.name} has no layer {number}; "
                    f"choose from 0 (the embeddings) to {self.depth}."
                )
        return tuple(sorted({number % (self.depth + 1) for number in numbers}))

    def run(
        self,
        windows: Sequence[Window],
        layers: Sequence[int],
        digest: Callable[[list[int], torch.Tensor], torch.Tensor] = lambda indices, states: states,
    ) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Yield, batch by batch, the windows' indices and their rows: (rows, layers, width).

        `digest` turns the rows into what is yielded, on the thread that made them. Work that the
        caller does with torch between batches would take cores from the batches under way.
        Batches shrink for good when the device runs out of memory.
        """
        lengths = np.array([len(window.ids) for window in windows], dtype=np.int64)
        waiting = np.argsort(-lengths, kind="stable")
        on_processor = self.packed and self.device.type == "cpu"
        threads = streams.for_tokens(int(lengths.sum())) if on_processor else None

        @torch.no_grad()
        def read(indices: list[int]) -> tuple[list[int], torch.Tensor]:
            batch = Batch.of([windows[index] for index in indices], self.device)
            return indices, digest(indices, self._pass(batch, layers))

        if threads:
            yield from threads.map(read, self._batches(lengths, waiting, streams.BATCH_TOKENS))
            return
        while len(waiting):
            try:
                for indices, states in map(
                    read, self._batches(lengths, waiting, self._batch_tokens)
                ):
                    waiting = waiting[len(indices) :]
                    yield indices, states
            except torch.OutOfMemoryError as error:
                if self._batch_tokens <= lengths[waiting[0]]:
                    raise ModelError(
                        f"{self.device} has too little memory for {self.name}; use `device='cpu'`."
                    ) from error
                self._batch_tokens //= 2

    def states(self, windows: Sequence[Window], layers: Sequence[int]) -> list[np.ndarray]:
        """Each window's rows, in order: (rows, layers, width)."""
        found: dict[int, np.ndarray] = {}
        for indices, states in self.run(windows, layers):
            parts = states.cpu().split([len(windows[index].rows) for index in indices])
            found.update(zip(indices, (part.numpy() for part in parts), strict=True))
        return [found[index] for index in range(len(windows))]

    def _batches(self, lengths: np.ndarray, order: np.ndarray, tokens: int) -> Iterator[list[int]]:
        """Windows, longest first, in batches of at most so many tokens, padding included."""
        while len(order):
            if self.packed:
                count = np.searchsorted(lengths[order[:tokens]].cumsum(), tokens, side="right")
            else:
                count = tokens // lengths[order[0]]
            batch, order = np.split(order, [max(1, int(count))])
            yield batch.tolist()


def _max_length(checkpoint: Checkpoint) -> int:
    positions = checkpoint.config.get("max_position_embeddings") or MAX_WINDOW
    embeddings = getattr(checkpoint.module, "embeddings", None)
    # RoBERTa and its kin keep the positions up to their padding id for padding.
    padding_id = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    if padding_id is not None:
        positions -= padding_id + 1
    return int(min(n for n in (positions, checkpoint.max_length, MAX_WINDOW) if n and n > 0))


def _layer_numbers(choice: Layers, depth: int) -> list[int]:
    parts = " ".join(map(str, np.ravel(choice))).replace(",", " ").split()
    if parts == ["all"]:
        return list(range(depth + 1))
    matches = [re.fullmatch(r"(-?\d{1,4})(?:-(\d{1,4}))?", part) for part in parts]
    spans = [range(int(m[1]), int(m[2] or m[1]) + 1) if m else range(0) for m in matches]
    if not spans or not all(spans):
        raise InputError(f"{choice!r} names no layers; write them as 11, -1, 7,9,11 or 9-12.")
    return [number for span in spans for number in span]
