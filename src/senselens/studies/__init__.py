"""Group comparisons, bias probes and change of meaning."""

from typing import TYPE_CHECKING

from senselens.lazy import on_first_use

if TYPE_CHECKING:
    from senselens.studies.bias.sets import probe_set
    from senselens.studies.bias.texts import probe
    from senselens.studies.contrasts.contrast import contrast
    from senselens.studies.contrasts.sweep import sweep
    from senselens.studies.meaning_change.senses import senses
    from senselens.studies.regression.regress import regress

__all__ = ["contrast", "probe", "probe_set", "regress", "senses", "sweep"]

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "contrast": "contrasts.contrast",
        "probe": "bias.texts",
        "probe_set": "bias.sets",
        "regress": "regression.regress",
        "senses": "meaning_change.senses",
        "sweep": "contrasts.sweep",
    },
)
