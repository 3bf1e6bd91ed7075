"""What the tools for scales need of a `Lens`, which lies above them and is never imported."""

from typing import TYPE_CHECKING, Protocol

from senselens.lexicon.dictionary import Dictionary
from senselens.record import Record
from senselens.scales.catalogue import Catalogue, ScaleNames

if TYPE_CHECKING:  # these import torch, which a search by word does not need
    from senselens.scales.builder import SpaceBuilder
    from senselens.scales.space import Space


class SpaceSource(Protocol):
    """A model with its dictionary and its scales. `Lens` and `Pipeline` are such sources."""

    @property
    def method(self) -> str: ...
    @property
    def dictionary(self) -> Dictionary: ...
    @property
    def catalogue(self) -> Catalogue: ...
    @property
    def record(self) -> Record: ...
    def builder(self) -> "SpaceBuilder": ...
    def space(self, scales: ScaleNames = None) -> "Space": ...
