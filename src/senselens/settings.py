"""The options that every command shares, as one small value."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from senselens.errors import InputError
from senselens.paths import TableFile, check_encoding

DEFAULT_MODEL = "google-bert/bert-base-uncased"
DEFAULT_METHOD = "projection"
POOLINGS = ("target", "mean", "first")
READINGS = ("word", "framing")
REPEATED, PLAIN = DECODER_READINGS = ("repeated", "plain")
METHODS = ("projection", "basis")
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
WORDNET, SUPPLEMENT = "wordnet", "supplement"
"""The names of the built-in dictionaries."""
_MAY_BE_FILES = ("model", "tokenizer", "scales", "matcher")
_MAIN_TABLES = ("table", "source", "uses", "ratings", "corpus", "on")
_OTHER_TABLES = ("terms", "control", "inventory")

FilePath = str | os.PathLike[str]
Dictionaries = FilePath | Sequence[FilePath]
Layers = int | str | Sequence[int]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a `Lens` is made from. `None` leaves the choice to senselens."""

    model: Any = None
    """A hub name, a folder, or a loaded transformers model. By default, BERT-base."""
    tokenizer: Any = None
    """The tokenizer of a loaded model, where it cannot be found under the model's name."""
    revision: str | None = None
    """A branch, tag or commit on the hub. `NAME@REVISION` as the model says the same."""
    decoder_reading: str | None = None
    """A left-to-right model reads the target in a `repeated` text, or else in the `plain` one."""
    layers: Layers | None = None
    scales: Any = None
    """The user's own scales: a file, or `Scale` objects."""
    dictionary: Dictionaries | None = None
    """A file, `wordnet` or `supplement`, or several of these to be joined."""
    matcher: FilePath | None = None
    language: str | None = None
    method: str | None = None
    device: str = "auto"
    precision: str = "auto"
    context_sentences: int | None = None
    """Read only a target's sentence and so many on either side, which is faster in long texts."""
    encoding: str | None = None
    """The encoding of text files that are neither Unicode nor Windows-1252."""
    sheet: str | int | None = None
    """The sheet to read in a workbook, by its name or its number from 1."""

    def __post_init__(self) -> None:
        if self.method is not None:
            check_choice("method", self.method, METHODS)
        if self.decoder_reading is not None:
            check_choice("decoder reading", self.decoder_reading, DECODER_READINGS)
        check_choice("precision", self.precision, PRECISIONS)
        around = self.context_sentences
        if around is not None and (type(around) is not int or not 0 <= around <= 100):
            raise InputError(
                f"`context_sentences` is a whole number from 0 to 100, not {around!r}."
            )
        if isinstance(self.dictionary, list):  # settings must stay hashable
            object.__setattr__(self, "dictionary", tuple(self.dictionary))
        if self.encoding is not None:
            check_encoding(self.encoding)
        for name in ("scales", "dictionary"):
            object.__setattr__(self, name, self.table_file(getattr(self, name), is_main=False))

    def table_file(self, given: Any, *, is_main: bool = True) -> Any:
        """A path with `encoding` and `sheet` attached, or each of a tuple. All else stays."""
        if self.encoding is None and self.sheet is None:
            return given
        if type(given) is tuple and not is_main:
            return tuple(self.table_file(each, is_main=False) for each in given)
        if _existing(given) or (is_main and isinstance(given, str | Path) and str(given) == "-"):
            return TableFile(given, self.encoding, self.sheet, is_main=is_main)
        return given

    def reading_files(self, command: Callable[..., Any]) -> Callable[..., Any]:
        """The command with `table_file` applied to each argument that may name a table."""
        if self.encoding is None and self.sheet is None:
            return command

        @functools.wraps(command)
        def run(*args: Any, **kwargs: Any) -> Any:
            call = inspect.signature(command).bind(*args, **kwargs)
            for name, value in call.arguments.items():
                if name in (*_MAIN_TABLES, *_OTHER_TABLES):
                    call.arguments[name] = self.table_file(value, is_main=name in _MAIN_TABLES)
                elif name == "finding" and value:
                    terms = self.table_file(value.terms, is_main=False)
                    call.arguments[name] = replace(value, terms=terms)
            return command(*call.args, **call.kwargs)

        return run

    @property
    def dictionaries(self) -> list[str]:
        """The dictionaries that are named, by their paths or built-in names."""
        return [] if self.dictionary is None else dictionary_names(self.dictionary)

    @property
    def inputs(self) -> list[Path]:
        """Every file that the settings make a command read, which no output may replace."""
        given = [getattr(self, name) for name in _MAY_BE_FILES]
        given += [name for name in self.dictionaries if name not in (WORDNET, SUPPLEMENT)]
        paths = filter(None, map(_existing, given))
        return [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]

    def portable(self) -> "Settings":
        """With absolute paths, for a process that has another working directory."""
        found = {name: _existing(getattr(self, name)) for name in _MAY_BE_FILES}
        paths: dict[str, Any] = {name: str(path) for name, path in found.items() if path}
        dictionaries = [
            name if name in (WORDNET, SUPPLEMENT) else str(_existing(name) or name)
            for name in self.dictionaries
        ]
        return replace(self, **paths, dictionary=dictionaries or None)


def dictionary_names(given: Dictionaries) -> list[str]:
    names: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError(
            f"`dictionary` takes a file, '{WORDNET}', '{SUPPLEMENT}', or a list of at least one."
        )
    return [os.fspath(name) for name in names]


def _existing(value: object) -> Path | None:
    """The absolute path of the file or folder that a setting names, if it names one."""
    if not isinstance(value, str | os.PathLike):
        return None
    path = Path(value).expanduser()
    return path.absolute() if os.path.exists(path) else None  # noqa: PTH110


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {option} {value!r}; choose from {', '.join(choices)}.")
