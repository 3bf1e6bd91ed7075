"""Which of a dictionary's definitions a vector stands for."""

from typing import TYPE_CHECKING

from senselens.definitions.results import Definition, Ranking
from senselens.lazy import on_first_use

if TYPE_CHECKING:
    from senselens.definitions.definer import Definer

__all__ = ["Definer", "Definition", "Ranking"]
__getattr__, __dir__ = on_first_use(__name__, {"Definer": "definer"})
