"""From a matcher's probabilities to each use's ranked definitions."""

from collections.abc import Iterable

import numpy as np

from senselens.definitions.matchers import GroupScores
from senselens.definitions.results import Definition, Ranking


def rank_listed(scores: Iterable[GroupScores], uses: int, top: int | None) -> list[Ranking]:
    """A use with no listed sense, or one that could not be read, gets no definitions."""
    rankings = [Ranking()] * uses
    for group, probabilities, poor_fit, unlisted in scores:
        orders = np.argsort(-probabilities, axis=1, kind="stable")[:, :top].tolist()
        for at in np.flatnonzero(np.isfinite(probabilities[:, 0])).tolist():
            rankings[group.rows[at]] = Ranking(
                tuple(Definition.of(group.senses[i], probabilities[at, i]) for i in orders[at]),
                poor_fit=bool(poor_fit[at]),
                unlisted=None if unlisted is None else float(unlisted[at]),
            )
    return rankings
