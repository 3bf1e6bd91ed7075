"""The options that every command shares, as one small value."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from senselens.errors import InputError

DEFAULT_MODEL = "google-bert/bert-base-uncased"
DEFAULT_METHOD = "projection"
POOLINGS = ("target", "mean", "first")
METHODS = ("projection", "basis")
PRECISIONS = ("auto", "fp32", "bf16", "fp16")
_MAY_BE_FILES = ("model", "tokenizer", "scales", "dictionary", "matcher")

FilePath = str | os.PathLike[str]
Layers = int | str | Sequence[int]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a `Lens` is made from. `None` leaves the choice to senselens."""

    model: Any = None
    """A hub name, a folder, or a loaded transformers model. By default, BERT-base."""
    tokenizer: Any = None
    """The tokenizer of a loaded model, where it cannot be found under the model's name."""
    layers: Layers | None = None
    scales: Any = None
    """The user's own scales: a file, or `Scale` objects."""
    dictionary: FilePath | None = None
    matcher: FilePath | None = None
    language: str | None = None
    method: str | None = None
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.method is not None:
            check_choice("method", self.method, METHODS)
        check_choice("precision", self.precision, PRECISIONS)

    @property
    def files(self) -> dict[str, Path]:
        """The settings that name an existing file or folder."""
        given = {name: getattr(self, name) for name in _MAY_BE_FILES}
        paths = {
            k: Path(v).expanduser() for k, v in given.items() if isinstance(v, str | os.PathLike)
        }
        return {name: path.absolute() for name, path in paths.items() if os.path.exists(path)}  # noqa: PTH110

    @property
    def inputs(self) -> list[Path]:
        """Every file that the settings make a command read, which no output may replace."""
        paths = self.files.values()
        return [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]

    def portable(self) -> "Settings":
        """With absolute paths, for a process that has another working directory."""
        paths: dict[str, Any] = {name: os.fspath(path) for name, path in self.files.items()}
        return replace(self, **paths)


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {option} {value!r}; choose from {', '.join(choices)}.")
