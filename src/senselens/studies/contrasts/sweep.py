"""`sweep`: does a contrast survive another layer, template, model or reading?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from senselens.corpus import ScoreTask
from senselens.pipeline import Pipeline
from senselens.settings import Layers
from senselens.studies import methods
from senselens.studies.comparisons import by_scale, difference_table
from senselens.studies.contrasts.terms import samples_of
from senselens.studies.design import can_frame
from senselens.studies.grouped import Notes
from senselens.studies.results import Contrast, Sweep
from senselens.studies.scored_uses import ScoredUses
from senselens.studies.scoring import score_uses, scoring_again

_ROW = ["scale", "group", "reference"]


class _Variant(NamedTuple):
    varied: str
    name: str
    scored: ScoredUses


def sweep(result: Contrast, *, layers: Layers | None = None, models: Sequence[Any] = ()) -> Sweep:
    """Repeat a contrast on each of `layers` alone, each template alone, and each of `models`.

    Where the groups share their words, it is also repeated in the other reading.
    The layers are by default the model's upper half. Other models are read at their own default.
    """
    assert result.scoring is not None
    main, (lens, task) = result.as_polars(), scoring_again(result.scoring, "A sweep")
    depth = lens.encoder.depth
    chosen = lens.encoder.layers(f"{depth // 2}-{depth}" if layers is None else layers)
    scored, notes = result.scoring.scored.without_control().as_read(), Notes(main.record["notes"])
    others = [models] if isinstance(models, str) else models
    variants = [
        *(_with_model(lens, task, scored, model, notes) for model in others),
        *_with_layers(lens, task, scored, chosen),
        *_with_templates(scored),
        *_with_other_reading(lens, task, scored, notes),
    ]
    table = _table(main.table, variants)
    record = main.record | {"variants": [f"{each.varied} {each.name}" for each in variants]}
    return Sweep(
        contrast=main,
        table=by_scale(table, scored.scales),
        agreement=_agreement(main.table, table),
        record=methods.described(record, methods.sweep(record), notes),
    ).like(result.table)


def _with_layers(
    lens: Pipeline, task: ScoreTask, scored: ScoredUses, layers: Sequence[int]
) -> Iterator[_Variant]:
    scores = task.reader(lens).at_layers(scored.grouped.uses, layers)
    for layer, its_scores in zip(layers, scores, strict=True):
        yield _Variant("layers", str(layer), replace(scored, scores=its_scores))


def _with_templates(scored: ScoredUses) -> Iterator[_Variant]:
    column = scored.grouped.frame["template"]
    if column.n_unique() > 1:
        for template in column.unique(maintain_order=True):
            yield _Variant("template", template, scored.take(column == template))


def _with_other_reading(
    lens: Pipeline, task: ScoreTask, scored: ScoredUses, notes: Notes
) -> Iterator[_Variant]:
    if task.reading == "framing" or can_frame(task, scored.grouped, lens.method):
        other = replace(task, reading="word" if task.reading == "framing" else "framing")
        yield _Variant(
            "reading", other.reading, score_uses(lens, scored.grouped, other, notes).scored
        )


def _with_model(
    lens: Pipeline, task: ScoreTask, scored: ScoredUses, model: Any, notes: Notes
) -> _Variant:
    other = lens.with_model(model)
    return _Variant(
        "model",
        model if isinstance(model, str) else other.encoder.name,
        score_uses(other, scored.grouped, task, notes).scored,
    )


def _table(main: pl.DataFrame, variants: Sequence[_Variant]) -> pl.DataFrame:
    pairs = main.select("group", "reference").unique(maintain_order=True).rows()
    table = pl.concat(
        difference_table(
            scored.scales, pairs, samples_of(scored, pairs), resamples=0, seed=0
        ).with_columns(varied=pl.lit(varied), variant=pl.lit(name))
        for varied, name, scored in variants
    )
    signs = main.select(*_ROW, sign=pl.col("difference").sign())
    return table.join(signs, on=_ROW, maintain_order="left").select(
        *("varied", "variant", *_ROW, "difference", "ci_low", "ci_high"),
        same_sign=pl.col("difference").sign() == pl.col("sign"),
    )


def _agreement(main: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Each kind of variant has its own share, or seven layers would outvote one model.

    The other reading asks another question, so it does not count against the overall share.
    """
    kinds = table["varied"].unique(maintain_order=True)
    shares = {
        f"{kind}_agreement": pl.col("same_sign").filter(pl.col("varied") == kind).mean()
        for kind in kinds
    }
    summary = table.group_by(_ROW).agg(
        variants=pl.col("difference").count().cast(pl.Int64),
        sign_agreement=pl.min_horizontal(
            x for name, x in shares.items() if name != "reading_agreement"
        ),
        smallest=pl.col("difference").min(),
        largest=pl.col("difference").max(),
        **shares,
    )
    return main.select(*_ROW, "difference").join(summary, on=_ROW, maintain_order="left")
