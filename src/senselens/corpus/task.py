"""What `score` and `define` are asked for, as small values that can go to another machine.

Their readers are imported late, so that a table can be checked without loading PyTorch.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.settings import check_choice

if TYPE_CHECKING:
    from senselens.corpus.defining import DefinitionReader
    from senselens.corpus.scoring import Scorer

MAX_TOP = 100


@dataclass(frozen=True)
class Values:
    """A row of results for each use. Problems and notes go by the use's position."""

    frame: pl.DataFrame
    problems: Mapping[int, str]
    notes: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Score:
    """Without `scales`: the user's own scales if there are any, and else the built-in ones."""

    scales: Any = None
    all_scales: bool = False
    """Add every other scale that the lens has."""
    top: int = 0
    """Add the names and scores of each row's most telling scales."""
    vectors: bool = False
    mask: bool = False
    """Put the model's mask token in the target's place, to measure the context alone."""
    replace: str | None = None
    """Put this word in the target's place."""
    whole_text: str | None = None
    """Score texts and not targets: by the `mean` of their tokens, or by the `first`."""
    word_list: bool = False
    """Score bare words. A table with a `word` column and no texts is taken for such a list."""

    def __post_init__(self) -> None:
        if self.whole_text is not None:
            check_choice("pooling", self.whole_text, ("mean", "first"))
        ways = self.mask, self.replace is not None, self.whole_text is not None, self.word_list
        if sum(ways) > 1:
            raise InputError("Give only one of `mask`, `replace`, `whole_text` and a word list.")
        if self.replace is not None and not self.replace.strip():
            raise InputError("The replacement is blank; give a word, or use `mask`.")
        if not 0 <= self.top <= MAX_TOP:
            raise InputError(f"Cannot give {self.top} top scales; ask for 1 to {MAX_TOP}.")

    @property
    def has_targets(self) -> bool:
        return not (self.whole_text or self.word_list)

    @property
    def needs_lemmas(self) -> bool:
        return self.word_list

    def reader(self, lens: Pipeline) -> "Scorer":
        from senselens.corpus.scoring import Scorer

        return Scorer(self, lens)


@dataclass(frozen=True, kw_only=True)
class Define:
    top: int = 1
    """How many definitions to give. The second has the columns `sense_2` and so on."""
    open: bool = False
    """Search the whole dictionary, and not only the word's own senses."""
    needs_lemmas: ClassVar[bool] = True
    has_targets: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MAX_TOP:
            raise InputError(f"Cannot give {self.top} definitions; ask for 1 to {MAX_TOP}.")

    def reader(self, lens: Pipeline) -> "DefinitionReader":
        from senselens.corpus.defining import DefinitionReader

        return DefinitionReader(self, lens)


Task = Score | Define
