from itertools import pairwise

import pytest
import torch
from torch.nn import functional as F
from torch.nn.attention import varlen

from senselens.encoder import attention
from senselens.encoder.batch import Batch, rounded_up
from senselens.encoder.windows import Window

LENGTHS = [131, 100, 100, 7, 7, 2]


def window_by_window(query, key, value, bounds, key_bounds, longest, longest_key):
    assert bounds.dtype == torch.int32
    assert longest == longest_key == bounds.diff().max()
    windows = (
        (part[first:stop].transpose(0, 1).float() for part in (query, key, value))
        for first, stop in pairwise(bounds)
    )
    return torch.cat([F.scaled_dot_product_attention(*w).transpose(0, 1) for w in windows])


def batch(device):
    return Batch.of([Window([0] * length, [0]) for length in LENGTHS], torch.device(device))


@pytest.mark.parametrize("flash", [False, True])
def test_each_window_attends_to_itself_alone(monkeypatch, flash):
    monkeypatch.setattr(attention, "_has_flash", lambda *_: flash)
    monkeypatch.setattr(varlen, "varlen_attn", window_by_window)
    qkv = torch.randn(sum(LENGTHS), 3, 2, 8, generator=torch.Generator().manual_seed(0)).bfloat16()
    bounds = torch.tensor([0, *LENGTHS]).cumsum(0).int()
    expected = window_by_window(*qkv.unbind(1), bounds, bounds, 131, 131)
    found = attention.for_batch(batch("cpu"), torch.bfloat16, 8)(rounded_up(qkv))
    torch.testing.assert_close(found.float(), rounded_up(expected), atol=0.02, rtol=0.02)


def test_torch_takes_the_call_that_a_gpu_gets(monkeypatch):
    monkeypatch.setattr(attention, "_has_flash", lambda *_: True)
    qkv = rounded_up(torch.empty(sum(LENGTHS), 3, 2, 8, dtype=torch.bfloat16, device="meta"))
    assert attention.for_batch(batch("meta"), torch.bfloat16, 8)(qkv).shape == (len(qkv), 2, 8)
