"""Choose the few scales that a person is shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from senselens.arrays import unit
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.targets import TOKEN, fold
from senselens.text.uses import Use

Veto = Callable[[Scale], bool]

# Adjectives describe a word. Other pairs (bull and bear) must apply much better to be shown.
_HANDICAP = {"n": 0.1, "v": 0.05, "r": 0.05}
_NO_EXAMPLES_HANDICAP = 0.02
_OWN_SENSE = 0.1
_SHORTLIST = 150
_NOT_SHORTLISTED = 0.15
# Further out than this, a score says no more about whether its scale is worth showing.
_FAR = 2.0
# Except between two scales with one pole, which rounding would otherwise order.
_TIE_BREAK = 1e-3
_DUPLICATE_COSINE = 0.45
_STEM_LETTERS = 5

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


class ScaleRanker:
    """Where some vectors lie in a space. `scores` and `relevance` are (uses, scales)."""

    def __init__(self, space: Space, vectors: np.ndarray, method: str) -> None:
        self.space = space
        self.scores = space.scores(vectors)
        self._vectors = vectors
        self._by_size = method == "basis"

    @cached_property
    def relevance(self) -> np.ndarray:
        return np.maximum(self._likeness[..., 0], self._likeness[..., 1])

    @cached_property
    def _likeness(self) -> np.ndarray:
        return self.space.likeness(self._vectors)

    def telling(self, use: int, count: int, guides: Sequence[SenseGuide] = ()) -> list[int]:
        """The scales whose pole one use is both like and towards."""
        scores = self.scores[use]
        if self._by_size:
            return largest(scores, count)
        low, high = self._likeness[use].T
        distance = np.minimum(np.abs(scores), _FAR + _TIE_BREAK * np.abs(scores))
        return _best(self.space, np.where(scores > 0, high, low), distance, count, guides)

    def differing(self, count: int, guides: Sequence[SenseGuide] = ()) -> list[int]:
        """The scales that apply to either of two uses and set them furthest apart."""
        first, second = self.scores
        if self._by_size:
            return largest(first - second, count)
        return _best(self.space, self.relevance.max(axis=0), np.abs(first - second), count, guides)


def largest(values: np.ndarray, count: int) -> list[int]:
    """SensePOLAR's ranking, by absolute value alone."""
    return np.argsort(-np.abs(values), kind="stable")[:count].tolist()


def _best(
    space: Space,
    relevance: np.ndarray,
    distance: np.ndarray,
    count: int,
    guides: Sequence[SenseGuide],
) -> list[int]:
    """Weigh the most relevant scales by what is known of their words, and pick among them."""

    def misleads(scale: Scale) -> bool:
        return any(g.misleads(scale) for g in guides) and not any(g.suits(scale) for g in guides)

    appeal = relevance - _NOT_SHORTLISTED
    for row in np.argsort(-relevance)[: max(_SHORTLIST, 10 * count)].tolist():
        scale = space.scales[row]
        is_own = any(guide.is_own(scale) for guide in guides)
        appeal[row] = relevance[row] + (_OWN_SENSE if is_own else -_handicap(scale))
    return distinct(space, np.maximum(appeal, 1e-3) * distance, count, misleads)


def _handicap(scale: Scale) -> float:
    low, high = scale.low.terms[0].sense, scale.high.terms[0].sense
    if not (low and high) or len(scale.high.terms) > 1:
        return 0.0
    obscurity = _NO_EXAMPLES_HANDICAP * ((not low.examples) + (not high.examples))
    return _HANDICAP.get(high.pos, 0) + obscurity


def distinct(
    space: Space,
    strength: np.ndarray,
    count: int,
    veto: Veto | None = None,
    *,
    cosine: float = _DUPLICATE_COSINE,
) -> list[int]:
    """The strongest scales. Vetoed ones and near-duplicates come only when no others are left."""
    order = np.argsort(-strength).tolist()
    chosen: list[int] = []
    words: set[str] = set()
    for row in order if count < len(order) else ():
        scale = space.scales[row]
        own = {scale.low.label.lower(), scale.high.label.lower()}
        if any(_same_stem(a, b) for a in own for b in words) or (veto and veto(scale)):
            continue
        if not _near_any(space, row, chosen, cosine):
            chosen.append(row)
            words |= own
        if len(chosen) == count:
            return chosen
    return list(dict.fromkeys(chosen + order))[:count]


def _same_stem(one: str, other: str) -> bool:
    """As "kind" and "kindness" have, or "ebb" and "ebbtide"."""
    letters = min(len(one), len(other), _STEM_LETTERS)
    return one[:letters] == other[:letters]


def _near_any(space: Space, row: int, others: list[int], cosine: float) -> bool:
    axis, *axes = unit(np.diff(space.poles[[row, *others]], axis=1)[:, 0])
    return any(abs(axis @ other) > cosine for other in axes)
