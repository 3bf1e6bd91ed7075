"""What a head reads: the last layer's first token, or for a question every token of its passage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from senselens.encoder import Encoder, Window
from senselens.errors import InputError, ModelError
from senselens.progress import notice, progress
from senselens.text.targets import quote

Text: TypeAlias = str | tuple[str, str]
"""A text, a pair of texts, or a question and its passage."""

_CHUNK = 2048
_PASSAGE_TOKENS = 384


@dataclass(frozen=True)
class HeadInputs:
    """One pass of the encoder, which any number of heads can read."""

    model: str
    """The encoder's fingerprint."""
    texts: Sequence[Text]
    vectors: np.ndarray
    """(rows, width)"""
    edges: np.ndarray
    """(texts + 1,): text `i` has the rows from `edges[i]` to `edges[i + 1]`."""
    offsets: np.ndarray
    """(rows, 2): a token's characters in the passage. A window's first token has -1."""

    def __post_init__(self) -> None:
        if not np.isfinite(self.vectors.sum(axis=1)).all():
            raise ModelError("The model's numbers overflowed; use `precision='fp32'`.")

    def __len__(self) -> int:
        return len(self.texts)

    def only(self, index: int) -> "HeadInputs":
        """The states of one text."""
        first, last = self.edges[index : index + 2]
        vectors, offsets = self.vectors[first:last], self.offsets[first:last]
        return HeadInputs(
            self.model, [self.texts[index]], vectors, np.array([0, last - first]), offsets
        )

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`function(vectors)`, a part at a time, so that its working arrays stay small."""
        starts = range(0, len(self.vectors), _CHUNK)
        return np.concatenate([function(self.vectors[start : start + _CHUNK]) for start in starts])

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array with one entry a row, cut into one part a text."""
        return np.split(rows, self.edges[1:-1])


def as_texts(texts: Iterable[Any]) -> list[Text]:
    """Check that there are texts, and that each is a string or two."""
    columns = [str(name).lower() for name in getattr(texts, "columns", ())]
    if not {"label", "labels"}.isdisjoint(columns):
        raise InputError("The labels would be read as second texts; give only the texts' columns.")
    rows = texts.to_numpy() if hasattr(texts, "to_numpy") else texts
    checked: list[Text] = []
    for position, row in enumerate([rows] if isinstance(rows, str) else rows):
        parts = tuple(row) if isinstance(row, tuple | list | np.ndarray) else (row,)
        if len(parts) not in (1, 2) or not all(isinstance(part, str) for part in parts):
            raise InputError(
                f"Item {position} is {quote(str(row))}; give a text or a pair of texts."
            )
        checked.append((str(parts[0]), str(parts[1])) if len(parts) == 2 else str(parts[0]))
    if not checked:
        raise InputError("There are no texts; give at least one.")
    return checked


def read_first_tokens(encoder: Encoder, tokenizer: Any, texts: Sequence[Text]) -> HeadInputs:
    """Texts that are too long are cut as transformers cuts them, with a notice."""
    limit = encoder.windower.max_length
    vectors = np.empty((len(texts), encoder.width), np.float32)
    cut = 0
    with progress("Reading", len(texts)) as advance:
        for start in range(0, len(texts), _CHUNK):
            batch = tokenizer(
                list(texts[start : start + _CHUNK]), truncation=True, max_length=limit
            )
            cut += sum(bool(encoding.overflowing) for encoding in batch.encodings)
            windows = [_window(batch, index, [0]) for index in range(len(batch.encodings))]
            for indices, states in encoder.run(windows, [encoder.depth]):
                vectors[np.add(indices, start)] = states[:, 0].cpu().numpy()
                advance(len(indices))
    if cut:
        notice(
            f"The model reads {limit} tokens, so {cut:,} of {len(texts):,} texts were cut short."
        )
    edges, offsets = np.arange(len(texts) + 1), np.full((len(texts), 2), -1)
    return HeadInputs(encoder.fingerprint, texts, vectors, edges, offsets)


def read_passages(encoder: Encoder, tokenizer: Any, texts: Sequence[Text]) -> HeadInputs:
    """A passage that is too long is read in overlapping windows, each after the question."""
    limit = min(encoder.windower.max_length, _PASSAGE_TOKENS)
    windows, offsets, edges = [], [], [0]
    for text in texts:
        for window, characters in _passage_windows(tokenizer, text, limit):
            windows.append(window)
            offsets += characters
        edges.append(len(offsets))
    vectors = np.empty((len(offsets), encoder.width), np.float32)
    places = np.split(np.arange(len(offsets)), np.cumsum([len(w.rows) for w in windows]))
    with progress("Reading", len(windows)) as advance:
        for indices, states in encoder.run(windows, [encoder.depth]):
            vectors[np.concatenate([places[i] for i in indices])] = states[:, 0].cpu().numpy()
            advance(len(indices))
    return HeadInputs(encoder.fingerprint, texts, vectors, np.array(edges), np.array(offsets))


def _passage_windows(
    tokenizer: Any, text: Text, limit: int
) -> Iterator[tuple[Window, list[tuple[int, int]]]]:
    if isinstance(text, str):
        raise InputError("This model answers questions; give pairs, or the passage as `pair`.")
    if len(tokenizer.tokenize(text[0])) > limit // 2:
        raise InputError(f"The question {quote(text[0])} has over {limit // 2} tokens; shorten it.")
    batch = tokenizer(
        [text],
        truncation="only_second",
        max_length=limit,
        stride=limit // 3,
        return_overflowing_tokens=True,
    )
    for index, encoding in enumerate(batch.encodings):
        rows = [row for row, part in enumerate(encoding.sequence_ids) if part == 1]
        characters = encoding.offsets
        yield _window(batch, index, [0, *rows]), [(-1, -1), *(characters[row] for row in rows)]


def _window(batch: Any, index: int, rows: list[int]) -> Window:
    types = batch["token_type_ids"][index] if "token_type_ids" in batch else None
    return Window(batch["input_ids"][index], rows, types)
