"""One word's uses in its groups: the shares of its senses, and typical sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from senselens import stats
from senselens.studies.comparisons import GroupPair, group_pairs
from senselens.studies.grouped import excerpt
from senselens.studies.meaning_change.defined import DefinedUses
from senselens.studies.meaning_change.inventory import Cluster, by_typicality
from senselens.studies.scored_uses import EXAMPLES, ScoredUses

Row = tuple[Any, ...]


@dataclass(frozen=True)
class WordSenses:
    """`scored` and `defined` hold the same uses. `groups` are those that have any, in order."""

    lemma: str
    groups: list[str]
    scored: ScoredUses
    defined: DefinedUses
    clusters: Sequence[Cluster]

    def pairs(self, reference: str | None) -> list[GroupPair]:
        sizes = {group: len(self.scored.samples[group]) for group in self.groups}
        return group_pairs(sizes, reference) if reference is None or reference in sizes else []

    def features(self, group: str) -> stats.Sample:
        """What `change` reads: each unit's mean vector, then its shares of clusters and of senses.

        A move between senses counts in both halves, and a move within a sense in one.
        """
        vectors = self.scored.sample_of(self.defined.queries, group)
        fine = self.scored.sample_of(self._in_cluster, group).values
        values = np.hstack([vectors.values, fine / 2, self._by_unit[group] / 2])
        return stats.Sample(values, vectors.units)

    def moved(self, pair: GroupPair) -> tuple[str | None, str | None]:
        """The sense whose share rose most, and the one whose share fell most."""
        gain = self._shares[pair[0]].value - self._shares[pair[1]].value
        if np.allclose(gain, 0):
            return None, None
        return self._senses[gain.argmax()].sense, self._senses[gain.argmin()].sense

    def change_point(self) -> str:
        """The first period after the split that best explains the shares, by least squares."""
        sums = np.array([self._by_unit[group].sum(axis=0) for group in self.groups])
        if sums.shape[1] == 1:  # with one sense, the change lies in the vectors
            sums = np.array([self.features(group).values.sum(axis=0) for group in self.groups])
        sizes = np.cumsum([len(self._by_unit[group]) for group in self.groups])[:, None]
        before, total = sums.cumsum(axis=0)[:-1], sums.sum(axis=0)
        explained = before**2 / sizes[:-1] + (total - before) ** 2 / (sizes[-1] - sizes[:-1])
        return self.groups[explained.sum(axis=1).argmax() + 1]

    def shares(self) -> list[Row]:
        return [
            (
                self.lemma,
                group,
                s.sense,
                s.key,
                s.definition,
                *ends,
                len(self.scored.samples[group]),
            )
            for group, share in self._shares.items()
            for s, *ends in zip(self._senses, share.value, share.low, share.high, strict=True)
        ]

    def examples(self) -> list[Row]:
        """For each group and sense, the uses nearest to the middle of that sense's uses."""
        return [
            (self.lemma, group, sense.sense, text, self.defined.probabilities[row])
            for group in self.groups
            for rows in [self.scored.rows(group)]
            for sense, members in zip(self._senses, self._in_sense.T, strict=True)
            for text, row in self._typical(rows[members[rows]])[:EXAMPLES]
        ]

    def inventory(self) -> list[Row]:
        """A row for each cluster, with those of one sense together."""
        order = [each.sense for each in self._senses]
        return [
            (self.lemma, c.name, c.sense, c.definition, len(c.rows), self._typical(c.rows)[0][0])
            for c in sorted(self.clusters, key=lambda cluster: order.index(cluster.sense))
        ]

    def uses(self) -> list[Row]:
        """A row for each use, in the table's order."""
        grouped = self.scored.grouped
        return [
            (self.lemma, row, group, self.clusters[at].sense, self.clusters[at].name, excerpt(use))
            for (row, group), at, use in zip(
                grouped.frame.select("row", "group").iter_rows(),
                self._in_cluster.argmax(axis=1),
                grouped.uses,
                strict=True,
            )
        ]

    def unlisted(self) -> list[np.ndarray]:
        """The rows of each sense that the dictionary lacks, the most typical first."""
        senses = zip(self._senses, self._in_sense.T, strict=True)
        found = [np.flatnonzero(members) for sense, members in senses if sense.key is None]
        return [rows[by_typicality(self.defined.queries[rows])] for rows in found]

    @cached_property
    def _senses(self) -> list[Cluster]:
        """The largest cluster of each sense, whose definition labels it."""
        first: dict[str, Cluster] = {}
        for cluster in self.clusters:
            first.setdefault(cluster.sense, cluster)
        return list(first.values())

    @cached_property
    def _in_cluster(self) -> np.ndarray:
        """(uses, clusters)"""
        members = np.zeros((len(self.defined.senses), len(self.clusters)), bool)
        for column, cluster in enumerate(self.clusters):
            members[cluster.rows, column] = True
        return members

    @cached_property
    def _in_sense(self) -> np.ndarray:
        """(uses, senses)"""
        belongs = [[each.sense == sense.sense for sense in self._senses] for each in self.clusters]
        return self._in_cluster @ np.array(belongs)

    @cached_property
    def _by_unit(self) -> dict[str, np.ndarray]:
        """By group, each unit's shares: (units, senses)."""
        return {group: self.scored.sample_of(self._in_sense, group).values for group in self.groups}

    @cached_property
    def _shares(self) -> dict[str, stats.Estimate]:
        return {group: stats.share(shares) for group, shares in self._by_unit.items()}

    def _typical(self, rows: np.ndarray) -> list[tuple[str, int]]:
        """Different texts among some uses, with their rows, the most typical first."""
        ordered = rows[by_typicality(self.defined.queries[rows])][: 10 * EXAMPLES]
        return list({excerpt(self.scored.grouped.uses[row]): row for row in ordered}.items())
