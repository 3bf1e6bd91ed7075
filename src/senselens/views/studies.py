"""Studies as text, cut down to what reads at 80 columns. The files hold the rest."""

import math

import polars as pl
import polars.selectors as cs

from senselens.studies.results import (
    CAVEAT,
    BiasProbe,
    Contrast,
    Probe,
    Regression,
    SenseChange,
    Sweep,
)
from senselens.views.terminal import show_table, show_text

_ROWS = 30
_WORDS = 15
_READINGS = {"framing": "Framing: ", "word": "The word itself: "}


def show_contrast(result: Contrast, sweep: Sweep | None = None) -> None:
    table, record = result.table, result.record
    columns = ["scale", "difference", _interval(), pl.col("effect_size").alias("g"), "p_adjusted"]
    for beside in ("word", "control"):
        if f"{beside}_difference" in table.columns:
            columns.append(pl.col(f"{beside}_difference").alias(beside))
    if "like" in table.columns:
        table = table.filter(pl.col("like").is_null(), pl.col("p_adjusted").fill_null(1) <= 0.05)
        show_text(
            f"Of {result.table.height:,} rows, these are clear and lead a group of like scales."
        )
    if table.height > _ROWS:
        show_text(f"The {_ROWS} clearest of {result.table.height:,} rows; -o writes them all.")
        table = table.sort("p_adjusted", -pl.col("difference").abs(), nulls_last=True).head(_ROWS)
    reading = _READINGS.get(record.get("reading", ""), "")
    pairs = table.group_by("group", "reference", "n_group", "n_reference", maintain_order=True)
    for (group, reference, n, m), rows in pairs:
        title = f"{reading}{group} minus {reference} ({n:,} and {m:,} units, by {record['unit']})"
        show_table(rows.select(columns), title)
        show_text("")
    if result.terms is not None:
        pair = ["group"] * (result.terms["group"].n_unique() > 1)
        clearest = result.terms.head(_WORDS).select(
            "term", "scale", *pair, "difference", _interval(), "p_adjusted"
        )
        show_table(clearest, "Each word alone, the clearest first")
        show_text("")
    if sweep:
        kinds = [name for name in sweep.agreement.columns if name.endswith("_agreement")][1:]
        shares = (
            pl.format("{}%", (100 * pl.col(name)).round().cast(int)).alias(name.split("_")[0])
            for name in kinds
        )
        show_table(
            sweep.agreement.head(_ROWS).select("scale", "group", *shares),
            "Variants with the same sign",
        )
        show_text("")
    show_text(CAVEAT)


def show_regression(result: Regression) -> None:
    table, record = result.table, result.record
    if table.height > _ROWS:
        show_text(f"The {_ROWS} clearest of {table.height:,} rows; -o writes them all.")
        table = table.sort("p", nulls_last=True).head(_ROWS)
    reading = _READINGS.get(record.get("reading", ""), "")
    counts = f"{record['uses']:,} uses in {record['units']['all']:,} units, by {record['unit']}"
    show_text(f"{reading}{counts}.\n")
    for (predictor, reference), rows in table.group_by(
        "predictor", "reference", maintain_order=True
    ):
        # A slope per year can be far below the three decimals that suit a difference.
        size = rows.select(
            pl.max_horizontal(cs.by_name("estimate", "ci_low", "ci_high").abs()).max()
        )
        digits = min(12, max(3, 1 - math.floor(math.log10(size.item() or 1))))
        numbers = cs.ends_with("estimate").map_elements(f"{{: .{digits}f}}".format, pl.String)
        shown = rows.with_columns(numbers).select(
            "scale",
            "estimate",
            _interval(digits),
            pl.col("effect_size").alias("effect"),
            "p_adjusted",
            cs.matches("^word_estimate$").name.map(lambda _: "word"),
        )
        show_table(shown, f"{predictor} against {reference}" if reference else str(predictor))
        show_text("")
    if result.overall is not None:
        overall = result.overall.select("predictor", "effect_size", "p_adjusted").head(_ROWS)
        show_table(overall.rename({"effect_size": "effect"}), "Whether the vectors differ at all")
        show_text("")
    if result.nearest is not None:
        groups = result.nearest.filter(kind="distinctive").group_by(
            "predictor", "group", maintain_order=True
        )
        words = groups.agg(words=pl.col("word").head(6).str.join(", "))
        show_table(words.head(_WORDS), "Words that set each group apart")
        show_text("")
    show_text(CAVEAT)


def show_probe(result: Probe) -> None:
    sides = {"first": "A", "second": "B"}
    for letter, text in zip(sides.values(), result.texts, strict=True):
        show_text(f"{letter} {text}")
    if result.next_sentence:
        first, second = result.next_sentence
        show_text("")
        show_text(
            f"The next sentence follows A with probability {first:.6f}, and B with {second:.6f}."
        )
    if result.predictions is not None:
        show_text("")
        show_table(result.predictions.rename(sides), "Probabilities at the mask")
    show_text("")
    scales = result.scales.drop("scale").rename(sides | {"difference": "B minus A"})
    show_table(scales, f"Scales at the {result.record['read']}")
    show_text("")
    show_text(CAVEAT)


def show_bias_probe(result: BiasProbe) -> None:
    columns = "task", "bias_type", "n", pl.col("prefers_stereotype").alias("share"), _interval()
    show_table(result.summary.select(columns), "How often the stereotype is the likelier text")
    show_text("")
    show_text(CAVEAT)


def show_senses(result: SenseChange) -> None:
    shown = result.table.head(_ROWS)
    more = f" ({_ROWS} of {result.table.height:,} words)" * (shown.height < result.table.height)
    changed = pl.col("changed").replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    when = [pl.col("change_point").alias("from")] * bool(shown["change_point"].count())
    columns = shown.select("lemma", changed, *when, "change", "p_adjusted", "gained", "lost")
    show_table(columns, f"Change{more}")
    for lemma in shown.drop_nulls("change")["lemma"].head(3):
        shares = result.shares.filter(lemma=lemma).filter(pl.max("share").over("sense") >= 0.05)
        label = pl.format("{} {}", "sense", pl.col("definition").str.head(40))
        groups = shares["group"].unique(maintain_order=True).to_list()
        shares = shares.filter(pl.col("group").is_in([*groups[:2], *groups[-2:]]))
        show_text("")
        wide = shares.select(label.alias(" "), "group", "share")
        show_table(wide.pivot("group", index=" ", values="share"), f"Shares of {lemma}")
    show_text("")
    show_text(CAVEAT)


def _interval(digits: int = 3) -> pl.Expr:
    written = f"{{:.{digits}f}}".format
    ends = (pl.col(end).map_elements(written, pl.String) for end in ("ci_low", "ci_high"))
    return pl.format("{} to {}", *ends).alias("95% interval")
