"""Does a contrast survive another layer, template or model?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.settings import DEFAULT_MODEL, Layers, Settings
from senselens.studies import methods
from senselens.studies.grouped import Notes
from senselens.studies.groups import by_scale
from senselens.studies.measuring import Measured, as_lens, read_states, score_uses
from senselens.studies.observed import Observed
from senselens.studies.results import Contrast, Sweep
from senselens.studies.scored import score_record
from senselens.tables import TableLike

_ROW = ["scale", "group", "reference"]

_Variant = tuple[str, str, Observed]
"""What was varied, to what, and the scores that came of it."""


def sweep(result: Contrast, *, layers: Layers | None = None, models: Sequence[Any] = ()) -> Sweep:
    """Repeat a contrast on each of `layers` alone, each template alone, and each of `models`.

    The layers are by default the model's upper half. Other models are read at their own default.
    """
    main, measured = result.as_polars(), result.measured
    if measured is None or (lens := measured.lens) is None:
        raise InputError("A sweep needs the model; make the contrast with rescore=True.")
    depth = lens.encoder.depth
    chosen = lens.encoder.layers(f"{depth // 2}-{depth}" if layers is None else layers)
    measured = replace(measured, observed=measured.observed.without_control())
    notes = Notes(main.record["notes"])
    others = [models] if isinstance(models, str) else models
    variants = [
        *(_with_model(lens, measured, model, notes) for model in others),
        *_with_layers(lens, measured, chosen),
        *_with_templates(measured.observed),
    ]
    table = _table(main.table, variants)
    record = main.record | {"variants": [f"{varied} {name}" for varied, name, _ in variants]}
    return Sweep(
        contrast=main,
        table=by_scale(table, measured.observed.scales),
        agreement=_agreement(main.table, table),
        record=methods.described(record, methods.sweep(record), notes),
    ).like(result.table)


def check_sweep(
    settings: Settings, table: TableLike, layers: Layers | None, models: Sequence[str]
) -> None:
    """Refuse a mistyped layer or model before the main contrast has taken its time."""
    from senselens.encoder import Encoder

    for model in models:
        Encoder(model, device="cpu")
    if layers is not None:
        earlier = score_record(table) if settings.model is None else {}
        Encoder(earlier.get("model", settings.model or DEFAULT_MODEL), device="cpu").layers(layers)


def _with_layers(lens: Pipeline, measured: Measured, layers: Sequence[int]) -> Iterator[_Variant]:
    """One pass of the model serves all layers."""
    observed, task = measured.observed, measured.task
    spaces = lens.builder(task.whole_text or "target").at_layers(task.scales, layers)
    scores = np.empty((len(layers), *observed.scores.shape), np.float32)
    for part, states in read_states(lens, task.reader(lens).reading, observed.grouped.uses, layers):
        for place, space in enumerate(spaces):
            scores[place, part] = space.scores(states[:, place])
    for layer, its_scores in zip(layers, scores, strict=True):
        yield "layers", str(layer), replace(observed, scores=its_scores)


def _with_templates(observed: Observed) -> Iterator[_Variant]:
    column = observed.grouped.frame["template"]
    if column.n_unique() > 1:
        for template in column.unique(maintain_order=True):
            yield "template", template, observed.take(column == template)


def _with_model(lens: Pipeline, measured: Measured, model: Any, notes: Notes) -> _Variant:
    own = lens.catalogue.own or None  # not a saved space, which belongs to the first model
    other = as_lens(
        replace(lens.settings, model=model, tokenizer=None, layers=None, matcher=None, scales=own)
    )
    observed = score_uses(other, measured.observed.grouped, measured.task, notes).observed
    return "model", other.encoder.name, observed


def _table(main: pl.DataFrame, variants: Sequence[_Variant]) -> pl.DataFrame:
    pairs = main.select("group", "reference").unique(maintain_order=True).rows()
    table = pl.concat(
        observed.differences(pairs).with_columns(varied=pl.lit(varied), variant=pl.lit(name))
        for varied, name, observed in variants
    )
    signs = main.select(*_ROW, sign=pl.col("difference").sign())
    return table.join(signs, on=_ROW, maintain_order="left").select(
        *("varied", "variant", *_ROW, "difference", "ci_low", "ci_high"),
        same_sign=pl.col("difference").sign() == pl.col("sign"),
    )


def _agreement(main: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    summary = table.group_by(_ROW).agg(
        variants=pl.col("difference").count().cast(pl.Int64),
        sign_agreement=pl.col("same_sign").mean(),
        smallest=pl.col("difference").min(),
        largest=pl.col("difference").max(),
    )
    return main.select(*_ROW, "difference").join(summary, on=_ROW, maintain_order="left")
