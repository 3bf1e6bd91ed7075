"""Which of a dictionary's definitions a vector stands for."""

from senselens.definitions.definer import Definer
from senselens.definitions.results import Definition, Ranking

__all__ = ["Definer", "Definition", "Ranking"]
