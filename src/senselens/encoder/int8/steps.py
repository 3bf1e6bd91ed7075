"""Linear layers, attention and layer norms that hand int8 products to one another.

Rounding to int8 loses little once no channel stands out. So each product's inputs are centred,
balanced against the weights (as in SmoothQuant), rotated by a Hadamard matrix, and rounded on a
scale of each token's own. The weights and the bias take the inverse of each step.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import torch

from senselens.encoder.batch import Batch
from senselens.encoder.int8 import kernels, products
from senselens.encoder.int8.simd import Kernel
from senselens.encoder.packed import Norm

_BLOCK = 256
"""How many channels are rotated together."""

_kernel = cache(Kernel)
_floats = partial(torch.empty, dtype=torch.float32, device="cpu")


class Sums(NamedTuple):
    """A product that the next step will rescale: `sums * token_scales * channel_scales + bias`."""

    sums: torch.Tensor
    token_scales: torch.Tensor
    channel_scales: torch.Tensor
    bias: torch.Tensor


class Int8Linear:
    """`calibration` is (2, in): the centre of each input channel, and its balancing factor."""

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor, calibration: torch.Tensor | None = None
    ) -> None:
        outputs, self._width = weight.shape
        self._block = math.gcd(self._width, _BLOCK)
        zeros = _floats(self._width).zero_()
        self._centre = zeros if calibration is None else calibration[0]
        self._balance = zeros + 1 if calibration is None else calibration[1]
        codes, scales = self._quantise(weight, zeros, 1 / self._balance, zero=0)
        kind = products.NativeProduct if products.is_native() else products.PlainProduct
        self._product = kind(codes.view(torch.int8))
        self._scales = scales / self._block
        self._bias = bias.clone()
        _kernel(kernels.add_products)(weight, self._centre, self._bias, outputs, self._width)

    def __call__(self, inputs: torch.Tensor | Sums) -> Sums:
        """Inputs that come straight from another product pass through GELU first."""
        codes, scales = self._quantise(inputs, self._centre, self._balance, products.ZERO)
        return Sums(self._product(codes), scales, self._scales, self._bias)

    def _quantise(
        self, inputs: torch.Tensor | Sums, centre: torch.Tensor, balance: torch.Tensor, zero: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        source = inputs if isinstance(inputs, Sums) else Sums(*[inputs] * 4)
        tokens, width = source.sums.shape
        assert tokens and width == self._width == len(centre)
        codes, scales = torch.empty_like(source.sums, dtype=torch.uint8), _floats(tokens)
        kernel = _kernel(kernels.quantise, block=self._block, gelu=source is inputs)
        kernel(*source, centre, balance, _floats(width), codes, scales, tokens, width, _one(zero))
        return codes, scales


class Int8Steps:
    """What `PackedPass` does in each layer. `calibration` has an entry for each linear layer."""

    def __init__(self, calibration: Mapping[str, torch.Tensor]) -> None:
        self._calibration = calibration

    def linear(self, name: str, weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> Any:
        return Int8Linear(weight.float(), bias, self._calibration.get(name))

    def attention(self, batch: Batch, head_width: int) -> Callable[[Sums], torch.Tensor]:
        bounds = torch.tensor([0, *batch.lengths], device="cpu").cumsum(0)
        scratch = _floats(kernels.attention_scratch(max(batch.lengths), head_width)).zero_()

        def attend(qkv: Sums) -> torch.Tensor:
            context = _floats(len(qkv.sums), qkv.sums.shape[1] // 3)
            context[len(batch.ids) :] = 0
            kernel = _kernel(kernels.attend, width=context.shape[1], head_width=head_width)
            kernel(*qkv, bounds, scratch, context, len(batch.lengths))
            return context

        return attend

    def normalise(
        self, hidden: torch.Tensor, added: Sums | None, norm: Norm, epsilon: float
    ) -> torch.Tensor:
        if added is None:  # torch's own layer norm has other last digits on other processors
            added = Sums(hidden, *[_floats(max(hidden.shape)).zero_()] * 3)
        assert hidden.shape == added.sums.shape
        kernel = _kernel(kernels.add_and_normalise, width=hidden.shape[1])
        kernel(*added, hidden, *norm, _one(epsilon), len(hidden))
        return hidden


@cache
def _one(value: float) -> torch.Tensor:
    return _floats(1).fill_(value)
