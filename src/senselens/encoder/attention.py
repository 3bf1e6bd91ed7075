"""Self-attention within each window of a packed batch."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import numpy as np
import torch
from torch.nn import functional as F

from senselens.encoder.batch import Batch, rounded_up, to_device

_LONG_WINDOW = 96

Attend = Callable[[torch.Tensor], torch.Tensor]
"""Queries, keys and values (tokens, 3, heads, head width) to (tokens, heads, head width)."""
Run = tuple[slice, tuple[int, int]]
"""The rows of windows of one length, and their shape: (windows, length)."""


def for_batch(batch: Batch, dtype: torch.dtype, head_width: int) -> Attend:
    """Rows past the batch's last window get zeros."""
    device = batch.ids.device
    if _has_flash(device, dtype, head_width):
        bounds = to_device(np.cumsum([0, *batch.lengths], dtype=np.int32), device)
        return partial(_in_one_call, bounds, max(batch.lengths), len(batch.ids))
    return partial(_by_runs, list(runs_of(batch.lengths)))


def runs_of(lengths: list[int]) -> Iterator[Run]:
    """Windows come sorted by length, and a run of one length needs no mask."""
    first = 0
    for length, same in groupby(lengths):
        count = len(list(same))
        yield slice(first, first + count * length), (count, length)
        first += count * length


def _has_flash(device: torch.device, dtype: torch.dtype, head_width: int) -> bool:
    return (
        device.type == "cuda"
        and dtype != torch.float32
        and head_width in range(8, 129, 8)
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device)[0] >= 8
    )


def _in_one_call(bounds: torch.Tensor, longest: int, count: int, qkv: torch.Tensor) -> torch.Tensor:
    """A GPU does a run of windows in less time than Python takes to ask for it."""
    from torch.nn.attention.varlen import varlen_attn

    query, key, value = qkv[:count].unbind(dim=1)
    context = varlen_attn(query, key, value, bounds, bounds, longest, longest)
    assert isinstance(context, torch.Tensor)
    return rounded_up(context)


def _by_runs(runs: list[Run], qkv: torch.Tensor) -> torch.Tensor:
    context = qkv.new_empty(len(qkv), *qkv.shape[2:])
    for rows, run in runs:
        query, key, value = qkv[rows].unflatten(0, run).permute(2, 0, 3, 1, 4)
        if qkv.is_cpu and qkv.dtype == torch.bfloat16 and run[1] >= _LONG_WINDOW:
            attended = torch.stack(list(map(_by_products, query, key, value)))
        else:
            attended = F.scaled_dot_product_attention(query, key, value)
        context[rows].unflatten(0, run).copy_(attended.transpose(1, 2))
    context[rows.stop :] = 0
    return context


def _by_products(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """One window, as (heads, tokens, head width).

    A processor's fused kernel runs no faster in bf16. Plain products take half as long.
    """
    _, length, width = query.shape
    query, key, value = (rounded_up(part, axis=1) for part in (query, key, value))
    scores = query @ key.mT
    scores[..., length:] = -torch.inf
    return (scores.mul_(width**-0.5).softmax(dim=-1) @ value)[:, :length]
