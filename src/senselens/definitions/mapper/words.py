"""Static word vectors, which tell the mapper which word it is looking at."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from senselens.definitions.headwords import row_means, word_pieces
from senselens.encoder import Encoder
from senselens.errors import InputError
from senselens.text.targets import TOKEN, fold

COMMON_WORDS = 200_000
"""How many of a file's first, most frequent words are kept, besides the dictionary's."""


@dataclass(frozen=True)
class WordTable:
    """Vectors from a user's file, by folded word."""

    rows: dict[str, int]
    vectors: np.ndarray


def static_vectors(encoder: Encoder, table: WordTable | None, words: Sequence[str]) -> np.ndarray:
    """The mean over each word's known parts, or zero without any: (words, width).

    The parts are rows of the table, or else of the encoder's input embeddings.
    """
    distinct, places = np.unique(np.array(list(map(fold, words)), object), return_inverse=True)
    if table:
        parts = [[table.rows[t] for t in TOKEN.findall(w) if t in table.rows] for w in distinct]
        means = row_means(torch.from_numpy(table.vectors), parts)
    else:
        means = row_means(encoder.word_vectors, word_pieces(encoder, distinct.tolist()))
    return means.half().numpy()[places]


def read_word_vectors(path: Path, wanted: Collection[str]) -> WordTable:
    """Read the text format of fastText, word2vec and GloVe: a word and its numbers on each line."""
    vectors: dict[str, np.ndarray] = {}
    width = None
    for number, word, numbers in _lines(path):
        if word in vectors or (len(vectors) >= COMMON_WORDS and word not in wanted):
            continue
        try:
            vector = np.array(numbers.split(), np.float32)
        except ValueError:
            if width and len(numbers.split()) > width:  # GloVe has a few "words" with spaces
                continue
            vector = np.empty(0, np.float32)
        if number == 1 and word.isdigit() and len(vector) == 1:  # a header: rows and columns
            continue
        width = width or len(vector)
        if not width or len(vector) != width or not (np.abs(vector) < 1e4).all():
            raise InputError(
                f"Line {number} of {path} is not a word and {width or 'its'} numbers; "
                "give word vectors as text, such as fastText's .vec files."
            )
        vectors[word] = vector.astype(np.float16)
    if not vectors:
        raise InputError(f"{path} holds no word vectors; check the file.")
    rows = {word: row for row, word in enumerate(vectors)}
    return WordTable(rows, np.stack(list(vectors.values())))


def _lines(path: Path) -> Iterator[tuple[int, str, str]]:
    from senselens.tables.source import Source  # with Polars, which `explain` can do without

    with Source(path).text() as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                word, _, numbers = line.replace("\t", " ").strip(" ").partition(" ")
                yield number, fold(word), numbers
