"""Choose the few scales that a person is shown."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from senselens.arrays import unit
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.core.aptness import PoleEstimates
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.function_words import FUNCTION_WORDS, PRONOUNS
from senselens.text.targets import TOKEN, fold
from senselens.text.uses import Use

Veto = Callable[[Scale], bool]

MIN_PROBABILITY = 0.45
"""A core scale is shown only if its pole is at least this likely to suit the use."""
_MIN_SCORE = 0.3
# A pole that suits many words (concrete, pleasant) says little. Rarity is its negative log rate.
_TYPICAL_RARITY = 4.5
# Scales whose scores correlate by less than this do not count as repeating each other.
_UNRELATED = 0.5
# An antonym pair joins the core's scales only if the sense is this likely and the score this large.
_SURE = 0.6
_MIN_PAIR_SCORE = 1.0
_PAIR_STRENGTH = 0.45
# How often a near-synonym must occur in WordNet's own corpus. Rarer ones are jargon (chromatic).
_COMMON = 3

# The rest serves scales outside the core: a user's own, or another language's antonyms.
# Adjectives describe a word. Other pairs (bull and bear) must apply much better to be shown.
_HANDICAP = {"n": 0.1, "v": 0.05, "r": 0.05}
_NO_EXAMPLES_HANDICAP = 0.02
_OWN_SENSE = 0.1
_SHORTLIST = 150
_NOT_SHORTLISTED = 0.15
# Scores count up to this size. A larger one does not make its scale more worth showing.
_FAR = 2.0
# Larger scores still break ties, which rounding error would otherwise decide.
_TIE_BREAK = 1e-3
_DUPLICATE_COSINE = 0.45
_STEM_LETTERS = 5

# A sense is in play if it is at least this likely, as a share of the likeliest one.
_PLAUSIBLE = 0.3


class SenseGuide:
    """What a target's definitions say about which scales belong to it."""

    def __init__(
        self,
        dictionary: Dictionary,
        use: Use,
        chances: Mapping[str, float],
        *,
        is_name: bool = False,
    ) -> None:
        """`chances` has the probability of each of the target's likelier senses, by key."""
        self._dictionary = dictionary
        self._listed = dictionary.candidates(use.target)
        enough = _PLAUSIBLE * max(chances.values(), default=1)
        meant = [sense for sense in self._listed if chances.get(sense.key, 0) >= enough]
        listed_mass = sum(chances.get(sense.key, 0) for sense in self._listed)
        share = listed_mass / (sum(chances[sense.key] for sense in meant) or 1)
        self.chances = {sense: chances[sense.key] * share for sense in meant}
        """The plausible senses, which also take the probability of the implausible ones."""
        is_grammar = fold(use.target) in FUNCTION_WORDS - PRONOUNS and listed_mass < _SURE
        self.is_describable = not (is_grammar or is_name)
        """The core knows neither function words nor names, and would guess from their context."""

    def pole_concepts(self) -> list[int]:
        """If one sense is clearly meant: its concept, and those of the adjectives that head it."""
        sure = [sense for sense, chance in self.chances.items() if chance >= _SURE]
        heads = (head for sense in sure for head in self._dictionary.related(sense, "similar"))
        return [sense.concept for sense in (*sure, *(h for h in heads if h.count >= _COMMON))]

    @cached_property
    def _own(self) -> set[int]:
        return self._around(self.chances, "similar")

    @cached_property
    def _kin(self) -> set[int]:
        return self._own | self._around(self.chances, "derivation", "pertainym", "attribute")

    @cached_property
    def _any_sense(self) -> set[int]:
        return self._around(self._listed, "similar") if self.chances else set()

    @cached_property
    def _lemmas(self) -> set[str]:
        return {fold(sense.lemma) for sense in self._listed} if self.chances else set()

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
    """Where some vectors lie in a space, and which of its scales to show for them.

    `scores` is (uses, scales). `guides` has one for each use, where the uses are words in a sense.
    """

    def __init__(
        self,
        space: Space,
        vectors: np.ndarray,
        method: str,
        guides: Sequence[SenseGuide] = (),
        *,
        min_probability: float = MIN_PROBABILITY,
    ) -> None:
        self.space = space
        self.scores = space.scores(vectors)
        self._vectors, self._guides = vectors, guides
        self._min_probability = min_probability
        self._by_size = method == "basis"

    def relevance(self, use: int, row: int) -> float:
        """How well a scale applies: a probability for a core scale, and else a likeness."""
        if row in self.space.core_rows:
            return float(self._estimates.probability[use, self.space.core_rows[row]].max())
        if self.space.selective:  # few pairs are shown, so the others' likeness is not worked out
            return float(self.space.subset([row]).likeness(self._vectors[use]).max())
        return float(self._likeness[use, row].max())

    def telling(self, use: int, count: int) -> list[int]:
        """Up to `count` scales that describe one use, the most telling first."""
        scores, guides = self.scores[use], self._guides[use : use + 1]
        if self._by_size:
            return largest(scores, count)
        if self.space.selective:
            return self._varied(self._apt(use), np.sign(scores), count)
        low, high = self._likeness[use].T
        distance = np.minimum(np.abs(scores), _FAR + _TIE_BREAK * np.abs(scores))
        return _best(self.space, np.where(scores > 0, high, low), distance, count, guides)

    def differing(self, count: int) -> list[int]:
        """Up to `count` scales that apply to either of two uses and set them furthest apart."""
        gaps = self.scores[0] - self.scores[1]
        if self._by_size:
            return largest(gaps, count)
        if self.space.selective:
            first, second = self._apt(0), self._apt(1)
            strengths = {
                row: abs(gaps[row]) * max(first.get(row, 0), second.get(row, 0)) ** 0.5
                for row in first | second
            }
            return self._varied(strengths, np.sign(gaps), count)
        relevance = self._likeness.max(axis=(0, 2))
        return _best(self.space, relevance, np.abs(gaps), count, self._guides)

    def furthest_apart(self, count: int) -> list[int]:
        """The scales that set two vectors furthest apart, whether or not they describe either."""
        if not (self.space.selective and self.space.core):
            return self.differing(count)
        gaps = self.scores[0] - self.scores[1]
        # A scale that the model reads poorly differs by chance as much as by meaning.
        trust = np.maximum(list(self.space.core.agreement.values()), 0.01)
        strengths = {row: abs(gaps[row]) * trust[row] for row in self.space.core_rows}
        return self._varied(strengths, np.sign(gaps), count)

    @cached_property
    def _likeness(self) -> np.ndarray:
        return self.space.likeness(self._vectors)

    @cached_property
    def _estimates(self) -> PoleEstimates:
        assert self.space.core
        senses = [guide.chances for guide in self._guides]
        return self.space.core.estimates(self._vectors + self.space.shift, senses)

    def _apt(self, use: int) -> dict[int, float]:
        """By row, how telling each scale is whose pole both suits the use and has its score."""
        assert self.space.core
        if not all(guide.is_describable for guide in self._guides[use : use + 1]):
            return {}
        scores, estimates = self.scores[use], self._estimates[use]
        found = {}
        # A selective space starts with the whole core, so the rows of the two are the same.
        for row, side in np.argwhere(estimates.probability >= self._min_probability).tolist():
            is_lack = not side and self.space.scales[row].low.is_negated
            if scores[row] * (2 * side - 1) >= _MIN_SCORE and not is_lack:
                rarity = -np.log(self.space.core.base_rates[row, side] + 1e-6) / _TYPICAL_RARITY
                found[row] = max(estimates.salience[row, side], 1e-6) * min(rarity, 1) ** 1.5
        for guide in self._guides[use : use + 1]:
            found |= self._own_pair(guide, scores, found)
        return found

    def _own_pair(
        self, guide: SenseGuide, scores: np.ndarray, core: Collection[int]
    ) -> dict[int, float]:
        """The antonym pair with the target's sense as a pole, unless the core says the same."""
        scales = self.space.scales
        poles = (pole for row in core for pole in scales[row].poles.values())
        taken = [word for pole in poles for word in (pole.label, *pole.synonyms)]
        for concept in guide.pole_concepts():
            for row, side in self.space.pairs_by_concept.get(concept, ()):
                words = scales[row].low.label.lower(), scales[row].high.label.lower()
                is_new = not any(_same_stem(word, other) for word in words for other in taken)
                if is_new and scores[row] * (2 * side - 1) >= _MIN_PAIR_SCORE:
                    return {row: _PAIR_STRENGTH}
        return {}

    def _varied(self, strengths: Mapping[int, float], signs: np.ndarray, count: int) -> list[int]:
        """The strongest scales, each weakened by how far it repeats those before it."""
        left, chosen, core = dict(strengths), list[int](), self.space.core_rows
        while left and len(chosen) < count:
            chosen.append(best := max(left, key=left.__getitem__))
            del left[best]
            for row in left:
                if row in core and best in core:
                    alike = self.space.core_correlations[best, row] * signs[best] * signs[row]
                    left[row] *= 1 - max(0, alike - _UNRELATED)
        return chosen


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
