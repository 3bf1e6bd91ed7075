"""transformers' own forward pass for ModernBERT and Llama's kin, on windows laid end to end.

Their positions come from `position_ids` and their attention can be replaced, so they need no
padding. The linear layers get prepared weights, and the pass stops at the last layer wanted.
"""

import copy
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch.nn import functional as F

from senselens.encoder.attention import runs_of
from senselens.encoder.batch import Batch, rounded_up
from senselens.encoder.linear import Linear
from senselens.encoder.loading import Checkpoint

_FAMILIES = ("modernbert", "llama", "mistral", "qwen2", "qwen3")
# Prepared weights are a second copy, which a larger model may have no room for.
_MOST_WEIGHTS = 2_000_000_000
_ATTENTION = "senselens_unpadded"


def is_unpaddable(checkpoint: Checkpoint, device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and not checkpoint.modifications
        and checkpoint.config["model_type"] in _FAMILIES
        and sum(weight.numel() for weight in checkpoint.weights.values()) <= _MOST_WEIGHTS
    )


@dataclass
class _Request:
    batch: Batch
    layers: Sequence[int]
    states: dict[int, torch.Tensor] = field(default_factory=dict)


class _AllLayersRead(Exception):
    """Leaves the model's loop over its layers."""


# Several threads run one module at once, each on a batch of its own.
_request: ContextVar[_Request] = ContextVar("request")


class UnpaddedPass:
    """Products run in `dtype`. The residual stream stays in fp32."""

    def __init__(self, checkpoint: Checkpoint, dtype: torch.dtype) -> None:
        from transformers import AttentionInterface

        AttentionInterface.register(_ATTENTION, _attend)
        own = checkpoint.module
        replaced: dict[int, Any] = {}
        for part in own.modules():
            if isinstance(part, torch.nn.Linear):
                replaced[id(part)] = _Prepared(part, dtype)
                continue
            kind = None if isinstance(part, torch.nn.Embedding) else torch.float32
            for weight in part.parameters(recurse=False):
                replaced[id(weight)] = torch.nn.Parameter(weight.detach().to("cpu", kind), False)
        self._module = module = copy.deepcopy(own, replaced).eval().cpu()
        module.config._attn_implementation = _ATTENTION
        module.config.output_hidden_states = module.config.output_attentions = False
        module.get_input_embeddings().register_forward_hook(lambda _, ids, out: out.float())
        for number, layer in enumerate(module.layers):
            layer.register_forward_pre_hook(partial(_keep_input, number))
        self._depth = len(module.layers)
        self.word_vectors = checkpoint.word_vectors

    def __call__(self, batch: Batch, layers: Sequence[int]) -> torch.Tensor:
        """The states of the batch's rows: (rows, layers, width)."""
        request = _Request(batch, layers)
        token = _request.set(request)
        ids, positions = (rounded_up(part)[None] for part in (batch.ids, batch.positions))
        try:
            with suppress(_AllLayersRead):
                output = self._module(ids, position_ids=positions, use_cache=False)
                request.states[self._depth] = output[0][0, batch.rows]
        finally:
            _request.reset(token)
        return torch.stack([request.states[number] for number in layers], dim=1)


class _Prepared(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        weight, bias = (
            None if part is None else part.detach().to("cpu", dtype)
            for part in (linear.weight, linear.bias)
        )
        assert weight is not None
        self.forward = Linear(weight, bias).__call__


def _keep_input(number: int, layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
    request = _request.get()
    if number in request.layers:
        request.states[number] = inputs[0][0, request.batch.rows]
    if number == max(request.layers):
        raise _AllLayersRead


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: None,
    *,
    scaling: float,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[torch.Tensor, None]:
    """Within each window, from (1, heads, tokens, head width) to (1, tokens, heads, head width)."""
    parts = [part[0].transpose(0, 1) for part in (query, key, value)]
    context = value.new_zeros(parts[0].shape)
    for rows, run in runs_of(_request.get().batch.lengths):
        seen = None
        if sliding_window and run[1] > sliding_window:
            seen = torch.ones(run[1], run[1], dtype=torch.bool).triu(1 - sliding_window)
            seen = seen.tril(0 if module.is_causal else sliding_window - 1)
        query, key, value = (part[rows].unflatten(0, run).transpose(1, 2).float() for part in parts)
        is_causal = module.is_causal and seen is None
        attended = F.scaled_dot_product_attention(
            query, key, value, seen, is_causal=is_causal, scale=scaling, enable_gqa=True
        )
        context[rows].unflatten(0, run).copy_(attended.transpose(1, 2))
    return context[None], None
