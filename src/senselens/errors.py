"""One family of errors. Each message is a sentence that names the cause and the fix."""

import importlib
from types import ModuleType


class SenselensError(Exception):
    """Something that the user can put right. The command line exits with 2."""


class InputError(SenselensError, ValueError):
    """An option, table or scale that cannot be used as given."""


class TargetError(InputError):
    """A target that cannot be found or read in its text."""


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
