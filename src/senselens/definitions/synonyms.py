"""Chang and Chen's reverse mapping for our matchers: the lemmas of the senses retrieved."""

from collections.abc import Sequence

from senselens.definitions.results import Definition
from senselens.lexicon.dictionary import Dictionary
from senselens.text.targets import fold
from senselens.text.uses import Use

_ALIKE = ("similar", "verb_group", "also", "hypernym")
_LIKELY = 0.2  # of the best concept's probability


def synonyms(
    dictionary: Dictionary, use: Use, listed: Sequence[Definition], near: Sequence[Definition]
) -> tuple[str, ...]:
    """From the word's ranked senses, and the concepts nearest to its use."""
    if not listed:
        likely = [d for d in near if d.probability >= _LIKELY * near[0].probability]
        return other_words(dictionary, use, [d.lemma for d in likely if d.pos == near[0].pos])
    members = dictionary.members(listed[0].concept)
    # Nearness alone also brings opposites and mere associates: "wrong", or "cat" for "mouse".
    alike = {sense.concept for sense in dictionary.related(members[0], *_ALIKE)}
    concepts = [listed[0].concept, *(d.concept for d in near if d.concept in alike)]
    words = [sense.lemma for concept in concepts for sense in dictionary.members(concept)]
    return other_words(dictionary, use, words)


def other_words(dictionary: Dictionary, use: Use, words: Sequence[str]) -> tuple[str, ...]:
    """Each word once, without the target and the phrases that hold it."""
    own = {*dictionary.forms(fold(use.target)), fold(use.lemma or use.target)}
    return tuple(w for w in dict.fromkeys(words) if own.isdisjoint([fold(w), *fold(w).split()]))
