"""The options that every command shares, as one small value."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from senselens.errors import InputError

DEFAULT_MODEL = "google-bert/bert-base-uncased"
METHODS = ("projection", "basis")
PRECISIONS = ("auto", "fp32", "bf16", "fp16")

FilePath = str | os.PathLike[str]
Layers = int | str | Sequence[int]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a `Lens` is made from. `None` leaves the choice to senselens."""

    model: Any = DEFAULT_MODEL
    """A hub name, a folder, or a loaded transformers model."""
    tokenizer: Any = None
    """The tokenizer of a loaded model, where it cannot be found under the model's name."""
    layers: Layers | None = None
    scales: Any = None
    """The user's own scales: a file, or `Scale` objects."""
    dictionary: FilePath | None = None
    matcher: FilePath | None = None
    language: str | None = None
    method: str = "projection"
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("precision", self.precision, PRECISIONS)


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {option} {value!r}; choose from {', '.join(choices)}.")
