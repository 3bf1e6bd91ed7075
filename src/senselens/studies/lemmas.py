"""Which word each use is a use of."""

from collections import Counter
from dataclasses import replace
from functools import cache

import polars as pl

from senselens.lexicon.dictionary import Dictionary
from senselens.studies.grouped import GroupedUses
from senselens.text.targets import fold


def with_words(grouped: GroupedUses, dictionary: Dictionary) -> GroupedUses:
    """Give every use its `word`, in one spelling.

    A lemma or a dictionary word that the table names stands. Any other name, or else the target,
    gives way to its lemma: of those that the form allows, the one that covers the most uses.
    """
    given = grouped.frame["word"].to_list()
    targets = [use and use.target for use in grouped.uses]
    covered = Counter[str]()
    for target, count in Counter(filter(None, targets)).items():
        covered.update(dict.fromkeys(dictionary.forms(_form(target)), count))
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

    spellings: dict[str, str] = {}

    @cache
    def word_of(name: str | None, target: str | None) -> str | None:
        lemma = lemma_of(_form(name), name) if name else target and lemma_of(_form(target), None)
        return spellings.setdefault(fold(lemma), lemma) if lemma else None

    words = pl.Series(list(map(word_of, given, targets)), dtype=pl.String)
    return replace(grouped, frame=grouped.frame.with_columns(word=words))


def with_lemmas(grouped: GroupedUses) -> GroupedUses:
    """Hold each use to the senses of its `word`."""
    uses = [
        use and replace(use, lemma=use.lemma or word)
        for use, word in zip(grouped.uses, grouped.frame["word"], strict=True)
    ]
    return replace(grouped, uses=uses)


def _form(word: str) -> str:
    return " ".join(fold(word).split())


def _count(dictionary: Dictionary, lemma: str) -> int:
    return sum(sense.count + 1 for sense in dictionary.senses(lemma))
