"""What the page shows of one use, or of several side by side."""

from dataclasses import dataclass
from itertools import zip_longest

from senselens.results import Comparison, Explanation
from senselens.text.uses import Use
from senselens.views.chart import Chart, Spec
from senselens.views.charts import chart, lines, parts
from senselens.views.charts.profiles import doubt
from senselens.web import commands
from senselens.web.bodies import View
from senselens.web.explorer import Explorer
from senselens.web.scale_facts import ScaleFacts, facts_of


@dataclass(frozen=True)
class Scene:
    explanations: list[Explanation]
    same_sense: list[float]
    """For each use but the last, the probability that it has the last one's sense."""
    charts: dict[str, Spec]
    """Vega-Lite, under `scales` and, where a layer was asked for, `layers`."""
    command: str
    doubts: list[str]
    """For each use, why its likeliest definition may not be its meaning, or an empty string."""
    scales: list[ScaleFacts]
    """Those that the chart shows."""


def scene(explorer: Explorer, view: View) -> Scene:
    uses = [explorer.locate(target) for target in view.uses]
    pairs = [explorer.compare([use, uses[-1]], view) for use in uses[:-1]]
    if not view.scales and (view.layer is not None or len(uses) > 2):
        # Where none applies, the first default scales stand in.
        default = tuple(scale.name for scale in explorer.lens.catalogue.named()[: view.top])
        scales = _telling(explorer, uses[-1], pairs, view) or default
        view = view.model_copy(update={"scales": scales})

    if len(uses) == 2:
        both = pairs[0] if view.layer is None else explorer.compare(uses, view, view.layer)
        explanations, drawn = [both.first, both.second], chart(both)
        shown = [each.scale for each in both.scales]
    else:
        explanations = explorer.explain(uses, view, view.layer)
        drawn, shown = chart(explanations), [each.scale for each in explanations[-1].scales]
    charts: dict[str, Chart] = {"scales": drawn}
    if view.layer is not None:
        charts["scales"] = parts.remarked(
            drawn, f"The scales are read in layer {view.layer} alone."
        )
        first, *others = (explorer.across_layers(use, view.scales) for use in uses)
        charts["layers"] = (
            lines.compared_layers([first, *others], view.layer)
            if others
            else lines.layers(first, view.layer)
        )
    return Scene(
        explanations,
        [pair.same_sense_probability for pair in pairs],
        {name: each.spec for name, each in charts.items()},
        commands.for_view(explorer.lens, uses, view),
        list(map(doubt, explanations)),
        facts_of(explorer.lens, explorer.scales(view.scales or tuple(shown))),
    )


def _telling(explorer: Explorer, use: Use, pairs: list[Comparison], view: View) -> tuple[str, ...]:
    """Scales to hold fixed: the use's own, or in turn those that set it apart from each other."""
    if not pairs:
        return tuple(scale.scale for scale in explorer.explain([use], view)[0].scales)
    ranks = zip_longest(*(pair.scales for pair in pairs))
    return tuple(dict.fromkeys(s.scale for rank in ranks for s in rank if s))[: view.top]
