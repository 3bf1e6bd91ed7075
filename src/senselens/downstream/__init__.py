"""Scales inside other models: features, heads and explained decisions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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


def __getattr__(name: str) -> Any:
    """Import on first use: the views need the results, but neither torch nor scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'senselens.downstream' has no attribute {name!r}")
    return getattr(import_module(f"senselens.downstream.{_HOMES[name]}"), name)
