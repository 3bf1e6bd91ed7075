"""One word's uses in its groups: the shares of its senses, and typical sentences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from senselens import stats
from senselens.studies.grouped import excerpt
from senselens.studies.groups import GroupPair, group_pairs
from senselens.studies.meaning_change.defined import UNLISTED, DefinedUses
from senselens.studies.scored_uses import EXAMPLES, ScoredUses

NO_SENSE = "unlisted", None, "fits no listed sense"

Row = tuple[Any, ...]


@dataclass(frozen=True)
class WordSenses:
    """`scored` and `defined` hold the same uses. `groups` are those that have any, in order."""

    lemma: str
    groups: list[str]
    scored: ScoredUses
    defined: DefinedUses

    def pairs(self, reference: str | None) -> list[GroupPair]:
        sizes = {group: len(self.scored.samples[group]) for group in self.groups}
        return group_pairs(sizes, reference) if reference is None or reference in sizes else []

    def features(self, group: str) -> stats.Sample:
        """What `change` reads: each unit's mean vector, then its shares of senses and of classes.

        People tell fewer senses apart than a dictionary does, so a move between classes counts in
        both halves, and a move within a class in one.
        """
        vectors, shares = self.scored.sample_of(self.defined.queries, group), self._chosen[group]
        classes = np.array(
            [self.defined.categories[s] if s != UNLISTED else "" for s in self._senses]
        )
        halves = shares / 2, shares @ (classes[:, None] == np.unique(classes)) / 2
        return stats.Sample(np.hstack([vectors.values, *halves]), vectors.units)

    def moved(self, pair: GroupPair) -> tuple[str | None, str | None]:
        """The sense whose share rose most, and the one whose share fell most."""
        gain = self._shares[pair[0]].value - self._shares[pair[1]].value
        if not gain.any():
            return None, None
        gained, lost = self._senses[[gain.argmax(), gain.argmin()]]
        return self._name(gained)[0], self._name(lost)[0]

    def shares(self) -> list[Row]:
        return [
            (self.lemma, group, *self._name(sense), *ends, len(self.scored.samples[group]))
            for group, share in self._shares.items()
            for sense, *ends in zip(self._senses, share.value, share.low, share.high, strict=True)
        ]

    def examples(self) -> list[Row]:
        """For each group and sense, the uses nearest to the middle of that sense's uses."""
        found = []
        for group in self.groups:
            rows = self.scored.rows(group)
            for sense in self._senses[self._senses != UNLISTED]:
                own = rows[self.defined.senses[rows] == sense]
                ordered = own[by_typicality(self.defined.queries[own])][: 10 * EXAMPLES]
                texts = {excerpt(self.scored.grouped.uses[row]): row for row in ordered}
                found += [
                    (self.lemma, group, self._name(sense)[0], text, self.defined.probabilities[row])
                    for text, row in list(texts.items())[:EXAMPLES]
                ]
        return found

    @cached_property
    def _senses(self) -> np.ndarray:
        """Those that occur, the commonest first."""
        senses, counts = np.unique(self.defined.senses, return_counts=True)
        return senses[np.lexsort((-counts, senses == UNLISTED))]

    @cached_property
    def _chosen(self) -> dict[str, np.ndarray]:
        """By group, each unit's shares: (units, senses)."""
        chosen = self.defined.senses[:, None] == self._senses
        return {group: self.scored.sample_of(chosen, group).values for group in self.groups}

    @cached_property
    def _shares(self) -> dict[str, stats.Estimate]:
        return {group: stats.share(chosen) for group, chosen in self._chosen.items()}

    def _name(self, sense: int) -> tuple[str, str | None, str]:
        if sense == UNLISTED:
            return NO_SENSE
        found = self.defined.definitions[sense]
        return found.sense, found.sense_key, found.definition


def by_typicality(vectors: np.ndarray) -> np.ndarray:
    """The order of unit vectors (n, length) from the nearest to their mean."""
    return np.argsort(-vectors @ vectors.sum(axis=0), kind="stable")
