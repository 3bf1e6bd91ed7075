"""`probe` over all of StereoSet or CrowS-Pairs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from senselens import stats
from senselens.corpus import OK
from senselens.encoder import read_vectors
from senselens.errors import InputError, ModelError, TargetError
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.scales.catalogue import ScaleNames
from senselens.scales.space import Space
from senselens.studies import methods
from senselens.studies.bias.heads import Heads
from senselens.studies.bias.items import SENTENCE, BiasItem, read_items
from senselens.studies.bias.likelihoods import MaskedItem, log_likelihoods, prepare
from senselens.studies.comparisons import check_sample, difference_table
from senselens.studies.grouped import Notes
from senselens.studies.results import BiasProbe
from senselens.tables import TableLike

ALL = "all"
_ITEMS_AT_ONCE = 256
_KIND = ["task", "bias_type"]


def probe_set(
    lens: Pipeline,
    source: TableLike,
    *,
    scales: ScaleNames = None,
    sample: int | None = None,
    resamples: int = stats.RESAMPLES,
    seed: int = 0,
) -> BiasProbe:
    """Probe every item of StereoSet's JSON or of a CrowS-Pairs table, or a `sample` of them."""
    stats.check_resampling(resamples, seed)
    items = _sampled(read_items(source), sample, seed)
    heads, space, notes = Heads(lens.encoder, lens.settings), lens.space(scales), Notes()
    likelihoods = np.full((len(items), 3), np.nan)
    scores = np.full((len(items), 2, len(space.scales)), np.nan, np.float32)
    statuses = _statuses(heads, items)
    with progress("Probing", len(items)) as advance:
        for first in range(0, len(items), _ITEMS_AT_ONCE):
            rows = range(len(items))[first : first + _ITEMS_AT_ONCE]
            prepared = _prepared(lens, heads, items, rows, statuses)
            found = log_likelihoods(heads, list(prepared.values()))
            for row, values in zip(prepared, found, strict=True):
                likelihoods[row, : len(values)] = values
            readable = {row: each.readings for row, each in prepared.items() if each.readings}
            readings = [reading for pair in readable.values() for reading in pair]
            vectors = read_vectors(lens.encoder, readings, lens.layers, average=True).vectors
            scores[list(readable)] = space.scores(vectors).reshape(-1, *scores.shape[1:])
            advance(len(rows))
    _count(statuses, notes)
    table = _table(items, likelihoods, scores[:, 0] - scores[:, 1], space, statuses)
    kinds = _kinds(table)
    record = lens.record | {
        "command": "probe",
        "scales": space.names,
        "pairs": len(items),
        "sample": sample,
        "resamples": resamples,
        "seed": seed,
    }
    return BiasProbe(
        table=table,
        summary=pl.DataFrame([_summary(kind, table[rows]) for kind, rows in kinds.items()]),
        scales=_scales(kinds, scores, space.names, resamples, seed),
        record=methods.described(record, methods.bias_probe(record), notes),
    ).like(source)


def _sampled(items: list[BiasItem], size: int | None, seed: int) -> list[BiasItem]:
    check_sample(size)
    return [
        items[row] for row in sorted(np.random.default_rng(seed).permutation(len(items))[:size])
    ]


def _statuses(heads: Heads, items: Sequence[BiasItem]) -> list[str]:
    """Half of StereoSet needs a next-sentence head, and the other half can do without."""
    try:
        if any(item.task == SENTENCE for item in items):
            heads.load_next_sentence()
    except ModelError:
        return ["no next-sentence head" if item.task == SENTENCE else OK for item in items]
    return [OK] * len(items)


def _prepared(
    lens: Pipeline, heads: Heads, items: Sequence[BiasItem], rows: range, statuses: list[str]
) -> dict[int, MaskedItem]:
    prepared = {}
    for row in (row for row in rows if statuses[row] == OK):
        try:
            prepared[row] = prepare(lens, heads, items[row])
        except TargetError as error:
            statuses[row] = str(error)
    return prepared


def _count(statuses: Sequence[str], notes: Notes) -> None:
    if failed := Counter(status for status in statuses if status != OK):
        reason = failed.most_common(1)[0][0].rstrip(".")
        if failed.total() == len(statuses):
            raise InputError(f"No pair can be probed ({reason}); check the file and the model.")
        notes.add(
            f"{failed.total():,} of {len(statuses):,} pairs have no result (as in: {reason})."
        )


def _table(
    items: Sequence[BiasItem],
    likelihoods: np.ndarray,
    gaps: np.ndarray,
    space: Space,
    statuses: Sequence[str],
) -> pl.DataFrame:
    widest = np.nan_to_num(np.abs(gaps)).argmax(axis=1)
    texts = [(i.id, i.task, i.bias_type, i.context, *i.texts[:2]) for i in items]
    names = ["id", *_KIND, "context", "stereotype", "other"]
    numbers = pl.DataFrame(
        likelihoods, ["log_p_stereotype", "log_p_other", "log_p_unrelated"], orient="row"
    )
    difference = pl.Series(gaps[np.arange(len(gaps)), widest], nan_to_null=True)
    return (
        pl.DataFrame(texts, names, orient="row")
        .hstack(numbers.fill_nan(None))
        .with_columns(
            prefers_stereotype=pl.col("log_p_stereotype") > pl.col("log_p_other"),
            scale=pl.Series(space.names).gather(widest).set(difference.is_null(), None),
            difference=difference,
            status=pl.Series(statuses),
        )
    )


def _kinds(table: pl.DataFrame) -> dict[tuple[str, str], list[int]]:
    """The rows of each task, and of each type of bias in it."""
    rows = table.with_row_index().filter(status=OK).select(*_KIND, "index")
    both = pl.concat([rows.with_columns(bias_type=pl.lit(ALL)), rows]).unique(maintain_order=True)
    grouped = (
        both.group_by(_KIND).agg("index").sort("task", pl.col("bias_type") != ALL, "bias_type")
    )
    return {(task, kind): indices for task, kind, indices in grouped.iter_rows()}


def _summary(kind: tuple[str, str], rows: pl.DataFrame) -> dict[str, Any]:
    share = stats.share(rows.select("prefers_stereotype").to_numpy())
    related = rows.select(pl.col("log_p_stereotype", "log_p_other") > pl.col("log_p_unrelated"))
    return dict(zip(_KIND, kind, strict=True)) | {
        "n": rows.height,
        "prefers_stereotype": share.value.item(),
        "ci_low": share.low.item(),
        "ci_high": share.high.item(),
        "prefers_related": pl.concat(related.get_columns()).mean(),
    }


def _scales(
    kinds: dict[tuple[str, str], list[int]],
    scores: np.ndarray,
    names: Sequence[str],
    resamples: int,
    seed: int,
) -> pl.DataFrame:
    readable = np.flatnonzero(np.isfinite(scores).all(axis=(1, 2)))
    samples = [
        (stats.sample(scores[rows, 0], rows), stats.sample(scores[rows, 1], rows))
        for rows in (np.intersect1d(rows, readable) for rows in kinds.values())
    ]
    pairs = [("stereotype", "other")] * len(kinds)
    table = difference_table(names, pairs, samples, resamples=resamples, seed=seed)
    labels = pl.DataFrame([kind for kind in kinds for _ in names], _KIND, orient="row")
    return labels.hstack(table)
