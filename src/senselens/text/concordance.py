"""Find the uses of many terms at once in running text.

Texts are cut into chunks at spaces and punctuation, in bulk. Only a chunk that was not seen before
is tokenised and looked up, so the work done in Python grows with the vocabulary, not the text.
"""

import string
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from senselens.text.chunks import ChunkMemo, cut
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import APOSTROPHES, CONTRACTION, TOKEN, WordForms, fold, folded_tokens
from senselens.text.term_tree import TermTree, Tokens, ranges

_MEMO_SIZE = 1 << 18
_APOSTROPHES = [sign.encode()[0] for sign in APOSTROPHES]


class Concordance:
    """Finds words and phrases in any inflection, as `targets.occurrences` does for one.

    Without terms it finds every word but the English function words.
    """

    def __init__(self, terms: Sequence[str] | None, forms: WordForms) -> None:
        self._tree = None if terms is None else TermTree(terms)
        self._terms = pl.Series(terms or [], dtype=pl.String)
        self._forms = forms
        signs = {sign for sign in string.punctuation if TOKEN.match(sign)}
        signs -= set(self._tree.lemmas if self._tree else ())
        gaps = {*signs, *(chr(n) for n in range(128) if not TOKEN.match(chr(n)))}
        self._cuts = bytes(ord(" ") if chr(n) in gaps else n for n in range(256)).lower()
        self._cut_signs = bytes(chr(n) in signs for n in range(256))
        self._forget()

    def find(self, texts: Sequence[str]) -> pl.DataFrame:
        """A row per use, in reading order: `row` (the text's index), `start`, `end` and `term`.

        A span that is a form of two terms goes to the one that it spells, or else to the first.
        """
        joined = "\n".join([*texts, ""])
        data = joined.encode()
        spans, terms = self._hits(data.translate(self._cuts))
        codes = np.frombuffer(data, np.uint8)
        utf8_tails = np.flatnonzero(codes & 0xC0 == 0x80)
        start, end = spans - np.searchsorted(utf8_tails, spans)
        firsts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        rows = np.searchsorted(firsts, start, side="right") - 1
        # A phrase runs neither into the next text nor across a sign that was cut out.
        signs = np.flatnonzero(np.frombuffer(data.translate(self._cut_signs), bool))
        whole = (end < firsts[rows + 1]) & np.equal(*np.searchsorted(signs, spans))
        for at in np.flatnonzero(np.isin(codes[spans[1]], _APOSTROPHES)):
            whole[at] &= CONTRACTION.match(joined, end[at]) is None
        found = {"row": rows, "start": start - firsts[rows], "end": end - firsts[rows]}
        return pl.DataFrame({**found, "term": terms}).filter(whole)

    def _hits(self, text: bytes) -> tuple[np.ndarray, pl.Series]:
        """The starts and ends in bytes, (2, hits), and the terms."""
        tokens = self._tokens(text)
        if self._tree:
            spans, numbers = self._tree.match(tokens)
            return spans, self._terms.gather(numbers)
        words = [self._words[number] for number in tokens.lemma.tolist()]
        return np.stack([tokens.start, tokens.end]), pl.Series(words, dtype=pl.String)

    def _tokens(self, text: bytes) -> Tokens:
        if len(self._memo) > _MEMO_SIZE:
            self._forget()
        starts, ends = cut(text)
        numbers = self._memo.numbers(text, starts, ends)
        chunks = np.flatnonzero(numbers != 0)
        numbers = numbers[chunks].astype(int)
        further, first, count = self._chunks.columns().take(numbers, axis=1)
        # Before a chunk come a token for each chunk, and their further tokens.
        places, starts = chunks + further.cumsum() - further, starts[chunks]
        owners, rows = ranges(first, count)
        place, start, end, lemma, exact = self._rows.columns().take(rows, axis=1)
        offsets = starts[owners]
        return Tokens(places[owners] + place, offsets + start, offsets + end, lemma, exact == 1)

    def _forget(self) -> None:
        self._memo = ChunkMemo(self._learn)
        self._words: list[str] = []
        self._rows = _Growing(len(Tokens._fields))
        """The wanted tokens of each chunk, counted from its start."""
        self._chunks = _Growing(3)
        """For each chunk: its tokens beyond one, its first row, and how many rows it has."""
        self._chunks.add([(0, 0, 0)])

    def _learn(self, chunk: bytes) -> int:
        """The chunk's number: 0 for a single token that is not wanted, as nearly all are."""
        tokens = _tokenise(chunk)
        rows = []
        for place, (start, end, word) in enumerate(tokens):
            for lemma, exact in self._readings(word):
                rows.append((place, start, end, lemma, exact))
        if not rows and len(tokens) == 1:
            return 0
        return self._chunks.add([(len(tokens) - 1, self._rows.add(rows), len(rows))])

    def _readings(self, word: str) -> Iterable[tuple[int, bool]]:
        """The numbers of a word's wanted lemmas, and whether it spells each."""
        if self._tree:
            lemmas = self._tree.lemmas
            wanted = lemmas.keys() & (word, *self._forms(word))
            return [(lemmas[lemma], lemma == word) for lemma in wanted] if wanted else ()
        if not word[:1].isalpha() or word in FUNCTION_WORDS:
            return ()
        self._words.append(word)
        return [(len(self._words) - 1, True)]


class _Growing:
    """A table of integers that is filled row by row and read by columns."""

    def __init__(self, width: int) -> None:
        self._columns = np.empty((width, 0), np.int32)
        self._added: list[tuple[int, ...]] = []

    def add(self, rows: Iterable[tuple[int, ...]]) -> int:
        """Returns the position of the first of the rows."""
        first = self._columns.shape[1] + len(self._added)
        self._added += rows
        return first

    def columns(self) -> np.ndarray:
        if self._added:
            self._columns = np.hstack([self._columns, np.array(self._added, np.int32).T])
            self._added = []
        return self._columns


def tokens_of(terms: Iterable[str]) -> frozenset[str]:
    """The only lemmas that a concordance of these terms needs from its word forms."""
    return frozenset(token for term in terms for token in folded_tokens(term))


def _tokenise(chunk: bytes) -> list[tuple[int, int, str]]:
    """Each token's offsets in bytes, and its folded spelling."""
    text = chunk.decode()
    if chunk.isalnum():  # ASCII, and in lower case already
        return [(0, len(chunk), text)]
    offsets = [0, *accumulate(len(letter.encode()) for letter in text)]
    return [(offsets[t.start()], offsets[t.end()], fold(t[0])) for t in TOKEN.finditer(text)]
