"""Find the uses of many terms at once in running text.

Texts are cut into chunks at spaces and punctuation, in bulk. Only a chunk that was not seen before
is tokenised and looked up, so the work done in Python grows with the vocabulary, not the text.
"""

import string
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import CONTRACTION, TOKEN, WordForms, fold, quote

MAX_TERMS = 1_000_000
MAX_TERM_TOKENS = 100
_MEMO_SIZE = 1 << 18
_UTF8_TAILS = bytes(range(0x80, 0xC0))

# A row for each wanted lemma of each token of a chunk. A chunk that has none gets a row without a
# lemma, unless it is a single token, as nearly all are.
_CHUNKS = {
    "chunk": pl.String,
    "tokens": pl.Int32,
    "place": pl.Int32,
    "start": pl.Int32,
    "end": pl.Int32,
    "lemma": pl.String,
    "exact": pl.Boolean,
}
# The terms as a tree: `lemma` leads from `node` to `next`, where the term `number` may end.
_EDGES = {"node": pl.Int32, "lemma": pl.String, "next": pl.Int32, "number": pl.Int32}


class Concordance:
    """Finds words and phrases in any inflection, as `targets.occurrences` does for one.

    Without terms it finds every word but the English function words.
    """

    def __init__(self, terms: Sequence[str] | None, forms: WordForms) -> None:
        if terms is not None and not 0 < len(terms) <= MAX_TERMS:
            raise InputError(f"There are {len(terms):,} terms; give from 1 to {MAX_TERMS:,}.")
        self._terms = pl.Series("term", terms or [], pl.String)
        self._edges = _tree(terms or [])
        self._lemmas = frozenset(self._edges["lemma"])
        self._forms = forms
        self._rows_of = lru_cache(_MEMO_SIZE)(self._read_chunk)
        signs = {sign for sign in string.punctuation if TOKEN.match(sign)}
        kept = {*string.ascii_letters, *string.digits, *(signs & self._lemmas)}
        self._cuts = bytes(n if n > 127 or chr(n) in kept else ord(" ") for n in range(256)).lower()
        self._cut_signs = bytes(chr(n) in signs - kept for n in range(256))

    def find(self, texts: Sequence[str]) -> pl.DataFrame:
        """A row per use, in reading order: `row` (the text's index), `start`, `end` and `term`.

        A span that is a form of two terms goes to the one that it spells, or else to the first.
        """
        joined = "\n".join(texts)
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        tokens = self._tokens(joined.encode(), starts)
        hits = self._match(tokens) if self._lemmas else tokens.rename({"lemma": "term"})
        whole = [CONTRACTION.match(joined, end) is None for end in hits["end"].to_list()]
        hits = hits.filter(pl.Series(whole, dtype=pl.Boolean))
        rows = np.searchsorted(starts, hits["start"].to_numpy(), side="right") - 1
        return pl.DataFrame(
            {
                "row": rows,
                "start": hits["start"].to_numpy() - starts[rows],
                "end": hits["end"].to_numpy() - starts[rows],
                "term": hits["term"],
            }
        )

    def _tokens(self, text: bytes, starts: np.ndarray) -> pl.DataFrame:
        """The wanted tokens in order. Neighbours within one text have consecutive places."""
        chunks = pl.Series([text.translate(self._cuts)]).cast(pl.String).str.split(" ").explode()
        sizes = chunks.str.len_chars() + 1
        placed = pl.DataFrame({"chunk": chunks, "at": sizes.cum_sum() - sizes}).filter(sizes > 1)
        rows = [row for chunk in placed["chunk"].unique().to_list() for row in self._rows_of(chunk)]
        known = pl.DataFrame(rows, _CHUNKS, orient="row")
        found = placed.with_row_index().join(known, "chunk", maintain_order="left_right")
        # Before a chunk come a token for each chunk, their further tokens, the signs that were
        # cut out, and one to stand for each break between texts.
        is_last = pl.col("index").diff(-1).fill_null(1) != 0
        further = ((pl.col("tokens") - 1) * is_last).cum_sum().shift(fill_value=0)
        signs = np.flatnonzero(np.frombuffer(text.translate(self._cut_signs, _UTF8_TAILS), bool))
        at = found["at"].to_numpy().astype(int)
        between = np.searchsorted(signs, at) + np.searchsorted(starts, at, side="right")
        return found.select(
            pl.col("place") + pl.col("index") + further + pl.Series(between),
            pl.col("start", "end") + pl.col("at"),
            "lemma",
            "exact",
        ).drop_nulls("lemma")

    def _match(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """Walk the tree of terms from every token at once."""
        roots = self._edges.filter(pl.col("node") == 0).drop("node")
        reached = tokens.join(roots, "lemma")
        ended = []
        while True:
            ended.append(reached.drop_nulls("number").select("start", "end", "exact", "number"))
            going = reached.filter(pl.col("next").is_in(self._edges["node"].implode()))
            if going.is_empty():
                break
            reached = (
                going.select("start", place=pl.col("place") + 1, node="next", so_far="exact")
                .join(tokens.drop("start"), "place")
                .join(self._edges, ["node", "lemma"])
                .with_columns(pl.col("exact") & pl.col("so_far"))
            )
        hits = pl.concat(ended).sort("start", "end", pl.col("exact").not_().alias("bent"), "number")
        hits = hits.filter(pl.any_horizontal(pl.col("start", "end").diff().fill_null(1) != 0))
        return hits.with_columns(self._terms.gather(hits["number"]))

    def _read_chunk(self, chunk: str) -> Sequence[tuple]:
        if chunk.isascii() and chunk.isalnum():  # one token, and folded already
            lemmas = self._wanted(chunk)
            return tuple((chunk, 1, 0, 0, len(chunk), lemma, lemma == chunk) for lemma in lemmas)
        tokens = list(TOKEN.finditer(chunk))
        rows = [
            (chunk, len(tokens), place, *token.span(), lemma, lemma == fold(token[0]))
            for place, token in enumerate(tokens)
            for lemma in self._wanted(fold(token[0]))
        ]
        return rows or (() if len(tokens) == 1 else [(chunk, len(tokens), 0, 0, 0, None, False)])

    def _wanted(self, word: str) -> Iterable[str]:
        if self._lemmas:
            return self._lemmas.intersection((word, *self._forms(word)))
        return (word,) if word[:1].isalpha() and word not in FUNCTION_WORDS else ()


def tokens_of(terms: Iterable[str]) -> frozenset[str]:
    """The only lemmas that a concordance of these terms needs from its word forms."""
    return frozenset(fold(token) for term in terms for token in TOKEN.findall(term))


def _tree(terms: Sequence[str]) -> pl.DataFrame:
    edges: dict[tuple[int, str], int] = {}
    numbers: dict[int, int] = {}
    for number, term in enumerate(terms):
        if not 0 < len(tokens := TOKEN.findall(term)) <= MAX_TERM_TOKENS:
            raise InputError(
                f"The term {quote(term)} has {len(tokens)} words; "
                f"give terms of 1 to {MAX_TERM_TOKENS}."
            )
        node = 0
        for token in tokens:
            node = edges.setdefault((node, fold(token)), len(edges) + 1)
        numbers.setdefault(node, number)
    rows = [(*edge, node, numbers.get(node)) for edge, node in edges.items()]
    return pl.DataFrame(rows, _EDGES, orient="row")
