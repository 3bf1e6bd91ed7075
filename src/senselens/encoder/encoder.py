"""A loaded model, and the one loop that runs it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import torch

from senselens import store
from senselens.encoder import hardware, streams
from senselens.encoder.batch import Batch
from senselens.encoder.cache import VectorCache
from senselens.encoder.fingerprint import DEFAULT_WEIGHTS, fingerprint
from senselens.encoder.hub import ModelFiles, split_revision
from senselens.encoder.loading import Checkpoint, load_checkpoint, load_default
from senselens.encoder.outsized import TypicalStates
from senselens.encoder.packed import FloatSteps, PackedPass, Steps, is_packable
from senselens.encoder.padded import PaddedPass
from senselens.encoder.trial import TEXT, Batching, Pass, Trial, agree
from senselens.encoder.unpadded import UnpaddedPass, is_unpaddable
from senselens.encoder.windows import Window, Windower
from senselens.errors import InputError, ModelError, SenselensError, first_line
from senselens.progress import notice
from senselens.record import Record
from senselens.settings import DEFAULT_MODEL, PLAIN, REPEATED, Layers

MAX_WINDOW = 2048
_LOGIT_TOKENS = 512
_SAMPLE_BYTES = 1 << 28

T = TypeVar("T")


class Encoder:
    """Layer 0 is the embeddings, and layer `depth` the model's output.

    `made_with` is the fingerprint in a stored file, whose way of reading a decoder is then kept.
    """

    def __init__(
        self,
        model: Any = DEFAULT_MODEL,
        *,
        tokenizer: Any = None,
        revision: str | None = None,
        decoder_reading: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        context_sentences: int | None = None,
        made_with: str | None = None,
    ) -> None:
        self.context_sentences = context_sentences
        self.device = hardware.pick_device(device)
        checkpoint, self.fingerprint = _load(model, tokenizer, revision, self.device)
        """Changes with all that the vectors depend on. Stored arrays are matched by it."""
        self.name, self.revision = checkpoint.name, checkpoint.revision
        self.mask_token = checkpoint.mask_token
        self.is_modified = bool(checkpoint.modifications)
        """Whether it has hooks, adapters or the like, and so runs as the user's own object."""
        max_length = _max_length(checkpoint)
        self.windower = Windower(checkpoint.tokenizer, max_length)
        self._start(checkpoint, device, precision)
        self._batch_tokens = hardware.batch_tokens(self.device)
        # A model of BERT's kind normalises every layer's output, so none can be outsized.
        self._may_be_outsized = not is_packable(checkpoint.config)
        self.samples = VectorCache(_SAMPLE_BYTES)
        """Keeps the states of the shipped samples, to which several parts are fitted."""
        self.entries: list[tuple[str, store.Source, store.Stored]] | None = None
        """While this is a list, it gets all that `cached` gives."""
        self.decoder_reading = None
        """For a left-to-right model, `repeated` or `plain`."""
        if self.causal:
            default = PLAIN if self.fingerprint.accepts(made_with) else REPEATED
            self.decoder_reading = decoder_reading or default
            repeat = self.decoder_reading == REPEATED
            self.windower = Windower(
                checkpoint.tokenizer, max_length, repeat=repeat, start_token=checkpoint.start_token
            )
            if repeat:
                self.fingerprint = self.fingerprint.varied(REPEATED)

    def _start(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        """Put the model on its device, or under `auto` on the processor if it does not fit."""
        if self.is_modified:
            self.device, precision = _own_hardware(checkpoint, device, precision)
        self.precision = hardware.pick_precision(
            precision, self.device, suits_int8=self.fingerprint == DEFAULT_WEIGHTS
        )
        try:
            self._open_pass(checkpoint)
            return
        except SenselensError:
            raise
        except Exception as error:  # a model's own code may raise anything
            cause, is_too_big = first_line(error), hardware.is_out_of_memory(error)
        if is_too_big and (device != "auto" or self.device.type == "cpu" or self.is_modified):
            raise self._too_big()
        if is_too_big:
            notice(f"{self.name} does not fit on {self.device}, so the processor does the work.")
            self.device = torch.device("cpu")
            return self._start(checkpoint, "cpu", precision)
        if self.precision == "fp32" or self.is_modified:
            raise ModelError(f"Cannot run the model {self.name} ({cause}); name a language model.")
        wider = self.float_precision if self.precision == "int8" else "fp32"
        if precision != "auto":
            notice(f"{self.name} cannot run in {self.precision} ({cause}), so it runs in {wider}.")
        self._start(checkpoint, device, wider)

    def _open_pass(self, checkpoint: Checkpoint) -> None:
        """Take the fast pass only where it gives what the model's own forward pass gives."""
        dtype = torch.int8 if self.precision == "int8" else hardware.DTYPES[self.precision]
        trial = Trial.of(checkpoint.tokenizer, self.windower.max_length, self.device)
        self.depth: int = checkpoint.config["num_hidden_layers"]
        self.width: int = checkpoint.config["hidden_size"]
        self.causal = False
        """Whether the model reads left to right only. Configurations do not always say."""
        self._batching: Batching = "any"
        self.packed = (
            self.device.type != "mps" and not self.is_modified and is_packable(checkpoint.config)
        )
        if self.packed:
            self._pass: Any = PackedPass(checkpoint, self.device, self._steps(checkpoint, dtype))
            if checkpoint.module is None or _equals_own(self._pass, checkpoint, trial, dtype):
                return
        if dtype == torch.int8:
            raise ValueError(
                "it rounds too coarsely" if self.packed else "its layers are not BERT's"
            )
        self.packed, self._pass = False, PaddedPass(checkpoint, self.device, dtype)
        states = trial.states(self._pass, None, [0])
        if not states.isfinite().all():
            raise OverflowError("its numbers overflow")
        self.depth, self.width = states.shape[2] - 1, states.shape[3]
        # A mixture of experts rounds differently when later tokens take other experts.
        claims = any(getattr(m, "is_causal", None) is True for m in checkpoint.module.modules())
        self.causal = trial.is_causal(self._pass, self.depth, dtype if claims else None)
        self._batching = trial.batching(self._pass, self.depth, dtype)
        if self.is_modified:  # a hook may depend on more than its code shows
            sizes = states.abs().mean(dim=(0, 1, 3))[-1], states[0, -1, -1, 0]
            self.fingerprint = self.fingerprint.varied([f"{size:.2g}" for size in sizes])
        if is_unpaddable(checkpoint, self.device):
            with suppress(Exception):  # another version of transformers may differ in anything
                fast, layers = UnpaddedPass(checkpoint, dtype), self.layers("all")
                # A decoder's first token has outsized states, which 16 bits round very coarsely.
                found, own = (
                    trial.states(run, layers, [0, 2])[:, 1:] for run in (fast, self._pass)
                )
                if agree(found, own, dtype):
                    self.packed, self._pass = True, fast

    def _steps(self, checkpoint: Checkpoint, dtype: torch.dtype) -> Steps:
        if dtype != torch.int8:
            return FloatSteps(dtype)
        if self.device.type != "cpu":
            raise ValueError("that is for processors only")
        from senselens.encoder.int8.calibration import calibrated_steps

        return calibrated_steps(checkpoint, self.fingerprint)

    @property
    def float_precision(self) -> str:
        """For the training and the other models that go with this one, which int8 cannot serve."""
        return hardware.float_precision(self.device) if self.precision == "int8" else self.precision

    @property
    def sees_only_left(self) -> bool:
        """Whether the words after a target have no effect on its vector."""
        return self.decoder_reading == PLAIN

    @property
    def record(self) -> Record:
        """What its vectors depend on, as JSON values."""
        record: Record = {
            "model": self.name,
            "revision": self.revision,
            "weights": self.fingerprint,
            "device": self.device.type,
            "precision": self.precision,
        }
        if self.decoder_reading:
            record["decoder_reading"] = self.decoder_reading
        if self.context_sentences is not None:
            record["context_sentences"] = self.context_sentences
        if self.is_modified:
            record["modified"] = True
        return record

    @property
    def identity(self) -> tuple[str, ...]:
        """All that a text's states depend on. Every cache is keyed by it."""
        context = () if self.context_sentences is None else (str(self.context_sentences),)
        return self.fingerprint, self.precision, *context

    def cached(
        self, kind: str, source: store.Source, build: Callable[[], store.Stored]
    ) -> store.Stored:
        """`store.cached` for arrays that are made from this model's states."""
        stored = store.cached(kind, {"model": self.fingerprint, **source}, build, key=self.identity)
        if self.entries is not None:
            self.entries.append((kind, source, stored))
        return stored

    @property
    def word_vectors(self) -> torch.Tensor:
        """The input embeddings: (vocabulary, width)."""
        return self._pass.word_vectors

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
        *,
        raw: bool = True,
    ) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Yield, batch by batch, the windows' indices and their rows: (rows, layers, width).

        `digest` turns the rows into what is yielded, on the thread that made them. Work that the
        caller does with torch between batches would take cores from the batches under way.
        A model's heads need the `raw` states. Otherwise outsized ones are replaced.
        """
        if self.causal and not self.is_modified:  # nothing after the last row bears on it
            windows = [_up_to_last_row(window) for window in windows]
        states = self._states
        if self._may_be_outsized and not raw:
            states = partial(self._typical.read, self._states)

        def read(indices: list[int]) -> torch.Tensor:
            return digest(indices, states([windows[index] for index in indices], layers))

        return self._in_batches(windows, read)

    def states(self, windows: Sequence[Window], layers: Sequence[int]) -> list[np.ndarray]:
        """Each window's rows, in order and none outsized: (rows, layers, width)."""
        found: dict[int, np.ndarray] = {}
        for indices, states in self.run(windows, layers, raw=False):
            parts = states.cpu().split([len(windows[index].rows) for index in indices])
            found.update(zip(indices, (part.numpy() for part in parts), strict=True))
        return [found[index] for index in range(len(windows))]

    def logits(self, windows: Sequence[Window]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Like `run`, what a modified model's own head gives for windows of one row."""

        def read(indices: list[int]) -> torch.Tensor:
            return self._pass.logits(Batch.of([windows[index] for index in indices], self.device))

        return self._in_batches(windows, read, most=_LOGIT_TOKENS)

    def _states(self, windows: Sequence[Window], layers: Sequence[int]) -> torch.Tensor:
        return self._pass(Batch.of(windows, self.device), layers)

    @cached_property
    @torch.no_grad()
    def _typical(self) -> TypicalStates:
        ids = self.windower.tokenizer.encode(TEXT).ids[: self.windower.max_length]
        return TypicalStates.of(self._states([Window(ids, range(len(ids)))], self.layers("all")))

    def _in_batches(
        self, windows: Sequence[Window], work: Callable[[list[int]], T], most: int | None = None
    ) -> Iterator[tuple[list[int], T]]:
        """Batches shrink for good when the device runs out of memory."""
        lengths = np.array([len(window.ids) for window in windows], dtype=np.int64)
        waiting = np.argsort(-lengths, kind="stable")
        on_processor = self.packed and self.device.type == "cpu"
        share = streams.batch_tokens(lengths) if on_processor else None

        @torch.no_grad()
        def read(indices: list[int]) -> tuple[list[int], T]:
            return indices, work(indices)

        if share:
            yield from streams.in_order(read, self._batches(lengths, waiting, share))
            return
        while len(waiting):
            tokens = min(self._batch_tokens, most or self._batch_tokens)
            try:
                for indices, result in map(read, self._batches(lengths, waiting, tokens)):
                    waiting = waiting[len(indices) :]
                    yield indices, result
            except (RuntimeError, MemoryError) as error:
                if not hardware.is_out_of_memory(error):
                    raise
                if tokens <= lengths[waiting[0]]:
                    raise self._too_big() from error
                self._batch_tokens = tokens // 2

    def _batches(self, lengths: np.ndarray, order: np.ndarray, tokens: int) -> Iterator[list[int]]:
        """Windows, longest first, in batches of at most so many tokens, padding included."""
        while len(order):
            if self.packed:
                count = int(np.searchsorted(lengths[order[:tokens]].cumsum(), tokens, side="right"))
            else:
                count = 1 if self._batching == "single" else tokens // lengths[order[0]]
            if self._batching == "equal":
                count = int(np.count_nonzero(lengths[order[:count]] == lengths[order[0]]))
            batch, order = np.split(order, [max(1, count)])
            yield batch.tolist()

    def _too_big(self) -> ModelError:
        fix = "name a smaller `model`" if self.device.type == "cpu" else "use `device='cpu'`"
        return ModelError(f"{self.device} has too little memory for {self.name}; {fix}.")


def _load(
    model: Any, tokenizer: Any, revision: str | None, device: torch.device
) -> tuple[Checkpoint, store.Fingerprint]:
    def marked(one: Checkpoint) -> tuple[Checkpoint, store.Fingerprint]:
        return one, fingerprint(one.weights, one.tokenizer, one.settings, one.modifications)

    is_default = isinstance(model, str) and split_revision(model, revision)[0] == DEFAULT_MODEL
    if is_default and tokenizer is None and device.type != "mps":
        files = ModelFiles.find(model, revision)
        if files.commit and (loaded := marked(load_default(files)))[1] == DEFAULT_WEIGHTS:
            return loaded
    return marked(load_checkpoint(model, tokenizer, revision))


def _equals_own(fast: Pass, checkpoint: Checkpoint, trial: Trial, dtype: torch.dtype) -> bool:
    """Compared with the model's own pass in fp32, which runs where the weights lie."""
    assert checkpoint.word_vectors is not None
    home = checkpoint.word_vectors.device
    own = PaddedPass(checkpoint, home, torch.float32)
    expected = Trial(trial.windows, home).states(own, None, [0])
    return agree(trial.states(fast, range(expected.shape[2]), [0]), expected, dtype)


def _own_hardware(checkpoint: Checkpoint, device: str, precision: str) -> tuple[torch.device, str]:
    """A modified model stays where it is and in its own precision, but for autocast from fp32."""
    weights = checkpoint.word_vectors
    assert weights is not None
    home = torch.device("cpu") if weights.is_meta else weights.device
    own = next((name for name, kind in hardware.DTYPES.items() if kind == weights.dtype), "fp32")
    if device != "auto" and torch.device(device).type != home.type:
        raise ModelError(
            f"{checkpoint.name} has hooks, adapters or other changes, so it runs where it is, "
            f"on {home}; move it yourself, or leave out `device`."
        )
    if own == "fp32" and precision in hardware.DTYPES:
        return home, precision
    if precision not in ("auto", own):
        notice(f"{checkpoint.name} is modified, so it runs in its own precision, {own}.")
    return home, own


def _up_to_last_row(window: Window) -> Window:
    end = max(window.rows, default=0) + 1
    return Window(window.ids[:end], window.rows, window.types and window.types[:end])


def _max_length(checkpoint: Checkpoint) -> int:
    positions = checkpoint.max_length or checkpoint.config.get("max_position_embeddings")
    length = min(positions if positions and positions > 0 else MAX_WINDOW, MAX_WINDOW)
    prompts = getattr(checkpoint.module, "peft_config", {}).values()
    return int(length - max((getattr(p, "num_virtual_tokens", 0) for p in prompts), default=0))


def _layer_numbers(choice: Layers, depth: int) -> list[int]:
    parts = " ".join(map(str, np.ravel(choice))).replace(",", " ").split()
    if parts == ["all"]:
        return list(range(depth + 1))
    matches = [re.fullmatch(r"(-?\d{1,4})(?:-(\d{1,4}))?", part) for part in parts]
    spans = [range(int(m[1]), int(m[2] or m[1]) + 1) if m else range(0) for m in matches]
    if not spans or not all(spans):
        raise InputError(f"{choice!r} names no layers; write them as 11, -1, 7,9,11 or 9-12.")
    return [number for span in spans for number in span]
