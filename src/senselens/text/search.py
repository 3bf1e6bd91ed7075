"""Find the uses of many terms at once in running text.

Texts are cut into chunks at spaces and ASCII punctuation, in bulk, and joined with a table of the
chunks seen so far. Only a new chunk is tokenised and looked up, so the work done in Python grows
with the vocabulary and not with the text.
"""

import string
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.text.cleaning import CleanText, addresses, clean
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import APOSTROPHES, CONTRACTION, TOKEN, WordForms, fold, has_capitals_of
from senselens.text.terms import EXACT, STEM, SearchTerm, is_stem, parse_terms

MAX_TERMS = 1_000_000

_MAX_VOCABULARY = 1 << 18
_APOSTROPHES = [sign.encode()[0] for sign in APOSTROPHES]
_BYTE_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
# How far a token is from a term's word. Among stems, the longest is the nearest.
_SAME, _INFLECTED, _STEMMED = 0, 1, 10_000


class _Readings(NamedTuple):
    """Tokens that may stand for a word of some term, with an entry for each such word."""

    place: np.ndarray
    """Counts all tokens, so the places of neighbours differ by one."""
    start: np.ndarray
    end: np.ndarray
    key: np.ndarray
    distance: np.ndarray


class TermSearch:
    """Finds terms in cleaned texts, outside URLs, as `targets.occurrences` finds one word.

    Without terms it finds every word but the English function words.
    """

    def __init__(self, terms: Sequence[str | SearchTerm] | None, forms: WordForms) -> None:
        if terms is not None and not 0 < len(terms) <= MAX_TERMS:
            raise InputError(f"There are {len(terms):,} terms; give from 1 to {MAX_TERMS:,}.")
        self._terms, self._forms = parse_terms(terms or ()), forms
        self._names = pl.Series([term.name for term in self._terms], dtype=pl.String)
        self._cased = np.array([term.has_capitals for term in self._terms], bool)
        keys = dict.fromkeys(key for term in self._terms for key in term.keys)
        self._keys = {key: number for number, key in enumerate(keys)}
        self._stem_lengths = sorted({len(key) - 1 for key in keys if is_stem(key)})
        self._index = _TermIndex([[self._keys[key] for key in term.keys] for term in self._terms])
        signs = {sign for sign in string.punctuation if TOKEN.match(sign)}
        signs = {sign for sign in signs if sign not in keys and EXACT + sign not in keys}
        gaps = {*signs, *(chr(n) for n in range(128) if not TOKEN.match(chr(n)))}
        self._cuts = bytes(ord(" ") if chr(n) in gaps else n for n in range(256)).lower()
        self._is_cut_sign = np.array([chr(n) in signs for n in range(256)])
        self._forget()

    def find(self, texts: Sequence[str]) -> pl.DataFrame:
        """A row per use, in reading order: `row` (the text's index), `start`, `end` and `term`.

        Offsets count the texts as written. A span that fits several terms goes to one that has
        its capitals, then to the one that it spells, to its lemma, and to the longest stem.
        """
        cleaned = list(map(clean, texts))
        joined = "\n".join([*(each.text for each in cleaned), ""])
        data = joined.encode()
        readings = self._read(data.translate(self._cuts))
        if self._terms:
            spans, terms, phrases = self._ranked(self._index.match(readings))
        else:
            spans, terms, phrases = np.stack(readings[1:3]), readings.key, np.arange(0)
        codes = np.frombuffer(data, np.uint8)
        start, end = spans - np.searchsorted(np.flatnonzero(codes & 0xC0 == 0x80), spans)
        firsts = np.cumsum([0, *(len(each.text) + 1 for each in cleaned)])
        rows = np.searchsorted(firsts, start, side="right") - 1

        kept = (end < firsts[rows + 1]) & ~_in_address(joined, start, end)
        at = np.flatnonzero(np.isin(codes[spans[1]], _APOSTROPHES))
        kept[at[[bool(CONTRACTION.match(joined, place)) for place in end[at].tolist()]]] = False
        # A phrase does not run across a sign that was cut out.
        owners, inside = _ranges(spans[0, phrases], spans[1, phrases] - spans[0, phrases])
        kept[phrases[owners[self._is_cut_sign.take(codes.take(inside))]]] = False
        for hit in np.flatnonzero(self._cased[terms]).tolist() if self._terms else ():
            target = joined[start[hit] : end[hit]]
            kept[hit] &= has_capitals_of(target, self._terms[terms[hit]].spelling)

        at = np.flatnonzero(kept)
        at = at[(np.diff(start[at], prepend=-1) != 0) | (np.diff(end[at], prepend=-1) != 0)]
        names = self._names if self._terms else pl.Series(self._words, dtype=pl.String)
        rows = rows[at]
        start, end = _as_written(cleaned, rows, start[at] - firsts[rows], end[at] - firsts[rows])
        return pl.DataFrame({"row": rows, "start": start, "end": end, "term": names[terms[at]]})

    def _ranked(self, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The spans in order with the best term of each first, the terms, and the phrases."""
        spans = hits[0] << 32 | hits[1]
        order = np.argsort(spans, kind="stable")
        is_repeat = np.diff(spans.take(order), prepend=-1, append=-1) == 0
        tied = np.flatnonzero(is_repeat[1:] | is_repeat[:-1])
        rivals = order[tied]
        _, _, term, distance, _ = hits[:, rivals]
        order[tied] = rivals[np.lexsort([term, distance, ~self._cased[term], spans[rivals]])]
        hits = hits.take(order, axis=1)
        return hits[:2], hits[2], np.flatnonzero(hits[4] > 1)

    def _read(self, text: bytes) -> _Readings:
        """The readings in order, with offsets in bytes."""
        if self._chunks.height > _MAX_VOCABULARY:
            self._forget()
        chunks, starts, ends = _cut(text)
        numbers = self._look_up(chunks)
        if numbers.has_nulls():
            missing = numbers.is_null().arg_true().to_numpy()
            new = missing[pl.Series(chunks[missing]).arg_unique()]
            spans = zip(starts[new].tolist(), ends[new].tolist(), strict=True)
            self._learn(chunks[new].tolist(), [text[start:end] for start, end in spans])
            numbers.scatter(missing, self._look_up(chunks[missing]))
        at = np.flatnonzero(numbers.to_numpy() != 0)
        further, first, count = self._details.take(numbers.to_numpy()[at], axis=1)
        places = at + further.cumsum() - further
        owners, rows = _ranges(first, count)
        place, start, end, key, distance = self._readings.take(rows, axis=1)
        offsets = starts[at][owners]
        return _Readings(places[owners] + place, offsets + start, offsets + end, key, distance)

    def _look_up(self, chunks: np.ndarray) -> pl.Series:
        known = pl.DataFrame({"chunk": chunks}).join(
            self._chunks, "chunk", "left", maintain_order="left"
        )
        return known["number"].rechunk()

    def _forget(self) -> None:
        self._chunks = pl.DataFrame(schema={"chunk": pl.UInt64, "number": pl.UInt32})
        """Each chunk's column of `_details`. Column 0 serves every unwanted single token."""
        self._details = np.zeros((3, 1), np.int32)
        """For each chunk: its tokens after the first, its first reading, and how many it has."""
        self._readings = np.empty((len(_Readings._fields), 0), np.int32)
        self._words: list[str] = []

    def _learn(self, chunks: list[int], spellings: list[bytes]) -> None:
        numbers: list[int] = []
        details: list[tuple[int, ...]] = []
        readings: list[tuple[int, ...]] = []
        for spelling in spellings:
            tokens, first = _tokenise(spelling), len(readings)
            for place, (start, end, word) in enumerate(tokens):
                for key, distance in self._keys_of(word):
                    readings.append((place, start, end, key, distance))
            if len(tokens) == 1 and len(readings) == first:
                numbers.append(0)
            else:
                numbers.append(self._details.shape[1] + len(details))
                position = self._readings.shape[1] + first
                details.append((len(tokens) - 1, position, len(readings) - first))
        self._chunks.extend(pl.DataFrame([chunks, numbers], self._chunks.schema, orient="col"))
        self._details = _extended(self._details, details)
        self._readings = _extended(self._readings, readings)

    def _keys_of(self, word: str) -> list[tuple[int, int]]:
        """The number of each term's word that this word may stand for, and their distance."""
        if not self._terms:
            if not word[:1].isalpha() or word in FUNCTION_WORDS:
                return []
            self._words.append(word)
            return [(len(self._words) - 1, _SAME)]
        keys = self._keys
        found = []
        for key in (word, EXACT + word):
            if key in keys:
                found.append((keys[key], _SAME))
        for lemma in self._forms(word):
            if lemma != word and lemma in keys:
                found.append((keys[lemma], _INFLECTED))
        for length in self._stem_lengths:
            if length <= len(word) and (stem := word[:length] + STEM) in keys:
                found.append((keys[stem], _STEMMED - length))
        return found


def tokens_of(terms: Iterable[str | SearchTerm]) -> frozenset[str]:
    """The only lemmas that a search for these terms needs from its word forms."""
    return frozenset(key for term in parse_terms(terms) for key in term.keys)


class _TermIndex:
    """Numbers every beginning of a term, so that phrases are matched by one join for each word."""

    def __init__(self, terms: list[list[int]]) -> None:
        steps: dict[tuple[int, int], int] = {}
        whole = []
        for keys in terms:
            prefix = 0
            for key in keys:
                prefix = steps.setdefault((prefix, key), len(steps) + 1)
            whole.append(prefix)
        later = [(prefix, key, longer) for (prefix, key), longer in steps.items() if prefix]
        prefixes, keys, longer = np.array(later, int).reshape(-1, 3).T
        self._steps = pl.DataFrame({"step": prefixes << 32 | keys, "prefix": longer})
        every_key = np.arange(max((key for _, key in steps), default=-1) + 1)
        self._firsts = np.array([steps.get((0, key), 0) for key in every_key.tolist()], int)
        self._may_follow = np.isin(every_key, keys)
        self._goes_on = np.isin(np.arange(len(steps) + 1), prefixes)
        # Terms that differ only in their capitals end at the same prefix.
        self._terms = np.argsort(whole, kind="stable")
        self._counts = np.bincount(np.array(whole, int), minlength=len(steps) + 1)
        self._offsets = self._counts.cumsum() - self._counts

    def match(self, readings: _Readings) -> np.ndarray:
        """Rows for the start, the end, the term, the distance and the number of words of uses."""
        found: list[np.ndarray] = []
        place, start, end, key, distance = readings
        prefix = self._firsts.take(key)
        followers = np.flatnonzero(self._may_follow.take(key))
        per_place = np.bincount(place[followers], minlength=place.max(initial=0) + 2)
        while True:
            at = np.flatnonzero(self._counts.take(prefix) > 0)
            owners, rows = _ranges(self._offsets[prefix[at]], self._counts[prefix[at]])
            at, length = at[owners], np.full(len(rows), len(found) + 1)
            found.append(np.stack([start[at], end[at], self._terms[rows], distance[at], length]))
            at = np.flatnonzero(self._goes_on.take(prefix) & (per_place[1:].take(place) > 0))
            if not len(at):
                return np.hstack(found)
            firsts = np.searchsorted(readings.place[followers], place[at] + 1)
            owners, rows = _ranges(firsts, per_place[place[at] + 1])
            at, last = at[owners], followers[rows]
            runs = pl.DataFrame({"step": prefix[at] << 32 | key[last], "at": at, "last": last})
            at, last, prefix = runs.join(self._steps, "step").drop("step").to_numpy().T
            start, distance = start[at], distance[at] + readings.distance[last]
            place, end = readings.place[last], readings.end[last]


def _extended(table: np.ndarray, columns: Sequence[tuple[int, ...]]) -> np.ndarray:
    return np.hstack([table, np.array(columns, table.dtype).reshape(-1, len(table)).T])


def _ranges(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of many ranges: which range each is from, and its value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, (firsts - counts.cumsum() + counts)[owners] + np.arange(len(owners))


def _cut(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs between spaces: a number that stands for each one's bytes, its start and its end.

    A run of up to eight bytes is read as its own number, which is far quicker than hashing it.
    """
    filled = np.frombuffer(b" " + text + b" ", np.uint8) != ord(" ")
    edges = np.flatnonzero(filled[1:] != filled[:-1])
    starts, ends = edges[::2], edges[1::2]
    sizes = ends - starts
    eight_bytes = np.ndarray(len(text), "<u8", text + bytes(8), strides=(1,))
    numbers = eight_bytes[starts] & _BYTE_MASKS.take(sizes, mode="clip")
    if len(long := np.flatnonzero(sizes > 8)):
        chunks: Any = pl.Series([text]).new_from_index(0, len(long))
        numbers[long] = chunks.bin.slice(pl.Series(starts[long]), pl.Series(sizes[long])).hash()
    return numbers, starts, ends


def _tokenise(chunk: bytes) -> list[tuple[int, int, str]]:
    """Each token's offsets in bytes, and its folded spelling."""
    text = chunk.decode()
    if chunk.isalnum():  # It is ASCII, and in lower case already.
        return [(0, len(chunk), text)]
    offsets = [0, *accumulate(len(letter.encode()) for letter in text)]
    return [(offsets[t.start()], offsets[t.end()], fold(t[0])) for t in TOKEN.finditer(text)]


def _in_address(text: str, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which spans are only a part of a URL, an e-mail address or a handle."""
    firsts, lasts = np.array([(-1, -1), *sorted(addresses(text))]).T
    at = np.searchsorted(firsts, start, side="right") - 1
    reach = np.maximum.accumulate(lasts)[at]
    return (start < reach) & ((start > firsts[at]) | (end < reach))


def _as_written(
    texts: Sequence[CleanText], rows: np.ndarray, start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    changed = np.array([bool(text.written) for text in texts], bool)
    if len(at := np.flatnonzero(changed[rows])):
        spans = np.stack([rows[at], start[at], end[at]], axis=1).tolist()
        start[at], end[at] = np.array([texts[row].to_written(a, b) for row, a, b in spans]).T
    return start, end
