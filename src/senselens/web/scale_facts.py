"""What the page says of a scale: what its poles mean, and how far to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass

from senselens.pipeline import Pipeline
from senselens.results import OnScale
from senselens.scales.scale import Scale


@dataclass(frozen=True)
class ScaleFacts(OnScale):
    origin: str
    agreement: float | None
    """This model's correlation with the labels of words left out, where the scale has labels."""


def facts_of(lens: Pipeline, scales: Sequence[Scale]) -> list[ScaleFacts]:
    builder = lens.builder()
    return [
        ScaleFacts(
            *OnScale.names(scale),
            lens.catalogue.origin(scale),
            builder.agreement(scale),
            weak=builder.is_weak(scale),
        )
        for scale in scales
    ]
