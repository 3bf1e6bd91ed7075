"""Scales embedded by one model, and their arithmetic on plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from senselens.errors import InputError
from senselens.scales.reference import Reference
from senselens.scales.scale import Scale

# States that come out of a layer norm lie in a hyperplane. Along its normal the axes hold only
# rounding error, which the inverse must not blow up.
_RANK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Space:
    """`poles` is (scales, 2, width), low then high, as offsets from the reference mean.

    A vector's scores are its own offset times `weights`, which is (scales, width).
    """

    scales: tuple[Scale, ...]
    poles: np.ndarray
    weights: np.ndarray
    reference: Reference

    @classmethod
    def of(
        cls, scales: Sequence[Scale], poles: np.ndarray, reference: Reference, method: str
    ) -> "Space":
        axes = poles[:, 1] - poles[:, 0]
        if method == "basis":  # SensePOLAR's equation 4
            weights = np.linalg.pinv(axes.T.astype(np.float64), rtol=_RANK_TOLERANCE)
        else:
            spread = reference.spread(axes)[:, None]
            weights = np.divide(axes, spread, out=np.zeros_like(axes), where=spread > 0)
        return cls(tuple(scales), poles, weights.astype(np.float32), reference)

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
        return cosines.reshape(*vectors.shape[:-1], len(self.scales), 2)

    def relevance(self, vectors: np.ndarray) -> np.ndarray:
        """How well each scale applies, as the likeness to its nearer pole: (..., scales)."""
        return self.likeness(vectors).max(axis=-1)

    def subset(self, indices: Sequence[int]) -> "Space":
        """Some of the scales, each with the scores that it has here."""
        rows = list(indices)
        scales = tuple(self.scales[row] for row in rows)
        return Space(scales, self.poles[rows], self.weights[rows], self.reference)

    def columns(self, scales: Sequence[Scale]) -> "Space":
        """The subset with these scales' poles, under their names and in their directions."""
        places = {
            poles: (row, sign)
            for row, own in enumerate(self.scales)
            for poles, sign in (((own.low, own.high), 1), ((own.high, own.low), -1))
        }
        for scale in scales:
            if (scale.low, scale.high) not in places:
                raise InputError(
                    f"The scale {scale.name} is no axis of this basis; "
                    "choose one that is, or use --method projection."
                )
        rows, signs = np.array([places[scale.low, scale.high] for scale in scales]).T
        poles = np.where(signs[:, None, None] > 0, self.poles[rows], self.poles[rows, ::-1])
        weights = self.weights[rows] * signs[:, None].astype(np.float32)
        return replace(self, scales=tuple(scales), poles=poles, weights=weights)

    @cached_property
    def _whitened_poles(self) -> np.ndarray:
        return self.reference.whiten(self.poles.reshape(-1, self.poles.shape[-1]))
