"""A classifier's decision, split among scales."""

from typing import TYPE_CHECKING

from senselens.results import OnScale
from senselens.views.chart import Chart
from senselens.views.charts import parts
from senselens.views.charts.bars import bars

if TYPE_CHECKING:
    from senselens.downstream.results import Decision

_ROOM_FOR_NUMBERS = 0.25


def decision(result: "Decision") -> Chart:
    """Each lane is named by the pole that the text leans to, and then by the other."""
    names = [
        (toward, f"not {low if toward == high else high}")
        for low, high, toward in result.scales.select("low", "high", "toward").rows()
    ]
    scales = [OnScale(other, toward, "", "", "") for toward, other in names]
    scales.append(OnScale("", "all the rest", "", "", ""))
    values = [*result.scales["contribution"], result.rest]
    label, against = parts.short(result.label, 24), parts.short(result.against or "", 24)
    axis = f"Contribution to “{label}”" + f" over “{against}” (logits)" * bool(against)
    chance = "" if result.probability is None else f" ({parts.percent(result.probability)})"
    room = _ROOM_FOR_NUMBERS * max(map(abs, values)) or 1.0
    domain = min(-room, 1.06 * min(values)), max(room, 1.06 * max(values))
    logits = map(parts.signed, (result.reference_logit, result.logit))
    return parts.finish(
        bars(scales, values, axis, domain, digits=2),
        f"Why “{label}”{chance}",
        f"“{parts.short(result.text, 180)}”",
        f"“{parts.short(result.pair, 180)}”" if result.pair else "",
        "The bars lead from the output for the reference, {}, to that for this text, {}.".format(
            *logits
        ),
    )
