"""Group comparisons, bias probes and change of meaning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from senselens.studies.bias import probe_set
    from senselens.studies.contrasts import contrast
    from senselens.studies.probes import probe
    from senselens.studies.sense_change import senses
    from senselens.studies.sweeps import sweep

__all__ = ["contrast", "probe", "probe_set", "senses", "sweep"]

_HOMES = {
    "contrast": "contrasts",
    "probe": "probes",
    "probe_set": "bias",
    "senses": "sense_change",
    "sweep": "sweeps",
}


def __getattr__(name: str) -> Any:
    """Import on first use: a contrast of a scored table needs no torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'senselens.studies' has no attribute {name!r}")
    return getattr(import_module(f"senselens.studies.{_HOMES[name]}"), name)
