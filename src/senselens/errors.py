"""One family of errors. Each message is a sentence that names the cause and the fix.

Errors and notices name an option as Python has it, in backticks: `text_column`, `device='cpu'`.
The command line and the explorer put their own names in with `respell`.
"""

import importlib
import re
from collections.abc import Callable
from types import ModuleType

_OPTION = re.compile(r"`(Lens\(scales=\.\.\.\)|[a-z_]+)(?:='(\w+)')?`")


class SenselensError(Exception):
    """Something that the user can put right. The command line exits with 2."""


class InputError(SenselensError, ValueError):
    """An option, table or scale that cannot be used as given."""


class TargetError(InputError):
    """A target that cannot be found or read in its text."""

    def __init__(self, message: str, status: str = "no target") -> None:
        super().__init__(message)
        self.status = status
        """The reason in a few words, for the `status` of a table's row."""


class ModelError(SenselensError):
    """A model that cannot be loaded or run."""


class StoreError(SenselensError):
    """A file that cannot be written, is damaged, or was built from something else."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SenselensError(
            f"This needs the '{extra}' extra: in the senselens folder, "
            f"run pip install '.[{extra}]'."
        ) from error


def first_line(error: BaseException) -> str:
    """What a library's error says, short enough to quote inside one sentence."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__


def respell(message: str, name_of: Callable[[str], str | None]) -> str:
    """The message with its options as an interface calls them. Unknown names stay as they are."""

    def spelled(option: re.Match[str]) -> str:
        name = name_of(option[1])
        return " ".join(filter(None, [name, option[2]])) if name else option[0]

    return _OPTION.sub(spelled, message)
