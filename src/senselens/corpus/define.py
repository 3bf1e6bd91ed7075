"""The columns that `define` adds."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from senselens.corpus.output import NOT_IN_DICTIONARY
from senselens.corpus.tasks import DefineTask, TaskResult
from senselens.encoder import read_vectors
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.record import Record
from senselens.tables.source import Source
from senselens.text.uses import Use

_COLUMNS = {
    "sense": pl.String,
    "sense_key": pl.String,
    "definition": pl.String,
    "probability": pl.Float32,
    "source": pl.String,
}
_RENAMED = {"source": "sense_source"}  # many corpora have a column called `source`


class DefinitionReader:
    def __init__(self, task: DefineTask, lens: Pipeline) -> None:
        if not lens.dictionary.size:
            raise InputError("There is no dictionary for this language; give `dictionary`.")
        self._task, self._lens, self._definer = task, lens, lens.definer

    @property
    def record(self) -> Record:
        matcher = "shipped" if self._definer.trained else "untrained"
        if (path := self._lens.settings.matcher) is not None:
            matcher = Source(Path(path).expanduser()).checksum()
        return {
            "command": "define",
            "layers": list(self._definer.layers),
            "matcher": matcher,
            "top": self._task.top,
            "open": self._task.open,
        }

    def read(self, uses: Sequence[Use]) -> TaskResult:
        pooled = read_vectors(self._lens.encoder, uses, self._definer.layers)
        rankings = self._definer.rank(
            uses, pooled.vectors, top=self._task.top, open=self._task.open
        )
        columns = []
        for place in range(self._task.top):
            found = [(each.definitions[place:] or (None,))[0] for each in rankings]
            for name, dtype in _COLUMNS.items():
                cells = [definition and getattr(definition, name) for definition in found]
                column = _RENAMED.get(name, name) + (f"_{place + 1}" if place else "")
                columns.append(pl.Series(column, cells, dtype))
        columns.append(pl.Series("unlisted", [each.unlisted for each in rankings], pl.Float32))
        problems, notes = {}, {}
        for at, each in enumerate(rankings):
            if not each.definitions:
                problems[at] = "word not in the dictionary"
            elif each.open and not self._task.open:
                notes[at] = NOT_IN_DICTIONARY
            elif each.poor_fit:
                notes[at] = "none of the word's senses fits well"
        return TaskResult(pl.DataFrame(columns), problems | pooled.problems, notes)
