"""Words and phrases as a tree of lemmas, which is walked from every token at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senselens.errors import InputError
from senselens.text.targets import folded_tokens, quote

MAX_TERMS = 1_000_000
MAX_TERM_TOKENS = 100


class Tokens(NamedTuple):
    """An entry for each wanted lemma of each token, in reading order."""

    place: np.ndarray
    """Counts all tokens, so that neighbours differ by one."""
    start: np.ndarray
    end: np.ndarray
    lemma: np.ndarray
    exact: np.ndarray
    """Whether the token spells the lemma."""


class TermTree:
    """Node 0 is the root, and also stands for no node, since no edge leads to it."""

    def __init__(self, terms: Sequence[str]) -> None:
        if not 0 < len(terms) <= MAX_TERMS:
            raise InputError(f"There are {len(terms):,} terms; give from 1 to {MAX_TERMS:,}.")
        self.lemmas: dict[str, int] = {}
        edges: dict[tuple[int, int], int] = {}
        numbers: dict[int, int] = {}
        for number, term in enumerate(terms):
            node = 0
            for word in _words(term):
                lemma = self.lemmas.setdefault(word, len(self.lemmas))
                node = edges.setdefault((node, lemma), len(edges) + 1)
            numbers.setdefault(node, number)
        parents, lemmas = np.array(list(edges)).T
        keys = parents * len(self.lemmas) + lemmas
        self._keys, self._children = np.sort(keys), np.argsort(keys) + 1
        self._roots = self._follow(0, np.arange(len(self.lemmas)))
        self._goes_on = np.isin(np.arange(len(edges) + 1), parents[parents > 0])
        self._numbers = np.array([numbers.get(node, -1) for node in range(len(edges) + 1)])

    def match(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """The starts and ends of the uses in order, (2, uses), and their terms' numbers."""
        first = last = np.arange(len(tokens.place))
        nodes, exact = self._roots.take(tokens.lemma), tokens.exact
        # The entries of one token lie together, and those of the next follow them.
        bounds = np.flatnonzero(np.diff(tokens.place, prepend=-1, append=-1) != 0)
        token_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        is_followed = np.diff(tokens.place[bounds[:-1]], append=-1) == 1
        ended = []
        while True:
            at = np.flatnonzero(self._numbers[nodes] >= 0)
            spans = tokens.start[first[at]], tokens.end[last[at]]
            ended.append(np.stack([*spans, ~exact[at], self._numbers[nodes[at]]]))
            at = np.flatnonzero(self._goes_on[nodes] & is_followed[token_of[last]])
            if not len(at):
                return _best_of_each_span(np.hstack(ended))
            following = token_of[last[at]] + 1
            owners, last = ranges(bounds[following], bounds[following + 1] - bounds[following])
            at = at[owners]
            first, exact = first[at], exact[at] & tokens.exact[last]
            nodes = self._follow(nodes[at], tokens.lemma[last])

    def _follow(self, nodes: np.ndarray | int, lemmas: np.ndarray) -> np.ndarray:
        keys = nodes * len(self.lemmas) + lemmas
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[at] == keys, self._children[at], 0)


def ranges(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of many ranges: which range each is from, and its value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, (firsts - counts.cumsum() + counts)[owners] + np.arange(len(owners))


def _best_of_each_span(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`hits` has rows for the start, the end, whether it is inflected, and the term."""
    hits = hits.take(np.lexsort(hits[::-1]), axis=1)
    hits = hits.compress(np.diff(hits[:2], prepend=-1).any(axis=0), axis=1)
    return hits[:2], hits[3]


def _words(term: str) -> list[str]:
    if not 0 < len(tokens := folded_tokens(term)) <= MAX_TERM_TOKENS:
        raise InputError(
            f"The term {quote(term)} has {len(tokens)} words; give terms of 1 to {MAX_TERM_TOKENS}."
        )
    return tokens
