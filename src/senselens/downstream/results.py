"""What a classifier's analysis returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from senselens.record import Record
from senselens.results import Displayed

if TYPE_CHECKING:
    from senselens.scales.space import Space

CAVEAT = (
    "Scales describe the state that the model's head reads. A fine-tuned model often puts its "
    "task into one direction, which many scales then share, so read them as a family, not as "
    "separate causes."
)


@dataclass(frozen=True)
class Separation(Displayed):
    """How far each scale sets the classes apart."""

    table: pl.DataFrame
    """The largest difference first: `scale`, `low`, `high`, `group`, `reference`, `difference`,
    `ci_low`, `ci_high`, `alignment` (the cosine of the axis to the line between the two means),
    `n_group`, `n_reference`. It is a pandas frame if one went in."""
    record: Record
    """How it was made, as JSON values."""


@dataclass(frozen=True)
class Decision(Displayed):
    """One prediction, split among scales.

    Both `scales` with `rest`, and `contributions` alone, sum to `logit - reference_logit`.
    """

    text: str
    pair: str | None
    label: str
    """The predicted class or answer, or the name of a regressor's output."""
    against: str | None
    """The runner-up, which the logit is measured from. Only a classifier has one."""
    probability: float | None
    logit: float
    reference_logit: float
    scales: pl.DataFrame
    """A few readable scales, the strongest push first: `scale`, `low`, `high`, `toward`
    (the pole that the text leans to) and `contribution` (above zero where it favours `label`)."""
    rest: float
    """What those few leave unexplained."""
    contributions: pl.DataFrame
    """Every scale of the basis, with the same columns. If the basis does not span the model's
    states, a last row called `rest` holds what lies outside it."""
    record: Record
    """How it was made, as JSON values."""

    def to_dict(self) -> dict[str, Any]:
        """JSON values, without the long table of all contributions."""
        values = vars(self) | {"scales": self.scales.to_dicts()}
        return {name: v for name, v in values.items() if name not in ("contributions", "record")}


@dataclass(frozen=True)
class Cost:
    """What a model loses by reading scales: its `metric` with its own head, and on scales."""

    metric: str
    base: float
    on_scales: float
    changed: int
    """Predictions that differ. A number counts if it moved by more than rounding."""
    n: int

    @property
    def relative_loss(self) -> float:
        return (self.base - self.on_scales) / abs(self.base) if self.base else float("nan")

    def __str__(self) -> str:
        return (
            f"{self.metric} {self.on_scales:.3f} on scales and {self.base:.3f} before; "
            f"{self.changed:,} of {self.n:,} predictions changed"
        )


def poles_of(space: "Space") -> pl.DataFrame:
    """The columns that every table of scales starts with."""
    rows = [(scale.name, scale.low.label, scale.high.label) for scale in space.scales]
    return pl.DataFrame(rows, schema=["scale", "low", "high"], orient="row")
