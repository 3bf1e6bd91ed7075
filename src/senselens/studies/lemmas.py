"""Which word each use is a use of."""

from collections import Counter
from dataclasses import replace
from functools import cache

import polars as pl

from senselens.lexicon.dictionary import Dictionary
from senselens.studies.grouped import Grouped
from senselens.text.targets import fold


def with_words(grouped: Grouped, dictionary: Dictionary) -> Grouped:
    """Give every use its `word`, in one spelling, and hold it to that word's senses.

    A lemma or a dictionary word that the table names stands. Any other name, or else the target,
    gives way to its lemma: of those that the form allows, the one that covers the most uses.
    """
    given = grouped.frame["word"].to_list()
    forms = [use and _form(use.target) for use in grouped.uses]
    covered = Counter(lemma for form in filter(None, forms) for lemma in dictionary.forms(form))
    settled = {name for name, use in zip(given, grouped.uses, strict=True) if use and use.lemma}

    @cache
    def lemma_of(form: str, name: str | None) -> str:
        written = {sense.lemma for sense in dictionary.senses(form)}
        if name and (name in settled or form in written):
            return name
        own = form if name in written else None  # a proper name, such as Gates
        lemma = max(
            sorted(lemma for lemma in dictionary.forms(form) if dictionary.senses(lemma)),
            key=lambda lemma: (covered[lemma], lemma == own, _count(dictionary, lemma)),
            default=next((fold(sense.lemma) for sense in dictionary.candidates(form)), form),
        )
        return name if name and lemma == form else lemma

    lemmas = (
        lemma_of(_form(name), name) if name else form and lemma_of(form, None)
        for name, form in zip(given, forms, strict=True)
    )
    spellings: dict[str, str] = {}
    words = [lemma and spellings.setdefault(fold(lemma), lemma) for lemma in lemmas]
    uses = [
        use and replace(use, lemma=use.lemma or word)
        for use, word in zip(grouped.uses, words, strict=True)
    ]
    frame = grouped.frame.with_columns(word=pl.Series(words, dtype=pl.String))
    return replace(grouped, frame=frame, uses=uses)


def _form(word: str) -> str:
    return " ".join(fold(word).split())


def _count(dictionary: Dictionary, lemma: str) -> int:
    return sum(sense.count + 1 for sense in dictionary.senses(lemma))
