"""What a target's definitions say about which scales belong to it."""

from collections.abc import Iterable, Mapping

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.scale import Scale
from senselens.text.targets import TOKEN, fold
from senselens.text.uses import Use

# A sense is in play if it is at least this likely, as a share of the likeliest one.
_PLAUSIBLE = 0.3


class SenseGuide:
    def __init__(self, dictionary: Dictionary, use: Use, chances: Mapping[str, float]) -> None:
        """`chances` has the probability of each of the target's likelier senses, by key."""
        self._dictionary = dictionary
        enough = _PLAUSIBLE * max(chances.values(), default=1)
        listed = dictionary.candidates(use.target)
        meant = [sense for sense in listed if chances.get(sense.key, 0) >= enough]
        self._own = self._around(meant, "similar")
        self._kin = self._own | self._around(meant, "derivation", "pertainym", "attribute")
        self._any_sense = self._around(listed, "similar") if meant else set()
        self._lemmas = {fold(sense.lemma) for sense in listed} if meant else set()

    def is_own(self, scale: Scale) -> bool:
        """Whether a pole is the sense that is meant, or the adjective that heads it."""
        return not self._own.isdisjoint(scale.lone_senses)

    def suits(self, scale: Scale) -> bool:
        """Whether a pole is that sense or derives from it."""
        return not self._kin.isdisjoint(scale.lone_senses)

    def misleads(self, scale: Scale) -> bool:
        """Whether the word alone would bring the scale up, as "wave" does wave theory."""
        poles = scale.lone_senses.values()
        return any(pole.concept in self._any_sense or self._has_the_word(pole) for pole in poles)

    def _around(self, senses: Iterable[Sense], *relations: str) -> set[int]:
        return {
            near.concept
            for sense in senses
            for near in (sense, *self._dictionary.related(sense, *relations))
        }

    def _has_the_word(self, pole: Sense) -> bool:
        words = TOKEN.findall(fold(pole.lemma))
        return any(not self._lemmas.isdisjoint(self._dictionary.forms(word)) for word in words)
