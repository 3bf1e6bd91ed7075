"""The uses that a matcher learns from, and those that are held out to judge it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.tagged import Tagged
from senselens.text.targets import fold

MIN_SENSES = 3
"""Chang and Chen test only words with at least this many definitions."""
EXAMPLE_ID = "example"

_DEV_SHARE = 0.1
_DEV_USES = 10_000
_SEEN_SHARE = 0.05
_RUN = 1000


@dataclass(frozen=True)
class Split:
    """Row numbers in `uses`. No row is in two parts."""

    uses: Sequence[Tagged]
    train: np.ndarray
    dev: np.ndarray
    """For choosing an epoch and calibrating."""
    seen: np.ndarray
    """New contexts of a word and definition that `train` has."""
    unseen: np.ndarray
    """All uses of words that no other part has."""

    def part(self, rows: np.ndarray) -> list[Tagged]:
        return [self.uses[row] for row in rows]


def dictionary_examples(dictionary: Dictionary) -> list[Tagged]:
    return [
        Tagged(use, (sense,), EXAMPLE_ID)
        for concept in range(dictionary.size)
        for sense, use in concept_examples(dictionary, concept)
    ]


def split_uses(
    uses: Sequence[Tagged],
    dictionary: Dictionary,
    *,
    unseen_words: int = 0,
    without: Collection[str] = (),
    seed: int = 0,
) -> Split:
    """Hold out a development part, and with `unseen_words` the paper's two test parts.

    Uses whose text is in `without`, however it is spaced or punctuated, are never trained on.
    """
    random = np.random.default_rng(seed)
    words = np.array([word_of(tagged) for tagged in uses], object)
    tested = sorted(word for word in set(words) if len(dictionary.senses(word)) >= MIN_SENSES)
    unseen = _among(words, random.permutation(tested)[:unseen_words])
    barred = _among([_letters(tagged.use.text) for tagged in uses], map(_letters, without))
    free = ~unseen & ~barred
    dev = free & _dev(uses, random)
    free &= ~dev
    seen = np.zeros(len(uses), bool)
    if unseen_words:
        drawn = _among(words, tested) & (random.random(len(uses)) < _SEEN_SHARE)
        kept = {uses[row].senses[0].key for row in np.flatnonzero(free & ~drawn).tolist()}
        seen = free & drawn & _among([tagged.senses[0].key for tagged in uses], kept)
    return Split(uses, *map(np.flatnonzero, (free & ~seen, dev, seen, unseen)))


def word_of(tagged: Tagged) -> str:
    return fold(tagged.senses[0].lemma)


def _dev(uses: Sequence[Tagged], random: np.random.Generator) -> np.ndarray:
    """Runs of tagged text, since neighbouring sentences share senses; else single examples."""
    running = np.flatnonzero([tagged.id != EXAMPLE_ID for tagged in uses])
    rows = running if len(running) else np.arange(len(uses))
    wanted = min(int(_DEV_SHARE * len(rows)), _DEV_USES)
    length = max(1, min(_RUN, wanted // 10)) if len(running) else 1
    runs = random.permutation(len(rows) // length)[: wanted // length]
    return np.isin(np.arange(len(uses)), rows[np.isin(np.arange(len(rows)) // length, runs)])


def _among(values: Iterable[str], wanted: Iterable[str]) -> np.ndarray:
    wanted = set(wanted)
    return np.array([value in wanted for value in values], bool)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
