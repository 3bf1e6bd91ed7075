"""A linear layer in the form that its device multiplies fastest."""

import torch
from torch.nn import functional as F


class Linear:
    """On x86 processors the weights are laid out once for oneDNN, which also fuses the GELU."""

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor | None, *, gelu: bool = False
    ) -> None:
        self._bias, self._dtype = bias, weight.dtype
        self._gelu = gelu
        self._prepacked = _can_prepack(weight)
        self._weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, 1024) if self._prepacked else weight
        )

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        """(..., in) to (..., out), in the weights' precision."""
        inputs = inputs.to(self._dtype)
        if self._prepacked:
            fused, variant = ("gelu", "none") if self._gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(
                inputs, self._weight, self._bias, fused, [], variant
            )
        outputs = F.linear(inputs, self._weight, self._bias)
        return F.gelu(outputs) if self._gelu else outputs


def _can_prepack(weight: torch.Tensor) -> bool:
    on_x86 = weight.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (on_x86 and torch.backends.mkldnn.is_available()):
        return False
    if weight.dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return weight.dtype == torch.float32
