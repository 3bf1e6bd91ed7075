"""Chang and Chen's reverse mapping for our matchers: the lemmas of the senses retrieved."""

from collections.abc import Sequence

from senselens.definitions.results import Definition
from senselens.lexicon.dictionary import Dictionary
from senselens.text.targets import fold
from senselens.text.uses import Use

_WORDS_A_NEIGHBOUR = 2


def synonyms(
    dictionary: Dictionary, use: Use, listed: Sequence[Definition], near: Sequence[Definition]
) -> tuple[str, ...]:
    """From the word's ranked senses, and the concepts nearest to its use."""
    if not (listed or near):
        return ()
    best = (listed or near)[0]
    members = dictionary.members(best.concept)
    # Opposites, and the word's other senses, lie near the use but do not mean the same.
    opposites = [sense for member in members for sense in dictionary.related(member, "antonym")]
    barred = {sense.concept for sense in opposites} | {own.concept for own in listed}
    for neighbour in near:
        if neighbour.pos == best.pos and neighbour.concept not in barred:
            members += dictionary.members(neighbour.concept)[:_WORDS_A_NEIGHBOUR]
    return other_words(dictionary, use, [sense.lemma for sense in members])


def other_words(dictionary: Dictionary, use: Use, words: Sequence[str]) -> tuple[str, ...]:
    """Each word once, without the target and the phrases that hold it."""
    own = {*dictionary.forms(fold(use.target)), fold(use.lemma or use.target)}
    return tuple(w for w in dict.fromkeys(words) if own.isdisjoint([fold(w), *fold(w).split()]))
