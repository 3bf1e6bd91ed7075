"""A classifier's decision, split among scales."""

from typing import TYPE_CHECKING

from senselens.results import OnScale
from senselens.views.chart import Chart
from senselens.views.charts import parts
from senselens.views.charts.bars import bars
from senselens.views.charts.lanes import Lanes

if TYPE_CHECKING:
    from senselens.downstream.results import Decision


def decision(result: "Decision") -> Chart:
    """Each lane is named by the pole that the text leans to, and then by the other."""
    names = [
        (toward, f"not {low if toward == high else high}")
        for low, high, toward in result.scales.select("low", "high", "toward").rows()
    ]
    scales = [OnScale(other, toward, "", "", "") for toward, other in names]
    lanes = Lanes([(scale, [""]) for scale in (*scales, OnScale("", "all the rest", "", "", ""))])
    values = [*result.scales["contribution"], result.rest]
    label, against = parts.short(result.label, 24), parts.short(result.against or "", 24)
    axis = f"Contribution to “{label}”" + f" over “{against}” (logits)" * bool(against)
    marks = bars(values, [y for (y,) in lanes.places], parts.around_zero(values), axis, 2)
    chance = "" if result.probability is None else f" ({result.probability:.0%})"
    return parts.finish(
        lanes.around(marks),
        f"Why “{label}”{chance}" if chance else f"Why {label}",
        f"“{parts.short(result.text, 180)}”",
        f"“{parts.short(result.pair, 180)}”" if result.pair else "",
    )
