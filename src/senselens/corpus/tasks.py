"""What `score` and `define` are asked for, as small values that can go to another machine.

Their readers are imported late, so that a table can be checked without loading PyTorch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Protocol

import polars as pl

from senselens.corpus.query import Finding
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.record import Record
from senselens.scales.catalogue import ScaleNames
from senselens.settings import READINGS, check_choice
from senselens.tables import Table
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.corpus.define import DefinitionReader
    from senselens.corpus.scorer import Scorer

MAX_TOP = 100
_SENTENCE = r"\S\s+\S+\s+\S+\s+\S"


@dataclass(frozen=True)
class TaskResult:
    """A row of results for each use. Problems and notes go by the use's position."""

    frame: pl.DataFrame
    problems: Mapping[int, str]
    notes: Mapping[int, str] = field(default_factory=dict)


class UseReader(Protocol):
    """What turns uses into a task's columns."""

    @property
    def record(self) -> Record: ...

    def read(self, uses: Sequence[Use]) -> TaskResult: ...


@dataclass(frozen=True, kw_only=True)
class ScoreTask:
    """Without `scales`: the user's own scales if there are any, and else the built-in ones."""

    scales: ScaleNames = None
    reading: str = "word"
    """The `word` as it is meant here, or its `framing`: what the text says of it."""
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
        check_choice("reading", self.reading, READINGS)
        if self.reading == "framing" and any(ways):
            raise InputError(
                "Framing reads what a text says of its target, which it hides itself, so it does "
                "not go with `mask`, `replace`, `whole_text` or a word list; use `reading='word'`."
            )
        if self.replace is not None and not self.replace.strip():
            raise InputError("The replacement is blank; give a word, or use `mask`.")
        if not 0 <= self.top <= MAX_TOP:
            raise InputError(f"Cannot give {self.top} top scales; ask for 1 to {MAX_TOP}.")

    @property
    def pooling(self) -> str:
        return self.whole_text or "target"

    @property
    def has_targets(self) -> bool:
        return not (self.whole_text or self.word_list)

    @property
    def needs_lemmas(self) -> bool:
        return self.word_list

    def reader(self, lens: Pipeline) -> "Scorer":
        from senselens.corpus.scorer import Scorer

        return Scorer(self, lens)


@dataclass(frozen=True, kw_only=True)
class DefineTask:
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
        from senselens.corpus.define import DefinitionReader

        return DefinitionReader(self, lens)


Task = ScoreTask | DefineTask


def whole_text_pooling(whole_text: bool | str) -> str | None:
    """The argument `whole_text` as a task holds it. True is the mean of the tokens."""
    return whole_text if isinstance(whole_text, str) else "mean" if whole_text else None


def adapt_to_table(table: Table, task: Task, finding: Finding) -> tuple[Task, Finding]:
    """The task and finding for this table. In a word list, the words take the texts' place."""
    if not isinstance(task, ScoreTask) or finding.text_column:
        return task, finding
    word = table.require(finding.word_column) if finding.word_column else table.find("word")
    if word and (task.word_list or (task.has_targets and _has_only_words(table, word))):
        return replace(task, word_list=True), replace(finding, text_column=word, word_column=None)
    return task, finding


def _has_only_words(table: Table, word: str) -> bool:
    """Sentences under a name that we do not know must be an error, and not be passed over."""
    if table.find(*TEXT_COLUMNS) or (rows := next(table.batches(), None)) is None:
        return False
    others = (series for series in rows.frame if series.dtype == pl.String and series.name != word)
    return not any(series.str.contains(_SENTENCE).any() for series in others)
