"""A comparison of models as text."""

import polars as pl

from senselens.scales.composites import COMPOSITES
from senselens.scales.core.table import WEAK_AGREEMENT
from senselens.studies.results import ModelComparison
from senselens.views.terminal import show_table, show_text

_WEAK_SHOWN = 8
_SCALES_SHOWN = 15
_USES_SHOWN = 5
_PAIRS_SHOWN = 6
_LAYERS_A_ROW = 13  # as many as fit into 80 columns


def show_models(result: ModelComparison) -> None:
    for summary in result.table.iter_rows(named=True):
        _show_card(result, summary)
    show_text(
        "Agreement is a correlation with model-labelled grades of words left out of the fit, by "
        f"layer on a small sample. A scale below {WEAK_AGREEMENT} is weak. Definitions are chosen "
        "among three, without training."
    )
    if result.agreement is not None and result.differences is not None:
        pairs = result.agreement.partition_by("model", "other", as_dict=True)
        for (model, other), rows in list(pairs.items())[:_PAIRS_SHOWN]:
            _show_pair(rows, result.differences.filter(model=model, other=other))
        if len(pairs) > _PAIRS_SHOWN:
            show_text(f"\nThese are {_PAIRS_SHOWN} of {len(pairs)} pairs; -o writes them all.")


def _show_card(result: ModelComparison, summary: dict) -> None:
    scales = result.scales.filter(model=summary["model"])
    weak = scales.filter("weak").sort(~pl.col("scale").is_in(COMPOSITES), "agreement")["scale"]
    more = f" and {len(weak) - _WEAK_SHOWN} more" * (len(weak) > _WEAK_SHOWN)
    reading = summary["decoder_reading"] and f", {summary['decoder_reading']} reading"
    facts = {
        "layers read": f"{summary['layers']} of {summary['depth']}{reading or ''}",
        "core scales": f"agreement {summary['agreement']:.2f}; {summary['weak_scales']} are weak",
        "definitions": f"{summary['accuracy']:.0%} right, where chance is 33%",
        "weak scales": ", ".join(weak.head(_WEAK_SHOWN)) + more or "none",
    }
    card = pl.DataFrame({summary["model"]: [f"{name:<12} {fact}" for name, fact in facts.items()]})
    show_table(card)
    layers = result.layers.filter(model=summary["model"])
    for part in layers.iter_slices(_LAYERS_A_ROW):
        columns = {
            f"{layer}{'*' * is_read}": [f"{agreement:z.2f}".replace("0.", "."), f"{accuracy:.0%}"]
            for _, layer, agreement, accuracy, is_read in part.rows()
        }
        show_table(pl.DataFrame({"layer": ["scales", "definitions"], **columns}))
    show_text("")


def _show_pair(agreement: pl.DataFrame, differences: pl.DataFrame) -> None:
    first = agreement.row(0, named=True)
    scale = pl.col("scale") + pl.when("weak").then(pl.lit(" (weak)")).otherwise(pl.lit(""))
    shown = agreement.sort("correlation", nulls_last=True).head(_SCALES_SHOWN)
    show_text("")
    show_table(
        shown.select(scale, "correlation", "ci_low", "ci_high", pl.col("shift").alias("B minus A")),
        f"A {first['model']} and B {first['other']}, on {first['n']:,} uses, least alike first",
    )
    widest = differences.sort(pl.col("difference").abs(), descending=True)
    widest = widest.unique("text", keep="first", maintain_order=True).head(_USES_SHOWN)
    show_text("")
    show_table(widest.select("text", "scale", A="score", B="other_score"), "Where they differ most")
