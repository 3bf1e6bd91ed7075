"""`models`: a card for each model and, on the user's uses, how far their scores agree."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from senselens.corpus import OK, Finding, UseTable, table_uses
from senselens.encoder import read_vectors
from senselens.encoder.hub import ModelFiles, split_revision
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.record import Record
from senselens.scales.catalogue import ScaleNames
from senselens.settings import DEFAULT_MODEL, FilePath
from senselens.studies.models import prepared
from senselens.studies.models.agreement import Scores, agreement_table, difference_table
from senselens.studies.models.cards import card
from senselens.studies.results import ModelComparison
from senselens.tables import TableLike
from senselens.text.uses import Use

MAX_MODELS = 50
_BLOCK = 20_000


def models(
    lens: Pipeline,
    models: Any = None,
    *,
    on: TableLike | None = None,
    scales: ScaleNames = None,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: Finding | None = None,
    save: FilePath | None = None,
    load: FilePath | None = None,
) -> ModelComparison:
    """How well each of `models` can be read, and how far they agree `on` a table of uses.

    A model is a name, `NAME@REVISION`, a folder or a loaded model; without any, this lens's own
    is checked. They are loaded one at a time. For one model, `save` writes all that its first
    use builds into a file, and `load` puts such a file into the cache. The other options are those
    of `score`.
    """
    given = _listed(lens, models)
    finding = Finding.of(finding, word=word, terms=terms)
    _check(lens, len(given), on, scales, finding)
    if (save or load) and len(given) > 1:
        raise InputError("A file for `save` or `load` belongs to one model; name only that one.")
    if save:
        prepared.check_path(save, lens)
    named = lens.catalogue.named(scales) if on is not None else []
    found = None if on is None else _uses(lens, on, finding)
    uses = [use for use in found.uses if use] if found else []
    cards, records, scores = [], [], {}
    for label, model in zip(_labels(given), given, strict=True):
        other = lens if models is None else _pipeline(lens, model)
        if load:
            prepared.load(other, load)
        if save:
            prepared.save(other, save)
        cards.append(card(other, label))
        records.append(other.record)
        if found:
            scores[label] = _scores(other, named, uses)
    record: Record = {"command": "models", "models": records}
    result = ModelComparison(
        table=pl.concat(each.summary for each in cards).with_columns(step=_steps(given)),
        layers=pl.concat(each.layers for each in cards),
        scales=pl.concat(each.scales for each in cards),
        record=record,
    )
    if not found:
        return result
    names, rows = [scale.name for scale in named], found.frame.filter(status=OK)["row"].to_list()
    weak = set(result.scales.filter("weak").select("model", "scale").rows())
    agreement = agreement_table(scores, names)
    pairs = agreement.select("scale", "model", "other").rows()
    is_weak = [any((model, scale) in weak for model in both) for scale, *both in pairs]
    return replace(
        result,
        agreement=agreement.with_columns(weak=pl.Series(is_weak, dtype=pl.Boolean)),
        differences=difference_table(scores, names, uses, rows),
        scores=_score_table(found, scores, names),
        record=record | {"scales": names, "uses": len(uses), "finding": finding.record},
    ).like(on)


def _check(
    lens: Pipeline, count: int, on: TableLike | None, scales: ScaleNames, finding: Finding
) -> None:
    if not lens.catalogue.has_core:
        raise InputError("Models are checked on English scales; leave out `language` and `method`.")
    if on is None and (scales is not None or finding != Finding()):
        raise InputError("Scales and words are for a table of uses; name one with `on`.")
    if on is not None and count < 2:
        raise InputError("Agreement `on` a table takes at least two models; name another.")


def _listed(lens: Pipeline, models: Any) -> list[Any]:
    """A mistyped name is refused before the first model has taken its time."""
    if models is None:
        return [DEFAULT_MODEL if lens.settings.model is None else lens.settings.model]
    given = list(models) if isinstance(models, list | tuple) else [models]
    if not 1 <= len(given) <= MAX_MODELS:
        raise InputError(f"There are {len(given)} models; name from 1 to {MAX_MODELS}.")
    for model in given:
        if isinstance(model, str | os.PathLike):
            ModelFiles.find(model)
    return given


def _pipeline(lens: Pipeline, model: Any) -> Pipeline:
    """Layers that the user chose hold for every model, and a tokenizer for every loaded one."""
    settings, is_named = lens.with_model(model).settings, isinstance(model, str | os.PathLike)
    tokenizer = None if is_named else lens.settings.tokenizer
    return Pipeline(replace(settings, layers=lens.settings.layers, tokenizer=tokenizer))


def _labels(models: Sequence[Any]) -> list[str]:
    names = [
        os.fspath(model)
        if isinstance(model, str | os.PathLike)
        else getattr(getattr(model, "config", None), "name_or_path", "") or type(model).__name__
        for model in models
    ]
    return [f"{name} ({at})" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]


def _steps(models: Sequence[Any]) -> pl.Series:
    """Revisions of one model, or folders that differ only in a number, are stages of training."""
    stages = [_stage(model) for model in models]
    steps = [step for _, step in stages]
    is_series = len({run for run, _ in stages}) == 1 and len(set(steps)) == len(steps) > 1
    return pl.Series(steps if is_series else [None] * len(models), dtype=pl.String)


def _stage(model: Any) -> tuple[object, str]:
    if not isinstance(model, str | os.PathLike):
        return id(model), ""
    name, revision = split_revision(model, None)
    is_folder = ModelFiles.find(model).commit is None
    if is_folder and (numbered := re.fullmatch(r"(.*?)(\d+)[/\\]?", name)):
        return numbered[1], numbered[2]
    return name, revision or "main"


def _uses(lens: Pipeline, table: TableLike, finding: Finding) -> UseTable:
    found = table_uses(table, lens.dictionary, finding, lemmas=False)
    if not any(found.uses):
        raise InputError("No row has a target; mark one with [brackets], or give `word`.")
    return found


def _scores(lens: Pipeline, scales: ScaleNames, uses: Sequence[Use]) -> np.ndarray:
    space, encoder = lens.space(scales), lens.encoder
    blocks = (uses[first : first + _BLOCK] for first in range(0, len(uses), _BLOCK))
    read = (read_vectors(encoder, b, lens.layers, average=True, label="Reading") for b in blocks)
    return np.concatenate([space.scores(pooled.vectors) for pooled in read])


def _score_table(found: UseTable, scores: Scores, scales: Sequence[str]) -> pl.DataFrame:
    """Every row of the input is kept, with the reason if it has no score."""
    is_ok = (found.frame["status"] == OK).to_numpy()
    status = pl.when(pl.col("score").is_null() & (pl.col("status") == OK))
    parts = []
    for model, own in scores.items():
        padded = np.full((len(is_ok), len(scales)), np.nan, np.float32)
        padded[is_ok] = own
        parts += [
            found.frame.select("row", "target", "status").with_columns(
                model=pl.lit(model), scale=pl.lit(scale), score=pl.Series(column, nan_to_null=True)
            )
            for scale, column in zip(scales, padded.T, strict=True)
        ]
    unread = status.then(pl.lit("unreadable")).otherwise("status")
    return pl.concat(parts).with_columns(status=unread)
