"""Find the uses of many terms at once in running text.

Texts are cut into chunks at spaces and punctuation, in bulk. Only a chunk that was not seen before
is tokenised and looked up, so the work done in Python grows with the vocabulary, not the text.
"""

import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import CONTRACTION, TOKEN, WordForms, fold, quote

MAX_TERMS = 1_000_000
_MEMO_SIZE = 1 << 18
_OPENS_PHRASE = -1
_HIT = {"start": pl.Int64, "end": pl.Int64, "rank": pl.Int64, "term": pl.String}

_Hit = tuple[int, int, int, str | None]
"""Start, end, rank and term. Of the terms that fit one span, that of the lowest rank is taken."""


@dataclass
class _Node:
    """The terms that begin with some tokens."""

    following: dict[str, "_Node"] = field(default_factory=dict)
    number: int | None = None
    """The place in the list of the term that ends here."""


class Concordance:
    """Finds words and phrases in any inflection, as `targets.occurrences` does for one.

    Without terms it finds every word but the English function words.
    """

    def __init__(self, terms: Sequence[str] | None, forms: WordForms) -> None:
        if terms is not None and not 0 < len(terms) <= MAX_TERMS:
            raise InputError(f"There are {len(terms):,} terms; give from 1 to {MAX_TERMS:,}.")
        self._terms = terms or ()
        self._root = _trie(self._terms)
        self._forms = forms
        self._hits_in = lru_cache(_MEMO_SIZE)(self._read_chunk)
        self._read = lru_cache(_MEMO_SIZE)(self._read_token)
        kept = string.ascii_letters + string.digits + "".join(self._root.following)
        self._cuts = bytes(
            byte if byte > 127 or chr(byte) in kept else ord(" ") for byte in range(256)
        ).lower()

    def find(self, texts: Sequence[str]) -> pl.DataFrame:
        """A row per use, in reading order: `row` (the text's index), `start`, `end` and `term`.

        A span that is a form of two terms goes to the one that it spells, or else to the first.
        """
        joined = "\n".join(texts)
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        hits = self._single_tokens(joined)
        opening = hits["rank"] == _OPENS_PHRASE
        firsts = hits["start"].filter(opening).to_numpy()
        limits = starts[np.searchsorted(starts, firsts, side="right")] - 1
        phrases = chain.from_iterable(
            self._phrases(joined, first, limit)
            for first, limit in zip(firsts.tolist(), limits.tolist(), strict=True)
        )
        hits = pl.concat([hits.filter(~opening), pl.DataFrame(list(phrases), _HIT, orient="row")])
        whole = [CONTRACTION.match(joined, end) is None for end in hits["end"].to_list()]
        hits = (
            hits.filter(pl.Series(whole, dtype=pl.Boolean))
            .sort("start", "end", "rank")
            .filter((pl.col("start", "end").diff().fill_null(1) != 0).pipe(pl.any_horizontal))
        )
        rows = np.searchsorted(starts, hits["start"].to_numpy(), side="right") - 1
        return pl.DataFrame(
            {
                "row": rows,
                "start": hits["start"].to_numpy() - starts[rows],
                "end": hits["end"].to_numpy() - starts[rows],
                "term": hits["term"],
            }
        )

    def _single_tokens(self, text: str) -> pl.DataFrame:
        """The tokens that are a term or open one."""
        cut = text.encode().translate(self._cuts).decode()
        chunks = pl.Series("chunk", [cut]).str.split(" ").explode()
        sizes = chunks.str.len_chars().cast(pl.Int64) + 1
        placed = pl.DataFrame({"chunk": chunks, "at": sizes.cum_sum() - sizes}).filter(sizes > 1)
        distinct = placed["chunk"].unique().to_list()
        known = pl.DataFrame(
            [(chunk, *hit) for chunk in distinct for hit in self._hits_in(chunk)],
            {"chunk": pl.String, **_HIT},
            orient="row",
        )
        hits = placed.filter(placed["chunk"].is_in(known["chunk"].implode())).join(known, "chunk")
        return hits.select(pl.col("start", "end") + pl.col("at"), "rank", "term")

    def _read_chunk(self, chunk: str) -> tuple[_Hit, ...]:
        return tuple(
            (token.start(), token.end(), rank, term)
            for token in TOKEN.finditer(chunk)
            for rank, term in self._ranked_terms(token[0])
        )

    def _ranked_terms(self, token: str) -> Iterator[tuple[int, str | None]]:
        if not self._terms:
            if token[0].isalpha() and (word := fold(token)) not in FUNCTION_WORDS:
                yield 0, word
            return
        reached = list(self._step([(self._root, True)], token))
        yield from self._ending(reached)
        if any(node.following for node, _ in reached):
            yield _OPENS_PHRASE, None

    def _phrases(self, text: str, start: int, limit: int) -> Iterator[_Hit]:
        reached = [(self._root, True)]
        for token in TOKEN.finditer(text, start, limit):
            if not (reached := list(self._step(reached, token[0]))):
                return
            if token.start() > start:
                yield from ((start, token.end(), *found) for found in self._ending(reached))

    def _step(
        self, reached: Iterable[tuple[_Node, bool]], token: str
    ) -> Iterator[tuple[_Node, bool]]:
        """Where one more token leads, and whether every token so far was spelled exactly."""
        word, lemmas = self._read(token)
        for node, exact in reached:
            for lemma in lemmas:
                if lemma in node.following:
                    yield node.following[lemma], exact and lemma == word

    def _ending(self, reached: Iterable[tuple[_Node, bool]]) -> Iterator[tuple[int, str]]:
        for node, exact in reached:
            if node.number is not None:
                yield node.number + (0 if exact else MAX_TERMS), self._terms[node.number]

    def _read_token(self, token: str) -> tuple[str, tuple[str, ...]]:
        word = fold(token)
        return word, tuple({word, *self._forms(word)})


def tokens_of(terms: Iterable[str]) -> frozenset[str]:
    """The only lemmas that a concordance of these terms needs from its word forms."""
    return frozenset(fold(token) for term in terms for token in TOKEN.findall(term))


def _trie(terms: Sequence[str]) -> _Node:
    root = _Node()
    for number, term in enumerate(terms):
        node = root
        for token in TOKEN.findall(term):
            node = node.following.setdefault(fold(token), _Node())
        if node is root:
            raise InputError(f"The term {quote(term)} holds no word; take it out.")
        if node.number is None:
            node.number = number
    return root
