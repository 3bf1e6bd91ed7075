"""The training uses as arrays, and the batches that an epoch takes from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions.splits import word_of
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged

_RIVALS = 80
_USES_A_SENSE = 20
_USES_TOGETHER = 4
_BATCH = 512


@dataclass(frozen=True)
class Lessons:
    concepts: np.ndarray
    """Each use's own concepts, then its word's others, padded with -1: (uses, `_RIVALS`)."""
    right: np.ndarray
    """How many of them are its own."""
    words: np.ndarray
    chances: np.ndarray
    """That an epoch takes the use. Else "be" and "say" would fill it."""

    @classmethod
    def of(cls, dictionary: Dictionary, uses: Sequence[Tagged]) -> "Lessons":
        concepts = np.full((len(uses), _RIVALS), -1, np.int32)
        for row, tagged in zip(concepts, uses, strict=True):
            use = tagged.use
            # Rivals of every part of speech, since people give a bare target.
            senses = (
                *tagged.senses,
                *dictionary.candidates(use.target, lemma=use.lemma, pos=use.pos),
                *dictionary.candidates(use.target),
            )
            found = list(dict.fromkeys(sense.concept for sense in senses))[:_RIVALS]
            row[: len(found)] = found
        right = np.array([len({sense.concept for sense in tagged.senses}) for tagged in uses])
        senses_of = _numbered([tagged.senses[0].key for tagged in uses])
        chances = np.minimum(1, _USES_A_SENSE / np.bincount(senses_of)[senses_of])
        return cls(concepts, right, _numbered(list(map(word_of, uses))), chances)

    def batches(self, random: np.random.Generator) -> list[np.ndarray]:
        """A few uses of a word stay together, so that its keys are made once for them."""
        rows = random.permutation(np.flatnonzero(random.random(len(self.words)) < self.chances))
        rows = rows[np.argsort(self.words[rows], kind="stable")]
        places = random.permutation(len(rows))[np.arange(len(rows)) // _USES_TOGETHER]
        return np.array_split(rows[np.argsort(places)], max(1, len(rows) // _BATCH))


def _numbered(names: list[str]) -> np.ndarray:
    return np.unique(np.array(names, object), return_inverse=True)[1]
