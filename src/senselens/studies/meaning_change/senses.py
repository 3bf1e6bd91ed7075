"""How the senses of words differ between groups or periods."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl

from senselens import corpus, stats
from senselens.corpus.uses import input_record
from senselens.errors import InputError
from senselens.lexicon.languages import ENGLISH
from senselens.pipeline import Pipeline
from senselens.scales.catalogue import ScaleNames
from senselens.scales.space import Space
from senselens.settings import FilePath
from senselens.stats.labels import find_group, listed
from senselens.studies import comparisons, methods
from senselens.studies.comparisons import GroupPair
from senselens.studies.grouped import GroupedUses, Notes, excerpt, group_uses
from senselens.studies.lemmas import with_lemmas, with_words
from senselens.studies.meaning_change.defined import DefinedUses, define_uses
from senselens.studies.meaning_change.distance import change
from senselens.studies.meaning_change.drift import MIN_WORDS, drift, other_words
from senselens.studies.meaning_change.inventory import (
    Edits,
    edited,
    induce,
    nearest_other_sense,
    note_unused,
    read_edits,
)
from senselens.studies.meaning_change.periods import in_periods, in_time_order, is_timeline
from senselens.studies.meaning_change.word_senses import Row, WordSenses
from senselens.studies.results import SenseChange
from senselens.studies.scored_uses import ScoredUses
from senselens.tables import TableLike
from senselens.text.language import is_foreign

MAX_USES = 500_000
ALPHA = 0.05
_DRIFT_RESAMPLES = 100

_NUMBERS = ("change", "share", "probability", "ci_low", "ci_high", "p", "p_adjusted", "threshold")
_TYPES = dict.fromkeys(_NUMBERS, float) | dict.fromkeys(("n", "n_group", "n_reference", "row"), int)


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
    inventory: TableLike | None = None,
    open: bool = False,
    resamples: int = stats.RESAMPLES,
    seed: int = 0,
) -> SenseChange:
    """For every word of a table of uses: its senses in each group of `by`, and whether it changed.

    Many years or dates are put into periods. `sample` draws that many uses of each word in each
    group. `inventory` is that table of an earlier result, with senses merged, split or renamed.
    `open` lets an untrained matcher index the whole dictionary, to label uses that fit no sense.
    """
    stats.check_resampling(resamples, seed)
    finding, notes = corpus.Finding.of(finding, word=word, terms=terms), Notes()
    edits = {} if inventory is None else read_edits(inventory)
    opened = corpus.open_corpus(table, finding)
    grouped = group_uses(opened, lens.dictionary, finding, by=by, unit=unit, lemmas=True)
    texts = (use.text for use in grouped.uses if use)
    if not lens.settings.language and lens.dictionary.language == ENGLISH and is_foreign(texts):
        raise InputError(
            "The senses of English words cannot show change in another language; give `language`, "
            "`model` and `dictionary`, or `language='en'` if the texts are English."
        )
    grouped = in_periods(with_lemmas(with_words(grouped, lens.dictionary)), notes)
    grouped = grouped.failing(grouped.copies(), "a copy of another text")
    if sample is not None:
        grouped = grouped.take(_drawn(grouped, sample, seed))
    order = _checked_groups(grouped, notes)
    first = None if reference is None else find_group(order, reference)

    space, others = lens.space(scales), other_words(grouped, lens.dictionary, seed)
    rows = grouped.ok
    defined = define_uses(lens, [*grouped.take(rows).uses, *others.uses], space)
    own, theirs = map(defined.take, np.split(np.arange(len(defined.senses)), [len(rows)]))
    grouped.failing(rows[np.isnan(own.scores).any(axis=1)], "not readable by the model").report(
        notes
    )
    words = _words(grouped.take(rows), own, space, order, edits, seed)
    note_unused(edits, {lemma: each.clusters for lemma, each in words.items()}, notes)
    background = _words(others, theirs, space, order, {}, seed)

    pairs = _pairs(words, background, first, resamples, seed, notes)
    lemmas = grouped.frame["word"].drop_nulls().unique(maintain_order=True).to_list()
    largest = _largest(pairs, lemmas, words, notes)
    shown = [words[lemma] for lemma in largest["lemma"] if lemma in words]
    record = lens.record | input_record(opened, finding)
    record |= {
        "command": "senses",
        "matcher": "trained" if lens.definer.trained else "untrained",
        "scales": space.names,
        "by": by,
        "sample": sample,
        "unit": grouped.unit,
        "uses": sum(len(each.defined.senses) for each in shown),
        "control": list(background),
        "edited": bool(edits),
        "resamples": resamples,
        "seed": seed,
    }

    def frame(rows_of: Callable[[WordSenses], list[Row]], columns: str) -> pl.DataFrame:
        return _frame([row for each in shown for row in rows_of(each)], columns)

    unlisted = frame(partial(_unlisted, lens, build=open), "cluster sense definition group text")
    if unlisted["sense"].has_nulls() and lens.dictionary.size:
        notes.add("Uses that fit no listed sense get no label without `open`, which takes long.")
    return SenseChange(
        table=largest,
        pairs=pairs,
        shares=frame(WordSenses.shares, "group sense sense_key definition share ci_low ci_high n"),
        examples=frame(WordSenses.examples, "group sense text probability"),
        scales=_scales(words, largest, space, resamples, seed),
        unlisted=unlisted.cast({"cluster": pl.Int64}),
        inventory=frame(WordSenses.inventory, "cluster sense definition n example"),
        uses=frame(WordSenses.uses, "row group sense cluster text"),
        record=methods.described(record, methods.senses(record), notes),
    ).like(table)


def _drawn(grouped: GroupedUses, size: int, seed: int) -> np.ndarray:
    """The rows to keep. Those without a use stay, so that they are counted."""
    comparisons.check_sample(size)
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
    order = in_time_order(grouped.frame["group"][rows], grouped.by)
    comparisons.check_groups(order, grouped.by)
    if grouped.frame[rows].group_by("word").agg(pl.n_unique("group"))["group"].max() == 1:
        raise InputError(
            f"No word occurs in two groups of {grouped.by!r}; to compare words, use contrast."
        )
    return order


def _words(
    grouped: GroupedUses,
    defined: DefinedUses,
    space: Space,
    order: Sequence[str],
    edits: Edits,
    seed: int,
) -> dict[str, WordSenses]:
    frame = grouped.frame.with_row_index().filter(np.isfinite(defined.scores).all(axis=1))
    words = {}
    for lemma, rows in frame.group_by("word", maintain_order=True).agg("index").iter_rows():
        part = defined.take(rows)
        scored = ScoredUses(grouped.take(np.array(rows)), space.names, part.scores)
        present = [group for group in order if group in scored.samples]
        words[lemma] = WordSenses(
            lemma, present, scored, part, edited(induce(part, seed), lemma, edits)
        )
    return words


def _pairs(
    words: dict[str, WordSenses],
    background: dict[str, WordSenses],
    reference: str | None,
    resamples: int,
    seed: int,
    notes: Notes,
) -> pl.DataFrame:
    tests = [(word, pair) for word in words.values() for pair in word.pairs(reference)]
    if not tests:
        raise InputError("No word occurs both in the reference and in another group; check both.")
    found = _distances(tests, resamples, seed)
    drifts = _drifts(background.values(), {pair for _, pair in tests}, seed, notes)
    thresholds = found.chance + [drifts[pair] for _, pair in tests]
    numbers = np.column_stack([*vars(found.interval()).values(), found.p, found.p_adjusted])
    rows = []
    for (word, pair), own, threshold in zip(
        tests, numbers.tolist(), thresholds.tolist(), strict=True
    ):
        sizes = {group: len(word.scored.samples[group]) for group in pair}
        status = comparisons.too_few(sizes) or corpus.OK
        changed = None if np.isnan(own[-1]) else own[-1] <= ALPHA and own[0] > threshold
        point = word.change_point() if changed and is_timeline(word.groups) else None
        rows.append(
            (
                word.lemma,
                *own,
                *pair,
                *sizes.values(),
                *word.moved(pair),
                status,
                changed,
                threshold,
                point,
            )
        )
    return _frame(
        rows,
        "change ci_low ci_high p p_adjusted group reference n_group n_reference gained lost status "
        "changed threshold change_point",
    )


def _distances(
    tests: Sequence[tuple[WordSenses, GroupPair]], resamples: int, seed: int
) -> stats.Distances:
    samples = ((word.features(group), word.features(other)) for word, (group, other) in tests)
    distance = partial(change, length=tests[0][0].defined.queries.shape[1])
    return stats.distances(samples, distance, resamples=resamples, seed=seed)


def _drifts(
    background: Collection[WordSenses], pairs: Collection[GroupPair], seed: int, notes: Notes
) -> dict[GroupPair, float]:
    drifts, guessed = {}, False
    for pair in pairs:
        tests = [(word, pair) for word in background if set(pair) <= set(word.groups)]
        found = _distances(tests, _DRIFT_RESAMPLES, seed) if tests else None
        drifts[pair] = drift((found.value - found.chance).tolist() if found else [])
        guessed |= len(tests) < MIN_WORDS
    if guessed:
        notes.add("Too few other words recur here to measure drift, so a usual one is assumed.")
    return drifts


def _unlisted(lens: Pipeline, word: WordSenses, *, build: bool) -> list[Row]:
    """Every use of a sense that the dictionary lacks, with another word's nearest definition."""
    found = []
    for number, rows in enumerate(word.unlisted(), 1):
        own = word.scored.grouped.take(rows)
        label = nearest_other_sense(lens, own.uses[0], word.defined.queries[rows], build=build)
        found += [
            (word.lemma, str(number), *label, group, excerpt(use))
            for group, use in zip(own.frame["group"], own.uses, strict=True)
        ]
    return found


def _largest(
    pairs: pl.DataFrame, lemmas: Sequence[str], words: dict[str, WordSenses], notes: Notes
) -> pl.DataFrame:
    """A row for every word. Those with too few units come last: noise inflates a distance."""
    is_untested, is_changed = pl.col("status") != corpus.OK, pl.col("changed").fill_null(False)
    ordered = pairs.sort(is_untested, ~is_changed, -pl.col("change"), maintain_order=True)
    largest = ordered.unique("lemma", keep="first", maintain_order=True)
    largest = largest.sort(is_untested, -pl.col("change"), maintain_order=True)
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
    table = comparisons.difference_table(
        space.names, pairs, samples, resamples=resamples, seed=seed
    )
    labels = [(test[0], s.low.label, s.high.label) for test in tests for s in space.scales]
    table = (
        _frame(labels, "low high")
        .hstack(table)
        .select("lemma", "scale", pl.exclude("lemma", "scale"))
    )
    return table.sort(pl.col("lemma").rle_id(), -pl.col("difference").abs(), maintain_order=True)


def _frame(rows: Sequence[Row], columns: str) -> pl.DataFrame:
    """Rows that start with a lemma, and then have these columns."""
    types: dict[str, type] = {**_TYPES, "changed": bool}
    schema = {name: types.get(name, str) for name in ("lemma", *columns.split())}
    return pl.DataFrame(rows, schema, orient="row").fill_nan(None)
