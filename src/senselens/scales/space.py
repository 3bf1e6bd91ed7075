"""Scales embedded by one model, and their arithmetic on plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from senselens.errors import InputError
from senselens.scales.reference import ReferenceStatistics
from senselens.scales.scale import Scale

if TYPE_CHECKING:
    from senselens.scales.core.fitted import FittedCore

# States that come out of a layer norm lie in a hyperplane. Along its normal the axes hold only
# rounding error, which the inverse must not blow up.
_RANK_TOLERANCE = 1e-5


def basis_weights(axes: np.ndarray) -> np.ndarray:
    """SensePOLAR's equation 4: from (scales, width) to the weights that give coordinates."""
    return np.linalg.pinv(axes.T.astype(np.float64), rtol=_RANK_TOLERANCE).astype(np.float32)


@dataclass(frozen=True)
class Space:
    """`poles` is (scales, 2, width), low then high, as offsets from the reference mean.

    A vector's scores are its own offset times `weights`, which is (scales, width).
    """

    scales: tuple[Scale, ...]
    poles: np.ndarray
    weights: np.ndarray
    reference: ReferenceStatistics
    head_starts: np.ndarray
    """What each pole's likeness is raised by: (scales, 2)."""
    core: "FittedCore | None" = None
    """What tells when the space's core scales apply, if it has any."""
    shift: np.ndarray | float = 0.0
    """What moves a vector to where the core's labelled targets lie. Whole texts lie elsewhere."""
    selective: bool = False
    """Whether a scale is shown only where it applies, as the core and WordNet's pairs are."""

    @classmethod
    def empty(cls, width: int) -> "Space":
        """No scales, and so no need of a reference sample."""
        poles, origin = np.zeros((0, 2, width), np.float32), np.zeros(width, np.float32)
        reference = ReferenceStatistics(origin, np.eye(width, dtype=np.float32), origin)
        return cls((), poles, poles[:, 0], reference, poles[..., 0])

    @property
    def names(self) -> list[str]:
        return [scale.name for scale in self.scales]

    @property
    def axes(self) -> np.ndarray:
        """High pole minus low pole, not normalised: (scales, width)."""
        return self.poles[:, 1] - self.poles[:, 0]

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """(..., width) to (..., scales)."""
        return (vectors - self.reference.mean) @ self.weights.T

    def likeness(self, vectors: np.ndarray) -> np.ndarray:
        """Cosines to the poles in whitened space: (..., width) to (..., scales, 2)."""
        cosines = self.reference.whiten(vectors - self.reference.mean) @ self._whitened_poles.T
        return cosines.reshape(*vectors.shape[:-1], len(self.scales), 2) + self.head_starts

    def relevance(self, vectors: np.ndarray) -> np.ndarray:
        """How well each scale applies: (..., scales).

        That is the probability of a core scale's likelier pole, or the likeness to the nearer one.
        """
        flat = vectors.reshape(-1, vectors.shape[-1])
        found = self.likeness(flat).max(axis=-1)
        if self.core:
            probability = self.core.estimates(flat + self.shift).probability.max(axis=-1)
            found[:, list(self.core_rows)] = probability[:, list(self.core_rows.values())]
        return found.reshape(*vectors.shape[:-1], len(self.scales))

    @cached_property
    def core_rows(self) -> dict[int, int]:
        """From the row of each core scale here to its row in the core."""
        names = {name: row for row, name in enumerate(self.core.names)} if self.core else {}
        return {row: names[s.core[0]] for row, s in enumerate(self.scales) if names and s.core}

    @cached_property
    def core_correlations(self) -> np.ndarray:
        """Between the scores of the core scales, in the order of `core_rows`."""
        weights = self.weights[list(self.core_rows)]
        return weights @ self.reference.covariance @ weights.T

    @cached_property
    def pairs_by_concept(self) -> dict[int, list[tuple[int, int]]]:
        """For a concept, the other scales that have it as a whole pole: their rows and sides."""
        found: dict[int, list[tuple[int, int]]] = {}
        for row, scale in enumerate(self.scales):
            for side, pole in enumerate((scale.low, scale.high)):
                if not pole.core and len(pole.terms) == 1 and (sense := pole.terms[0].sense):
                    found.setdefault(sense.concept, []).append((row, side))
        return found

    def extended(self, other: "Space") -> "Space":
        """With the scales of another space of the same builder after its own."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])
            for name in ("poles", "weights", "head_starts")
        }
        return replace(self, scales=self.scales + other.scales, **arrays)

    def subset(self, indices: Sequence[int]) -> "Space":
        """Some of the scales, each with the scores that it has here."""
        rows = list(indices)
        scales = tuple(self.scales[row] for row in rows)
        poles, weights = self.poles[rows], self.weights[rows]
        starts = self.head_starts[rows]
        return replace(
            self, scales=scales, poles=poles, weights=weights, head_starts=starts, selective=False
        )

    def columns(self, scales: Sequence[Scale]) -> "Space":
        """The subset with these scales' poles, under their names and in their directions."""
        places: dict[tuple[object, ...], tuple[int, int]] = {}
        for row, own in enumerate(self.scales):
            places.setdefault(_meanings(own), (row, 1))
            places.setdefault(_meanings(own)[::-1], (row, -1))
        for scale in scales:
            if _meanings(scale) not in places:
                raise InputError(
                    f"The scale {scale.name} is no axis of this basis; "
                    "choose one that is, or use `method='projection'`."
                )
        rows, signs = np.array([places[_meanings(scale)] for scale in scales]).T
        sides = rows[:, None], np.where(signs[:, None] > 0, [0, 1], [1, 0])
        weights = self.weights[rows] * signs[:, None].astype(np.float32)
        poles, head_starts = self.poles[sides], self.head_starts[sides]
        return Space(tuple(scales), poles, weights, self.reference, head_starts)

    @cached_property
    def _whitened_poles(self) -> np.ndarray:
        return self.reference.whiten(self.poles.reshape(-1, self.poles.shape[-1]))


def _meanings(scale: Scale) -> tuple[object, ...]:
    """What the poles stand for. A lone sense stands for its concept, as its synonyms do."""
    return tuple(
        pole.senses[0].concept if len(pole.terms) == 1 and pole.terms[0].is_plain_sense else pole
        for pole in (scale.low, scale.high)
    )
