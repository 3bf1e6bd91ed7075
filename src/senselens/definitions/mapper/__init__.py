"""Chang and Chen's mapper: a regression from a use to the sentence embedding of its definition."""

from senselens.definitions.mapper.features import INPUTS
from senselens.definitions.mapper.mapper import Mapper, load_mapper
from senselens.definitions.mapper.training import train_mapper

__all__ = ["INPUTS", "Mapper", "load_mapper", "train_mapper"]
