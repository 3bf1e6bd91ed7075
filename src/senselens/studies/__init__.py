"""Group comparisons, bias probes and change of meaning."""

from typing import TYPE_CHECKING

from senselens.lazy import on_first_use

if TYPE_CHECKING:
    from senselens.studies.bias import probe_set
    from senselens.studies.contrasts import contrast
    from senselens.studies.probes import probe
    from senselens.studies.sense_change import senses
    from senselens.studies.sweeps import sweep

__all__ = ["contrast", "probe", "probe_set", "senses", "sweep"]

__getattr__ = on_first_use(
    __name__,
    {
        "contrast": "contrasts",
        "probe": "probes",
        "probe_set": "bias",
        "senses": "sense_change",
        "sweep": "sweeps",
    },
)
