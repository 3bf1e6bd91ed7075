"""A model's card: how well it can be read, by the data that ship with the package."""

from dataclasses import dataclass

import polars as pl

from senselens.pipeline import Pipeline
from senselens.scales.composites import COMPOSITES
from senselens.scales.core.table import WEAK_AGREEMENT
from senselens.scales.layer_check import check_layers


@dataclass(frozen=True)
class Card:
    """One model's rows of the tables in `ModelComparison`."""

    summary: pl.DataFrame
    layers: pl.DataFrame
    scales: pl.DataFrame


def card(lens: Pipeline, label: str) -> Card:
    encoder, builder, check = lens.encoder, lens.builder(), check_layers(lens.encoder)
    model = pl.lit(label).alias("model")
    layers = pl.DataFrame({"agreement": check.agreement, "accuracy": check.accuracy})
    layers = layers.with_row_index("layer").select(
        model,
        pl.col("layer").cast(pl.Int64),
        "agreement",
        "accuracy",
        is_read=pl.col("layer").is_in(lens.layers),
    )
    named = [*lens.catalogue.composites, *lens.catalogue.core]
    scales = pl.DataFrame(
        {"scale": [s.name for s in named], "agreement": [builder.agreement(s) for s in named]}
    ).select(model, "scale", "agreement", weak=pl.col("agreement") < WEAK_AGREEMENT)
    core = scales.filter(~pl.col("scale").is_in(COMPOSITES))
    summary = pl.select(
        model,
        revision=pl.lit(encoder.revision, pl.String),
        decoder_reading=pl.lit(encoder.decoder_reading, pl.String),
        depth=pl.lit(encoder.depth, pl.Int64),
        layers=pl.lit(",".join(map(str, lens.layers))),
        agreement=core["agreement"].mean(),
        weak_scales=pl.lit(core["weak"].sum(), pl.Int64),
        accuracy=layers.filter("is_read")["accuracy"].mean(),
    )
    return Card(summary, layers, scales)
