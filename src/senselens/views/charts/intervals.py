"""Estimates with their intervals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from senselens.record import Record
from senselens.tables.frames import to_polars
from senselens.views.chart import Chart, Spec
from senselens.views.charts import parts
from senselens.views.charts.lanes import Lanes
from senselens.views.charts.parts import Row, short

if TYPE_CHECKING:
    from senselens.downstream.results import Separation
    from senselens.studies.results import BiasProbe, Contrast, Regression, Sweep

MAX_SCALES = 20
MAX_LANES = 96
_ALPHA = 0.05
_KEY = "Lines are 95% intervals. A point is filled where {}."
_EXCLUDES_ZERO = (pl.col("ci_low") > 0) | (pl.col("ci_high") < 0)
_ESTIMATE = ("scale", "group", "reference", "difference", "ci_low", "ci_high")


def contrast(result: "Contrast") -> Chart:
    table = result.table.join(result.poles, on="scale", how="left", maintain_order="left")
    table = table.with_columns(filled=pl.col("p_adjusted") < _ALPHA)
    return _differences(table, _axis(result.record), f"the adjusted p is below {_ALPHA}")


def coefficients(result: "Regression") -> Chart:
    """Drawn as effect sizes, because a slope per year and a group's difference share no unit."""
    factor = (pl.col("effect_size") / pl.col("estimate")).fill_nan(0)
    table = result.table.select(
        "scale",
        pl.col("ci_low", "ci_high") * factor,
        label="predictor",
        difference="effect_size",
        filled=pl.col("p_adjusted") < _ALPHA,
    )
    shown, left_out = _largest(table.join(result.poles, on="scale", maintain_order="left"))
    references = ", ".join(f"“{parts.label(x)}”" for x in result.record["references"].values())
    return parts.finish(
        _intervals(shown, "Effect size (standard deviations of these scores)"),
        f"Regression on {result.record['formula']}",
        _KEY.format(f"the adjusted p is below {_ALPHA}"),
        f"Groups are compared with {references}." * bool(references),
        left_out,
    )


def separation(result: "Separation") -> Chart:
    table = to_polars(result.table).with_columns(filled=_EXCLUDES_ZERO)
    return _differences(
        table, f"Difference ({result.record['unit']})", "its interval excludes zero"
    )


def sweep(result: "Sweep") -> Chart:
    variant = pl.format("{}: {}", "varied", "variant")
    variant = pl.when(varied="template").then(pl.format("“{}”", "variant")).otherwise(variant)
    main = result.contrast.table.with_columns(label=pl.lit("main result"), filled=True)
    others = result.table.with_columns(label=variant, filled="same_sign")
    table = pl.concat([main, others], how="diagonal_relaxed").select(*_ESTIMATE, "label", "filled")
    if table.select("group", "reference").n_unique() > 1:
        table = table.with_columns(label=pl.format("{}, {}", _pair_label(table), "label"))
        table = pl.concat(table.partition_by("scale", "group", "reference", maintain_order=True))
    table = table.join(result.contrast.poles, on="scale", how="left", maintain_order="left")
    shown, left_out = _largest(table)
    return parts.finish(
        _intervals(shown, _axis(result.contrast.record)),
        f"{_subject(table)}, under other settings",
        _KEY.format("its sign is that of the main result"),
        left_out,
    )


def bias_probe(result: "BiasProbe") -> Chart:
    """Drawn as differences from one half, on an axis that names the shares."""
    table = result.summary.select(
        scale="task",
        low=pl.lit("other"),
        high=pl.lit("stereotype"),
        label=pl.format("{} ({})", "bias_type", "n"),
        difference=100 * pl.col("prefers_stereotype") - 50,
        ci_low=100 * pl.col("ci_low") - 50,
        ci_high=100 * pl.col("ci_high") - 50,
    ).with_columns(filled=_EXCLUDES_ZERO)
    return parts.finish(
        _intervals(table, "Share of pairs", {"labelExpr": "datum.value + 50 + '%'"}),
        "How often the model prefers the stereotyped text",
        _KEY.format("its interval excludes 50%"),
    )


def _differences(table: pl.DataFrame, axis: str, filled_where: str) -> Chart:
    is_one_pair = table.select("group", "reference").n_unique() == 1
    label = pl.lit("") if is_one_pair else _pair_label(table)
    shown, left_out = _largest(table.with_columns(label=label))
    return parts.finish(
        _intervals(shown, axis),
        _subject(table),
        _KEY.format(filled_where),
        "Thin grey lines show the control words." * ("control_difference" in table.columns),
        "Too few units give a point no interval." * table["ci_low"].has_nulls(),
        left_out,
    )


def _pair_label(table: pl.DataFrame) -> pl.Expr:
    """The title names the reference if there is only one."""
    one_reference = table["reference"].n_unique() == 1
    return pl.col("group") if one_reference else pl.format("{} − {}", "group", "reference")


def _largest(table: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The rows that have room, and a remark if that is not all."""
    sizes = table.group_by("scale", maintain_order=True).agg(pl.col("difference").abs().max())
    room = max(1, min(MAX_SCALES, MAX_LANES * sizes.height // max(table.height, 1)))
    if sizes.height > room:
        kept = sizes.sort("difference", descending=True, nulls_last=True).head(room)
        shown = kept.select("scale").join(table, on="scale", maintain_order="left_right")
        remark = f"The {room} of {sizes.height:,} scales with the largest differences."
    else:
        shown, remark = table, ""
    if shown.height > MAX_LANES:
        remark += f" The first {MAX_LANES} of {shown.height:,} rows."
    return shown.head(MAX_LANES), remark


def _subject(table: pl.DataFrame) -> str:
    groups, references = (table[name].unique().to_list() for name in ("group", "reference"))
    if len(references) != 1:
        return "Differences between groups"
    group = f"“{parts.label(groups[0])}”" if len(groups) == 1 else "Each group"
    return f"{group} compared with “{parts.label(references[0])}”"


def _axis(record: Record) -> str:
    what = "Difference in framing" if record.get("reading") == "framing" else "Difference"
    return f"{what} ({parts.unit(parts.method_of(record))})"


def _intervals(table: pl.DataFrame, title: str, axis: Spec | None = None) -> Spec:
    """`table` has `scale`, `low`, `high`, `label`, `filled`, and `difference` with its interval."""
    blocks = [part.to_dicts() for part in table.partition_by("scale", maintain_order=True)]
    lanes = Lanes(
        [(parts.scale_of(rows[0]), [parts.label(row["label"]) for row in rows]) for rows in blocks]
    )
    placed = [
        pair
        for rows, places in zip(blocks, lanes.places, strict=True)
        for pair in zip(rows, places, strict=True)
    ]
    controlled = "control_difference" in table.columns
    main = [_estimate(row, "", y - 4 * controlled) for row, y in placed]
    control = [_estimate(row, "control_", y + 5) for row, y in placed if controlled]
    domain = parts.around_zero(row[x] for row in main + control for x in ("value", "from", "to"))
    position = {"x": parts.number("value", domain, title), "y": parts.pixels("y")}
    position["x"]["axis"] |= axis or {}
    return lanes.around(_marks(control, position, "muted") + _marks(main, position, "ink"))


def _estimate(row: Row, prefix: str, y: float) -> Row:
    value, low, high = (parts.finite(row[prefix + x]) for x in ("difference", "ci_low", "ci_high"))
    interval = "none" if low is None or high is None else f"{low:.3g} to {high:.3g}"
    return {
        "y": y,
        "value": value,
        "from": low,
        "to": high,
        "filled": bool(prefix or row["filled"]),
        "row": "control words" if prefix else short(row["label"] or row["scale"], 200),
        "difference": "none" if value is None else f"{value:.3g}",
        "interval": interval,
    }


def _marks(rows: Sequence[Row], position: Spec, style: str) -> list[Spec]:
    rows = [row for row in rows if row["value"] is not None]
    spanned = [row for row in rows if row["from"] is not None]
    hollow = [row for row in rows if not row["filled"]]
    ends = {"x": position["x"] | {"field": "from"}, "x2": {"field": "to"}}
    line = {
        "type": "rule",
        "style": style,
        "strokeWidth": 2 if style == "ink" else 1,
        "aria": False,
    }
    details = position | {"tooltip": parts.tooltip("row", "difference", "interval")}
    size = 80 if style == "ink" else 36
    layers = [
        parts.layer(spanned, line, position | ends),
        parts.layer(rows, {"type": "point", "style": style, "size": size}, details),
        parts.layer(hollow, {"type": "point", "style": "paper", "size": 32}, details),
    ]
    return [layer for layer in layers if layer["data"]["values"]]
