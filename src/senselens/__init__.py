"""What a language model makes of a word in its context: scales and definitions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from senselens.errors import SenselensError

if TYPE_CHECKING:
    from senselens.lens import Lens
    from senselens.scales.scale import Scale
    from senselens.text.uses import Use

__all__ = ["Lens", "Scale", "SenselensError", "Use"]
__version__ = "0.1.0"

_HOMES = {"Lens": "lens", "Scale": "scales.scale", "Use": "text.uses"}


def __getattr__(name: str) -> Any:
    """Import on first use, because torch takes a second that `senselens --help` should not."""
    if name not in _HOMES:
        raise AttributeError(f"module 'senselens' has no attribute {name!r}")
    return getattr(import_module(f"senselens.{_HOMES[name]}"), name)
