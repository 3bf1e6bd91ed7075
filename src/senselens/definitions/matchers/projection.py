"""How a model's states reach the two spaces of the shipped keys.

The *trained* space is the contrastive matcher's, which knows the senses that SemCor tags. The
*gloss* space needs no training: it compares a use with the model's own reading of
`words : definition`, so it serves a rare sense as well as a common one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from senselens.arrays import unit
from senselens.definitions.matchers.standardise import standardise
from senselens.definitions.matchers.towers import UseTower
from senselens.text.uses import Use


class Projection(Protocol):
    """Every method returns unit vectors of shape (n, `towers.LENGTH`)."""

    @property
    def layers(self) -> tuple[int, ...]: ...

    def trained_queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray: ...

    def gloss_queries(self, states: np.ndarray) -> np.ndarray: ...

    def trained_keys(self, templates: np.ndarray) -> np.ndarray:
        """From what `read_templates` gives, an estimate of the key that training would give."""

    def gloss_keys(self, templates: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class DefaultProjection:
    """The projection of the model that the shipped keys were made with."""

    tower: UseTower
    template_moments: np.ndarray
    """The mean and standard deviation of what `read_templates` gives."""
    gloss_axes: np.ndarray
    """The principal axes of the templates' top layer: (width, length)."""
    key_weights: np.ndarray
    """A ridge regression from `key_inputs` to the trained keys."""
    key_mean: np.ndarray

    @property
    def layers(self) -> tuple[int, ...]:
        return self.tower.layers

    def trained_queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        return self.tower(uses, states)

    def gloss_queries(self, states: np.ndarray) -> np.ndarray:
        return unit(standardise(states[:, -1], self.tower.moments[:, -1]) @ self.gloss_axes)

    def trained_keys(self, templates: np.ndarray) -> np.ndarray:
        return unit(key_inputs(templates, self.template_moments) @ self.key_weights + self.key_mean)

    def gloss_keys(self, templates: np.ndarray) -> np.ndarray:
        return unit(gloss_inputs(templates, self.template_moments) @ self.gloss_axes)


def key_inputs(templates: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The two upper layers of the words and of the definition, side by side: (n, 4 * width)."""
    upper = standardise(templates[:, :, -2:], moments[:, :, -2:])
    return np.nan_to_num(upper).reshape(len(templates), -1)


def gloss_inputs(templates: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The words and the definition in equal parts: (n, width).

    Only the top layer is used. The lower ones mostly tell how a word is spelt.
    """
    top = standardise(templates[:, :, -1], moments[:, :, -1])
    return unit(unit(np.nan_to_num(top)).sum(axis=1))
