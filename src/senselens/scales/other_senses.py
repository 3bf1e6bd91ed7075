"""Scales that are near a target only because they belong to another sense of its word."""

from collections.abc import Iterable, Mapping

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.scale import Scale
from senselens.text.targets import TOKEN, fold
from senselens.text.uses import Use

# A sense is in play if it is at least this likely, as a share of the likeliest one.
_PLAUSIBLE = 0.3


class OtherSenses:
    """Says of a scale whether it is such a one, as wave theory is for a friendly wave."""

    def __init__(self, dictionary: Dictionary, use: Use, chances: Mapping[str, float]) -> None:
        """`chances` has the probability of each of the target's likelier senses, by key."""
        self._dictionary = dictionary
        senses = dictionary.candidates(use.target)
        enough = _PLAUSIBLE * max(chances.values(), default=1)
        meant = [sense for sense in senses if chances.get(sense.key, 0) >= enough]
        self.lemmas = {fold(sense.lemma) for sense in senses}
        self._meant = self._around(meant, "similar", "derivation", "pertainym", "attribute")
        self._others = self._around(senses, "similar") if meant else None

    def __call__(self, scale: Scale) -> bool:
        poles = scale.low.senses + scale.high.senses
        if self._others is None or len(poles) != 2 or any(p.concept in self._meant for p in poles):
            return False
        return any(pole.concept in self._others or self._has_the_word(pole) for pole in poles)

    def _around(self, senses: Iterable[Sense], *relations: str) -> set[int]:
        return {
            near.concept
            for sense in senses
            for near in (sense, *self._dictionary.related(sense, *relations))
        }

    def _has_the_word(self, pole: Sense) -> bool:
        words = TOKEN.findall(fold(pole.lemma))
        return any(not self.lemmas.isdisjoint(self._dictionary.forms(word)) for word in words)
