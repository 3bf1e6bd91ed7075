"""Windows laid end to end on one token axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch.nn import functional as F

from senselens.encoder.windows import Window


@dataclass(frozen=True)
class Batch:
    """`ids`, `types` and `positions` are (tokens,), and `rows` indexes that axis."""

    lengths: list[int]
    ids: torch.Tensor
    types: torch.Tensor
    positions: torch.Tensor
    rows: torch.Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], device: torch.device) -> "Batch":
        lengths = [len(window.ids) for window in windows]
        starts = np.cumsum([0, *lengths[:-1]])
        ids = flatten(window.ids for window in windows)
        types = np.zeros_like(ids)
        for start, window in zip(starts.tolist(), windows, strict=True):
            if window.types is not None:
                types[start : start + len(window.ids)] = window.types
        positions = np.arange(len(ids)) - np.repeat(starts, lengths)
        rows = flatten(window.rows for window in windows)
        rows += np.repeat(starts, [len(window.rows) for window in windows])
        return cls(lengths, *(to_device(array, device) for array in (ids, types, positions, rows)))


def flatten(lists: Iterable[Sequence[int]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(lists), np.int64)


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Copy without waiting for a GPU, so that the next batch is laid out while it works."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def rounded_up(rows: torch.Tensor, axis: int = 0) -> torch.Tensor:
    """With a few rows of zeros. oneDNN compiles, and keeps, a kernel for every count of rows."""
    return F.pad(rows, (0, 0) * (rows.ndim - axis - 1) + (0, -rows.shape[axis] % 16))
