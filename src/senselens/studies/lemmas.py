"""Which word each use is a use of."""

from collections import Counter
from dataclasses import replace

import polars as pl

from senselens.lexicon.dictionary import Dictionary
from senselens.studies.grouped import Grouped
from senselens.text.targets import fold


def with_words(grouped: Grouped, dictionary: Dictionary) -> Grouped:
    """Give every use its `word`, in one spelling, and hold it to that word's senses.

    Where the table names none, it is the target's lemma: of those that the form allows, the one
    that covers the most uses.
    """
    given = grouped.frame["word"].to_list()
    forms = [use and " ".join(fold(use.target).split()) for use in grouped.uses]
    covered = Counter(lemma for form in filter(None, forms) for lemma in dictionary.forms(form))

    def lemma_of(form: str) -> str:
        listed = sorted(lemma for lemma in dictionary.forms(form) if dictionary.senses(lemma))
        if not listed:
            return next((fold(sense.lemma) for sense in dictionary.candidates(form)), form)
        return max(listed, key=lambda lemma: (covered[lemma], _count(dictionary, lemma)))

    lemmas = {form: lemma_of(form) for form in set(filter(None, forms))}
    spellings: dict[str, str] = {}
    words = [
        (name := word or lemmas.get(form)) and spellings.setdefault(fold(name), name)
        for word, form in zip(given, forms, strict=True)
    ]
    uses = [
        use and replace(use, lemma=use.lemma or word)
        for use, word in zip(grouped.uses, words, strict=True)
    ]
    frame = grouped.frame.with_columns(word=pl.Series(words, dtype=pl.String))
    return replace(grouped, frame=frame, uses=uses)


def _count(dictionary: Dictionary, lemma: str) -> int:
    return sum(sense.count + 1 for sense in dictionary.senses(lemma))
