"""A classifier's classes and decisions as text."""

import polars as pl

from senselens.downstream.results import Decision, Separation
from senselens.views.terminal import show_table, show_text

_MAX_CLASSES = 8


def show_separation(result: Separation, top: int) -> None:
    """Each class's `top` scales, turned so that the pole that it leans to comes first."""
    up = pl.col("difference") > 0
    near, far = (pl.when(up).then(a).otherwise(b) for a, b in (("high", "low"), ("low", "high")))
    reach = (pl.col("ci_high") - pl.col("ci_low")) / 2
    size = pl.col("difference").abs()
    columns = {"more": near, "less": far, "difference": size, "± (95%)": reach}
    groups = result.table.partition_by("group", maintain_order=True)
    for rows in groups[:_MAX_CLASSES]:
        group, other, n, m = rows.select("group", "reference", "n_group", "n_reference").row(0)
        title = f"“{group}” ({n:,} texts) compared with “{other}” ({m:,})"
        show_table(rows.head(top).select(**columns, alignment=pl.col("alignment").abs()), title)
        show_text("")
    if result.table.height > top or len(groups) > _MAX_CLASSES:
        show_text(f"These are the largest of {result.table.height:,} rows; -o writes them all.")
    show_text(result.record["caveat"])


def show_decision(result: Decision) -> None:
    for text in filter(None, (result.text, result.pair)):
        show_text(text)
    show_text("")
    away = pl.when(pl.col("toward") == pl.col("high")).then("low").otherwise("high")
    few = result.scales.select(pl.format("{}, not {}", "toward", away), "contribution")
    rows = [
        ("the reference", result.reference_logit),
        *few.rows(),
        ("the rest", result.rest),
        ("this text", result.logit),
    ]
    odds = f" ({result.probability:.1%}) rather than {result.against}" if result.against else ""
    show_table(pl.DataFrame(rows, ["source", "logit"], orient="row"), f"Why {result.label}{odds}")
