"""Exact products of bytes: by oneDNN where the processor has the instructions, else in floats."""

from functools import cache
from threading import Lock

import torch

ZERO = 128
"""The byte that stands for zero in the inputs. oneDNN is fast only with unsigned ones."""

# So many products of bytes add up to less than 2^24, below which fp32 holds every whole number.
_EXACT_TERMS = 1024
_FEW_TOKENS = 128
_SCALE, _ZERO_POINT = torch.ones(1, dtype=torch.float32), torch.zeros(1, dtype=torch.int64)


class NativeProduct:
    """Inputs (tokens, in) times int8 weights (out, in), as fp32 (tokens, out).

    Laying out the weights takes as long as reading 1,000 tokens, so a first short text skips it.
    """

    def __init__(self, weight: torch.Tensor) -> None:
        self._weight = weight
        self._tokens_seen = 0
        self._lock = Lock()

    def __call__(self, codes: torch.Tensor) -> torch.Tensor:
        with self._lock:
            if not self._weight.is_mkldnn:
                self._tokens_seen += len(codes)
                if self._tokens_seen <= _FEW_TOKENS and _has_fast_int_mm():
                    return torch._int_mm((codes ^ ZERO).view(torch.int8), self._weight.T).float()
                self._weight = torch.ops.onednn.qlinear_prepack(self._weight, None)
        operands = codes, 1.0, ZERO, self._weight, _SCALE, _ZERO_POINT, None
        return torch.ops.onednn.qlinear_pointwise(*operands, 1.0, 0, torch.float32, "none", [], "")


class PlainProduct:
    """The same digits from public operations, at about the speed of fp32."""

    def __init__(self, weight: torch.Tensor) -> None:
        self._parts = [part.float() for part in weight.split(_EXACT_TERMS, dim=1)]

    def __call__(self, codes: torch.Tensor) -> torch.Tensor:
        inputs = (codes.float() - ZERO).split(_EXACT_TERMS, dim=1)
        with torch.autocast("cpu", enabled=False):
            sums = [
                (part @ weight.T).int() for part, weight in zip(inputs, self._parts, strict=True)
            ]
        return sum(sums[1:], sums[0]).float()


def _has_fast_int_mm() -> bool:
    """Otherwise torch multiplies in a plain loop."""
    return bool(torch.backends.mkldnn.enabled) and torch.cpu._is_vnni_supported()


@cache
def is_native() -> bool:
    """Whether oneDNN multiplies bytes exactly here. Without VNNI, its sums of pairs saturate."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    weight = torch.tensor([127, -127, 126, 1], dtype=torch.int8).repeat(64, 16).T.contiguous()
    codes = torch.tensor([255, 1, 254, ZERO], dtype=torch.uint8).repeat(64, 32).T.contiguous()
    try:
        native, expected = NativeProduct(weight), PlainProduct(weight)(codes)
        return all(torch.equal(native(codes), expected) for _ in ("as it is", "laid out"))
    except (AttributeError, RuntimeError, TypeError):  # the operations are private to torch
        return False
