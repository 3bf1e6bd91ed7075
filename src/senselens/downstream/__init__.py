"""Scales inside other models: features, heads and explained decisions."""

from typing import TYPE_CHECKING

from senselens.lazy import on_first_use

if TYPE_CHECKING:
    from senselens.downstream.classes import separation
    from senselens.downstream.decisions import decision
    from senselens.downstream.features import ScaleFeatures
    from senselens.downstream.fine_tuned import FineTuned
    from senselens.downstream.scale_model import ScaleModel, fold, retrain

__all__ = ["FineTuned", "ScaleFeatures", "ScaleModel", "decision", "fold", "retrain", "separation"]

_HOMES = {
    "FineTuned": "fine_tuned",
    "ScaleFeatures": "features",
    "ScaleModel": "scale_model",
    "decision": "decisions",
    "fold": "scale_model",
    "retrain": "scale_model",
    "separation": "classes",
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)
