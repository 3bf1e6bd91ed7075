"""What a few short runs show about a model, where its configuration does not say or is wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from tokenizers import Tokenizer

from senselens.encoder.batch import Batch
from senselens.encoder.padded import PaddedPass
from senselens.encoder.windows import Window

Pass = Callable[[Batch, Any], torch.Tensor]
Batching = Literal["any", "equal", "single"]
"""Which windows may share a batch: any, those of equal length, or none."""

TEXT = (
    "Late in autumn the old ferry carried farmers, nurses and two tired children across a wide "
    "brown river. Nobody spoke about money or politics, although one passenger quietly read his "
    "newspaper while cold rain kept falling on their heavy bags."
)
_TOKENS = 12
_TOLERANCE = {torch.float32: 1e-4, torch.bfloat16: 0.05, torch.float16: 0.01, torch.int8: 0.1}


@dataclass(frozen=True)
class Trial:
    """Three windows, of which the first two differ in their second half and the last is short."""

    windows: tuple[Window, Window, Window]
    device: torch.device

    @classmethod
    def of(cls, tokenizer: Tokenizer, max_length: int, device: torch.device) -> "Trial":
        ids = tokenizer.encode(TEXT).ids
        count = min(_TOKENS, max_length)
        half = count // 2
        texts = ids[:count], ids[:half] + ids[half - count :], ids[:half]
        first, second, third = (Window(text, range(half)) for text in texts)
        return cls((first, second, third), device)

    @torch.no_grad()
    def states(self, run: Pass, layers: Any, indices: Sequence[int] = (0, 1)) -> torch.Tensor:
        """The first halves of some windows, from one batch: (windows, rows, layers, width)."""
        batch = Batch.of([self.windows[index] for index in indices], self.device)
        return run(batch, layers).unflatten(0, (len(indices), -1)).cpu()

    def is_causal(self, run: Pass, depth: int, rounding: torch.dtype | None) -> bool:
        """Whether later tokens change nothing or, given a precision, only by its `rounding`."""
        one, other = (self.states(run, [depth], [index]) for index in (0, 1))
        if rounding is not None:
            return agree(one, other, rounding)
        return torch.allclose(one, other, rtol=1e-6, atol=1e-7)

    def batching(self, run: PaddedPass, depth: int, dtype: torch.dtype) -> Batching:
        """ConvBERT's convolutions and FNet's Fourier transform take no notice of padding."""
        try:
            twice, beside = (self.states(run, [depth], [0, other])[0] for other in (0, 1))
        except ValueError:  # a decoder's classifier refuses batches if it has no padding token
            return "single"
        if not agree(beside, twice, dtype):
            return "single"
        # Rounding in 16 bits could hide a small leak, but other padding must change no digit.
        refilled = run.padding_with(self.windows[0].ids[-1])
        padded, other = (self.states(each, [depth], [0, 2])[1] for each in (run, refilled))
        alone = self.states(run, [depth], [2])[0]
        is_tight = agree(other, padded, torch.float32) and agree(padded, alone, dtype)
        return "any" if is_tight else "equal"


def agree(states: torch.Tensor, expected: torch.Tensor, dtype: torch.dtype) -> bool:
    """Whether every state is the expected one, up to the rounding of that precision."""
    if states.shape != expected.shape:
        return False
    error = (states - expected).norm(dim=-1)
    return bool((error <= _TOLERANCE[dtype] * expected.norm(dim=-1)).all())
