"""How the senses of words differ between groups or periods."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl

from senselens import corpus, stats
from senselens.corpus.uses import input_record
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.scales.catalogue import ScaleNames
from senselens.scales.space import Space
from senselens.settings import FilePath
from senselens.stats.labels import find_group, in_order, listed
from senselens.studies import groups, methods
from senselens.studies.grouped import GroupedUses, Notes, group_uses
from senselens.studies.lemmas import with_lemmas, with_words
from senselens.studies.meaning_change.change import change
from senselens.studies.meaning_change.defined import define_uses
from senselens.studies.meaning_change.unlisted import unlisted_rows
from senselens.studies.meaning_change.word_senses import Row, WordSenses
from senselens.studies.results import SenseChange
from senselens.studies.scored_uses import ScoredUses
from senselens.tables import TableLike

MAX_USES = 500_000

_NUMBERS = ("change", "share", "probability", "ci_low", "ci_high", "p", "p_adjusted")
_COUNTS = ("n", "n_group", "n_reference", "cluster")


def senses(
    lens: Pipeline,
    table: TableLike,
    *,
    by: str,
    scales: ScaleNames = None,
    reference: object = None,
    unit: str | None = None,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: corpus.Finding | None = None,
    sample: int | None = None,
    open: bool = False,
    resamples: int = stats.RESAMPLES,
    seed: int = 0,
) -> SenseChange:
    """For every word of a table of uses: its senses in each group of `by`, and how far it moved.

    `sample` draws that many uses of each word in each group. `open` lets an untrained matcher
    index the whole dictionary, to label uses that fit no sense.
    """
    stats.check_resampling(resamples, seed)
    finding, notes = corpus.Finding.of(finding, word=word, terms=terms), Notes()
    opened = corpus.open_corpus(table, finding)
    grouped = group_uses(opened, lens.dictionary, finding, by=by, unit=unit, lemmas=True)
    grouped = with_lemmas(with_words(grouped, lens.dictionary))
    if sample is not None:
        grouped = grouped.take(_drawn(grouped, sample, seed))
    order = _checked_groups(grouped, notes)
    first = None if reference is None else find_group(order, reference)
    space = lens.space(scales)
    words = _words(lens, grouped, space, order, notes)
    pairs = _pairs(words, first, resamples, seed)
    lemmas = grouped.frame["word"].drop_nulls().unique(maintain_order=True).to_list()
    largest = _largest(pairs, lemmas, words, notes)
    shown = [words[lemma] for lemma in largest["lemma"] if lemma in words]
    record = (
        lens.record
        | input_record(opened, finding)
        | {
            "command": "senses",
            "matcher": "trained" if lens.definer.trained else "untrained",
            "scales": space.names,
            "by": by,
            "sample": sample,
            "unit": grouped.unit,
            "uses": sum(len(each.defined.senses) for each in shown),
            "resamples": resamples,
            "seed": seed,
        }
    )
    return SenseChange(
        table=largest,
        pairs=pairs,
        shares=_frame(
            [row for each in shown for row in each.shares()],
            "group sense sense_key definition share ci_low ci_high n",
        ),
        examples=_frame(
            [row for each in shown for row in each.examples()], "group sense text probability"
        ),
        scales=_scales(words, largest, space, resamples, seed),
        unlisted=_frame(
            unlisted_rows(lens, shown, notes, open=open, seed=seed),
            "cluster sense definition group text",
        ),
        record=methods.described(record, methods.senses(record), notes),
    ).like(table)


def _drawn(grouped: GroupedUses, size: int, seed: int) -> np.ndarray:
    """The rows to keep. Those without a use stay, so that they are counted."""
    groups.check_sample(size)
    frame = grouped.frame.with_columns(lot=np.random.default_rng(seed).random(grouped.frame.height))
    drawn = pl.col("lot").rank("ordinal").over("word", "group", "status") <= size
    return np.flatnonzero(frame.select(drawn | (pl.col("status") != corpus.OK)).to_series())


def _checked_groups(grouped: GroupedUses, notes: Notes) -> list[str]:
    if not len(rows := grouped.ok):
        grouped.report(notes)
    if len(rows) > MAX_USES:
        raise InputError(
            f"There are {len(rows):,} uses, over the limit of {MAX_USES:,}; draw a `sample`."
        )
    order = in_order(grouped.frame["group"][rows])
    groups.check_groups(order, grouped.by)
    groups.note_spellings(order, notes)
    if grouped.frame[rows].group_by("word").agg(pl.n_unique("group"))["group"].max() == 1:
        raise InputError(
            f"No word occurs in two groups of {grouped.by!r}; to compare words, use contrast."
        )
    return order


def _words(
    lens: Pipeline, grouped: GroupedUses, space: Space, order: Sequence[str], notes: Notes
) -> dict[str, WordSenses]:
    rows = grouped.ok
    defined = define_uses(lens, grouped.take(rows).uses, space)
    readable = np.isfinite(defined.scores).all(axis=1)
    grouped.failing(rows[~readable], "not readable by the model").report(notes)
    frame = grouped.frame[rows].with_row_index().filter(readable)
    words = {}
    for lemma, own in frame.group_by("word", maintain_order=True).agg("index").iter_rows():
        part = defined.take(own)
        scored = ScoredUses(grouped.take(rows[np.array(own)]), space.names, part.scores)
        words[lemma] = WordSenses(lemma, [g for g in order if g in scored.samples], scored, part)
    return words


def _pairs(
    words: dict[str, WordSenses], reference: str | None, resamples: int, seed: int
) -> pl.DataFrame:
    tests = [(word, pair) for word in words.values() for pair in word.pairs(reference)]
    if not tests:
        raise InputError("No word occurs both in the reference and in another group; check both.")
    samples = ((word.features(group), word.features(other)) for word, (group, other) in tests)
    distance = partial(change, length=tests[0][0].defined.queries.shape[1])
    found = stats.distances(samples, distance, resamples=resamples, seed=seed)
    numbers = np.column_stack([*vars(found.interval()).values(), found.p, found.p_adjusted])
    rows = []
    for (word, pair), own in zip(tests, numbers.tolist(), strict=True):
        sizes = {group: len(word.scored.samples[group]) for group in pair}
        status = groups.too_few(sizes) or corpus.OK
        rows.append((word.lemma, *own, *pair, *sizes.values(), *word.moved(pair), status))
    return _frame(
        rows,
        "change ci_low ci_high p p_adjusted group reference n_group n_reference gained lost status",
    )


def _largest(
    pairs: pl.DataFrame, lemmas: Sequence[str], words: dict[str, WordSenses], notes: Notes
) -> pl.DataFrame:
    """A row for every word. Those with too few units come last: noise inflates a distance."""
    ordered = pairs.sort(pl.col("status") != corpus.OK, -pl.col("change"), maintain_order=True)
    largest = ordered.unique("lemma", keep="first", maintain_order=True)
    compared = set(largest["lemma"])
    others = [
        (lemma, "no two groups to compare" if lemma in words else "no readable use")
        for lemma in lemmas
        if lemma not in compared
    ]
    largest = pl.concat([largest, _frame(others, "status")], how="diagonal")
    if (untested := largest.filter(pl.col("status") != corpus.OK)).height:
        notes.add(
            f"{untested.height:,} of {largest.height:,} words have no interval or p-value, such "
            f"as {listed(untested['lemma'].head(1).to_list())}: {untested['status'][0]}."
        )
    return largest


def _scales(
    words: dict[str, WordSenses], largest: pl.DataFrame, space: Space, resamples: int, seed: int
) -> pl.DataFrame:
    """For each word, the scale that moved most comes first."""
    tests = largest.drop_nulls("group").select("lemma", "group", "reference").rows()
    samples = [
        (words[lemma].scored.samples[group], words[lemma].scored.samples[reference])
        for lemma, group, reference in tests
    ]
    pairs = [(group, reference) for _, group, reference in tests]
    table = groups.difference_table(space.names, pairs, samples, resamples=resamples, seed=seed)
    labels = [(test[0], s.low.label, s.high.label) for test in tests for s in space.scales]
    table = (
        _frame(labels, "low high")
        .hstack(table)
        .select("lemma", "scale", pl.exclude("lemma", "scale"))
    )
    return table.sort(pl.col("lemma").rle_id(), -pl.col("difference").abs(), maintain_order=True)


def _frame(rows: Sequence[Row], columns: str) -> pl.DataFrame:
    """Rows that start with a lemma, and then have these columns."""
    schema = {
        name: pl.Float64 if name in _NUMBERS else pl.Int64 if name in _COUNTS else pl.String
        for name in ("lemma", *columns.split())
    }
    return pl.DataFrame(rows, schema, orient="row").fill_nan(None)
