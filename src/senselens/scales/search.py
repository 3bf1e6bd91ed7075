"""Find scales by a word, with the dictionary alone, or by meaning, with a model."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.scales.catalogue import Catalogue
from senselens.scales.composites import SPELLINGS, is_built_in
from senselens.scales.core.labels import scales_typical_of
from senselens.scales.core.table import core_rows, default_agreement
from senselens.scales.scale import Scale, Term
from senselens.scales.source import SpaceSource
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN, fold, quote

MAX_QUERY = 1000

_RELATIONS = ("similar", "also", "attribute", "derivation", "pertainym")
_MATCHES = (
    *("name", "word", "synonym", "typical word", "related word", "definition"),
    "word in a list",
)
_COLUMNS = ("scale", "low", "high", "low_definition", "high_definition")


def search(catalogue: Catalogue, query: str, *, top: int = 10) -> pl.DataFrame:
    """The scales that have a word in their name, poles or definitions, or a word related to it.

    `held_out` is the default model's agreement on words left out, where a scale has one.
    """
    matcher = _QueryMatcher(catalogue, _checked(query))
    fitted = [*catalogue.built_in, *(catalogue.core if catalogue.has_core else ())]
    found = [
        (group > 0, _MATCHES.index(match), group, -_frequency(scale), row, scale)
        for group, scales in enumerate([catalogue.own, fitted, catalogue.pairs])
        for row, scale in enumerate(scales)
        if (match := matcher.match(scale))
    ]
    best = sorted(found)[:top]
    matches = pl.Series("match", [_MATCHES[rank] for _, rank, *_ in best], pl.String)
    return _with_agreement([scale for *_, scale in best], matches)


def search_by_meaning(lens: SpaceSource, query: str, *, top: int = 10) -> pl.DataFrame:
    """The scales that the model finds most relevant to a word, or to the words of a description."""
    from senselens.scales.words import word_vectors  # `search` must not wait for torch

    builder = lens.builder()
    words = [query] if lens.dictionary.candidates(_checked(query)) else _content_words(query)
    vectors = word_vectors(builder, words)
    if np.isnan(vectors).all():
        raise InputError(f"The model cannot read {quote(query)}; describe it in other words.")
    space = builder.offered if lens.catalogue.offers_core else builder.whole
    relevance = space.relevance(np.nanmean(vectors, axis=0))
    rows = np.argsort(-relevance, kind="stable")[:top]
    return _with_agreement([space.scales[r] for r in rows], pl.Series("relevance", relevance[rows]))


def describe(scales: Iterable[Scale]) -> pl.DataFrame:
    """A row for each scale, with the words and definitions of its poles."""
    rows = [
        (s.name, s.low.label, s.high.label, s.low.definition, s.high.definition) for s in scales
    ]
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")


def _with_agreement(scales: Sequence[Scale], reason: pl.Series) -> pl.DataFrame:
    known = default_agreement()
    values = [known.get(s.name) if s.core or is_built_in(s) else None for s in scales]
    return describe(scales).with_columns(reason, pl.Series("held_out", values, pl.Float64))


class _QueryMatcher:
    def __init__(self, catalogue: Catalogue, query: str) -> None:
        dictionary = catalogue.dictionary
        self._query = SPELLINGS.get(fold(query.strip()), fold(query.strip()))
        words = [self._query] if dictionary.candidates(query) else _content_words(query)
        senses = [sense for word in words for sense in dictionary.candidates(word)]
        self._words = {*words, *(fold(sense.lemma) for sense in senses)}
        self._concepts = {sense.concept for sense in senses}
        self._related = {o.concept for s in senses for o in dictionary.related(s, *_RELATIONS)}
        self._typical = scales_typical_of(self._words)

    def match(self, scale: Scale) -> str | None:
        """The closest way in which the scale fits the query."""
        if fold(scale.name) == self._query:
            return "name"
        if any(fold(pole.label) in self._words for pole in (scale.low, scale.high)):
            return "word"
        if len(scale.terms) > 2:
            listed = any(fold(term.word) in self._words for term in scale.terms)
            return "word in a list" if listed else None
        concepts = {term.sense.concept for term in scale.terms if term.sense}
        synonyms = {*scale.low.synonyms, *scale.high.synonyms}
        if concepts & self._concepts or any(map(self._is_form, synonyms)):
            return "synonym"
        if scale.core and scale.core[0] in self._typical:
            return "typical word"
        topic = scale.core and core_rows()[scale.core[0]]["note"]
        if concepts & self._related or topic == self._query:
            return "related word"
        return "definition" if any(map(self._defines, scale.terms)) else None

    def _is_form(self, word: str) -> bool:
        """Whether this is a word of the query or starts with a long one, as "threatening" does."""
        return any(word == own or (len(own) > 4 and word.startswith(own)) for own in self._words)

    def _defines(self, term: Term) -> bool:
        text = term.definition.lower()
        return any(word in text and word in TOKEN.findall(text) for word in self._words)


def _checked(query: str) -> str:
    if len(query) > MAX_QUERY or not any(map(str.isalnum, query)):
        raise InputError(f"Cannot search for {quote(query)}; give a word or a short description.")
    return query


def _content_words(query: str) -> Sequence[str]:
    words = [word for word in TOKEN.findall(fold(query)) if word[0].isalnum()]
    return [word for word in words if word not in FUNCTION_WORDS] or words


def _frequency(scale: Scale) -> int:
    return sum(term.sense.count for term in scale.terms if term.sense)
