"""Chang and Chen's reverse mapping for our matchers: the lemmas of the senses retrieved."""

from collections.abc import Sequence

import numpy as np

from senselens.definitions.matchers import Matcher
from senselens.definitions.results import Ranking
from senselens.lexicon.dictionary import Dictionary
from senselens.text.targets import fold
from senselens.text.uses import Use

_ALIKE = ("similar", "verb_group", "also", "hypernym")
_CANDIDATES = 40  # an untrained matcher must read each
_LIKELY = 0.2  # of the best concept's probability


def fitting_words(
    matcher: Matcher, dictionary: Dictionary, query: np.ndarray, ranking: Ranking
) -> list[str]:
    """The best definition's words, then those of other concepts that fit the use."""
    if not ranking.definitions:
        return []
    best = ranking.definitions[0]
    if ranking.open:
        likely = (d for d in ranking.definitions if d.probability >= _LIKELY * best.probability)
        return [d.lemma for d in likely if d.pos == best.pos]
    # Only linked concepts: nearness alone also brings "wrong" for "right", and "cat" for "mouse".
    members = dictionary.members(best.concept)
    if alike := dictionary.related(members[0], *_ALIKE)[:_CANDIDATES]:
        cosines = matcher.keys(alike) @ query
        order = np.argsort(-cosines, kind="stable")
        members += tuple(alike[i] for i in order if cosines[i] >= matcher.calibration.poor_fit)
    return [sense.lemma for sense in members]


def other_words(dictionary: Dictionary, use: Use, words: Sequence[str]) -> tuple[str, ...]:
    """Each word once, without the target and the phrases that hold it."""
    lemmas = (fold(sense.lemma) for sense in dictionary.candidates(use.target))
    own = {*dictionary.forms(fold(use.target)), *lemmas, fold(use.lemma or use.target)}
    return tuple(w for w in dict.fromkeys(words) if own.isdisjoint([fold(w), *fold(w).split()]))
