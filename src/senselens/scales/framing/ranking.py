"""Choose the few scales that a sentence speaks to."""

import math

import numpy as np

from senselens.arrays import unit
from senselens.scales.framing.fit import FramingMap
from senselens.scales.space import Space

# A further scale must be nearly as evident as the first, and must still show this much evidence
# once the scales before it are accounted for. Otherwise "red" would bring "yellow" along.
_SHARE_OF_FIRST = 0.65
_UNEXPLAINED = 0.75
_MIN_SCORE = 0.5
# Any abuse lies near "dirty" and "smelly". So this much of the plain evaluation is taken out before
# poles are chosen, and is shown on a scale of its own where it is strong.
_EVALUATION_REMOVED = 0.6
_OVERALL, _MIN_OVERALL = "bad:good", 1.2
_BAD, _GOOD = ("bad", "terrible", "despicable"), ("good", "wonderful", "admirable")
# For scales that are judged by their scores alone, in standard deviations of neutral sentences.
_STANDS_OUT = 2.5


class FramingRanker:
    """Where some framing vectors lie in a space. `scores` is (uses, scales).

    Among hundreds of scales a high score is no evidence, since a sentence about a river scores high
    on `wet`. So with `by_poles` a scale is shown only if its pole is among the adjectives that the
    map predicts for the target.
    """

    def __init__(
        self, space: Space, vectors: np.ndarray, framing: FramingMap, *, by_poles: bool
    ) -> None:
        self.space, self._map, self._by_poles = space, framing, by_poles
        self.scores = space.scores(vectors)
        self._vectors = vectors
        self._noise = np.maximum(framing.neutral.spread(space.weights), 1e-9)

    def relevance(self, use: int, row: int) -> float:
        """About what share of the sentences that say nothing score nearer to zero."""
        return math.erf(abs(self.scores[use, row] / self._noise[row]) / math.sqrt(2))

    def telling(self, use: int, count: int) -> list[int]:
        """Up to `count` scales that one sentence speaks to, the most evident first."""
        rows = self._predicted(use) if self._by_poles else self._standing_out(use)
        return rows[:count]

    def differing(self, count: int) -> list[int]:
        """Of the scales that either of two sentences speaks to, those that set them apart."""
        gaps = np.abs(self.scores[0] - self.scores[1])
        rows = dict.fromkeys(self.telling(0, count) + self.telling(1, count))
        apart = (row for row in rows if gaps[row] >= _MIN_SCORE)
        return sorted(apart, key=lambda row: -gaps[row])[:count]

    def _standing_out(self, use: int) -> list[int]:
        distance = np.abs(self.scores[use]) / self._noise
        return [row for row in np.argsort(-distance).tolist() if distance[row] >= _STANDS_OUT]

    def _predicted(self, use: int) -> list[int]:
        """Matching pursuit over the poles that the scores lean toward."""
        scores, known = self.scores[use], self._map.pole_rows
        rows: dict[int, int] = {}
        for row in np.argsort(np.abs(scores)).tolist():  # of two with one pole, the stronger stays
            scale = self.space.scales[row]
            label = (scale.high if scores[row] > 0 else scale.low).label
            if label in known and abs(scores[row]) >= _MIN_SCORE:
                rows[known[label]] = row
        poles, said = self._map.poles[list(rows)], self._map.said(self._vectors[use])
        evidence = poles @ said
        is_open = evidence >= max(1, _SHARE_OF_FIRST * evidence.max(initial=0))
        bad, good = (sum(self._map.poles[known[word]] for word in end) for end in (_BAD, _GOOD))
        evaluation = unit(np.asarray(good - bad))
        said = said - _EVALUATION_REMOVED * (said @ evaluation) * evaluation
        chosen = []
        while (left := np.where(is_open, poles @ said, 0)).max(initial=0) >= _UNEXPLAINED:
            best = int(left.argmax())
            chosen.append(list(rows.values())[best])
            said, is_open[best] = said - left[best] * poles[best], False
        overall = self.space.names.index(_OVERALL)
        is_added = abs(scores[overall]) >= _MIN_OVERALL and overall not in chosen
        return [*chosen, overall] if is_added else chosen
