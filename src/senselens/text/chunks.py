"""Cut bytes into chunks at spaces, and look all the chunks up at once."""

from collections.abc import Callable

import numpy as np

_SLOT_BITS = 19
_KEY_BYTES = 16
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def cut(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the runs between spaces."""
    filled = np.frombuffer(b" " + text + b" ", np.uint8) != ord(" ")
    edges = np.flatnonzero(filled[1:] != filled[:-1])
    return edges[::2], edges[1::2]


class ChunkMemo:
    """Remembers the number that a function gives for each chunk. No chunk may hold a zero byte.

    A short chunk is its own key, as two integers, in a table that NumPy can search. That is five
    times as quick as making strings. Long chunks, and those whose slot is taken, go by a dict.
    """

    def __init__(self, number_of: Callable[[bytes], int]) -> None:
        self._number_of = number_of
        self._seen: dict[bytes, int] = {}
        self._heads, self._tails = np.zeros((2, 1 << _SLOT_BITS), np.uint64)
        self._numbers = np.zeros(1 << _SLOT_BITS, np.int32)

    def __len__(self) -> int:
        return len(self._seen)

    def numbers(self, text: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        sizes = ends - starts
        eights = np.ndarray(len(text) + 8, "<u8", text + bytes(_KEY_BYTES), strides=(1,))
        heads = eights[starts] & _MASKS.take(sizes, mode="clip")
        tails = eights[8:][starts] & _MASKS.take(sizes - 8, mode="clip")
        slots = ((heads + tails) * _MIXER >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        numbers, held = self._numbers.take(slots), self._heads.take(slots)
        missed = np.flatnonzero((held != heads) | (self._tails.take(slots) != tails))
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        chunks = [text[start:end] for start, end in spans]
        self._seen |= {
            chunk: self._number_of(chunk) for chunk in set(chunks).difference(self._seen)
        }
        numbers[missed] = [self._seen[chunk] for chunk in chunks]
        # A key that fills all its bytes may be the start of a longer chunk.
        new = missed[(held[missed] == 0) & (sizes[missed] < _KEY_BYTES)]
        free, first = np.unique(slots[new], return_index=True)
        self._heads[free], self._tails[free] = heads[new[first]], tails[new[first]]
        self._numbers[free] = numbers[new[first]]
        return numbers
