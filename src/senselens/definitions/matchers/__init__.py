"""What a matcher is: uses become queries, senses have keys, and the cosine compares them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from senselens.definitions.calibration import Calibration
from senselens.definitions.headwords import Readout
from senselens.definitions.matchers.index import Index
from senselens.lexicon.senses import Sense
from senselens.text.uses import Use


class Matcher(Protocol):
    @property
    def layers(self) -> tuple[int, ...]: ...

    @property
    def calibration(self) -> Calibration: ...

    @property
    def readout(self) -> Readout | None: ...

    def queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        """From states of shape (uses, layers, width) to unit vectors: (uses, length)."""

    def keys(self, senses: Sequence[Sense]) -> np.ndarray:
        """Unit vectors: (senses, length)."""

    def index(self, *, build: bool) -> Index | None:
        """The whole dictionary's keys, unless they take long to make and `build` is false."""
