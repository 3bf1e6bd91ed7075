"""Tell a list of bare words from a table of texts."""

from dataclasses import replace

import polars as pl

from senselens.corpus.finding import Finding
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.corpus.task import Score, Task
from senselens.tables import Table

_SENTENCE = r"\S\s+\S+\s+\S+\s+\S"


def fitted(table: Table, task: Task, finding: Finding) -> tuple[Task, Finding]:
    """The task and finding for this table. In a word list, the words take the texts' place."""
    if not isinstance(task, Score) or finding.text_column:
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
