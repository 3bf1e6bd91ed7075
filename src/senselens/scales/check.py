"""Does a scale measure one thing, and is it the thing that people mean?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from senselens import stats, store
from senselens.errors import InputError
from senselens.lexicon.examples import example_uses
from senselens.progress import notice, progress
from senselens.record import Record
from senselens.scales.advice import REPLACE, Advice, advise
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import ScaleNames
from senselens.scales.core.labels import as_rated_list
from senselens.scales.core.table import WEAK_AGREEMENT
from senselens.scales.directions import TermArrays
from senselens.scales.files.export import pole_record
from senselens.scales.files.ratings import RatedItems, read_items
from senselens.scales.folds import FOLDS, deal, held_out_scores, word_groups
from senselens.scales.scale import Scale
from senselens.scales.source import SpaceSource
from senselens.scales.space import Space
from senselens.scales.terms import MANY_TERMS
from senselens.scales.words import NOTICE
from senselens.tables import TableLike
from senselens.text.targets import fold

SPLITS = 10
GOOD_SPLIT_HALF = 0.7
DUPLICATES = 3

_MEASURES = ("accuracy", "accuracy_low", "accuracy_high", "split_half", "held_out")


@dataclass(frozen=True)
class CheckReport:
    table: pl.DataFrame
    """A row per scale. Measures that its evidence does not allow are null."""
    evidence: pl.DataFrame
    """A row per term. `margin` is how far toward its own pole it lands when left out."""
    duplicates: pl.DataFrame
    """Each scale's nearest others, with the correlation of their scores."""
    advice: pl.DataFrame
    """For your own lists, by `action`: senses to `add`, or to `replace` a word's sense with."""
    record: Record


def check(
    lens: SpaceSource,
    scales: ScaleNames = None,
    *,
    ratings: TableLike | None = None,
    column: str | None = None,
    seed: int = 0,
) -> CheckReport:
    """The evidence for each scale, how well it holds together, and its agreement with `ratings`."""
    builder = lens.builder()
    items = None if ratings is None else read_items(ratings, builder.catalogue.dictionary)
    space = lens.space(scales)
    agreement = None if items is None else _agreement(builder, space, items, column)
    rows, evidence, advice = [], [], list[Advice]()
    with progress("Checking", len(space.scales)) as advance:
        for scale in space.scales:
            row, terms = _check_one(builder, scale, np.random.default_rng(seed))
            its_advice = advise(builder, scale)
            if any(each.action == REPLACE for each in its_advice):
                row["verdict"] = (
                    "Doubtful: a sense does not fit the words of its pole; name another."
                )
            rows.append(row)
            evidence.append(terms)
            advice += its_advice
            advance(1)
    table = pl.DataFrame(rows, schema_overrides=dict.fromkeys(_MEASURES, pl.Float64))
    if agreement is not None:
        table = table.join(agreement, "scale", how="left", maintain_order="left")
    record = lens.record | {"command": "scales check", "poles": pole_record(space.scales)}
    return CheckReport(
        table,
        pl.concat(evidence),
        _duplicates(builder, space),
        pl.DataFrame(advice, dict.fromkeys(Advice._fields, pl.String), orient="row"),
        record | {"seed": seed},
    )


def _check_one(
    builder: SpaceBuilder, scale: Scale, rng: np.random.Generator
) -> tuple[dict[str, Any], pl.DataFrame]:
    if scale.core:
        return _check_core(builder, scale)
    members = builder.members(scale)
    groups = word_groups(scale.terms, builder.catalogue.dictionary)
    words = [len(set(groups[side])) for side in (~members.high, members.high)]
    # A word that stands in both poles is evidence for neither, so it is not counted.
    unshared = min(words) - (sum(words) - len(set(groups)))
    evidence = _evidence(builder, scale)
    row: dict[str, Any] = {"scale": scale.name, "low_words": words[0], "high_words": words[1]}
    for side in scale.poles:
        row[f"{side}_examples"] = evidence.filter(pole=side)["examples"].sum()
    if unshared < MANY_TERMS:
        verdict = f"Not assessable: each pole needs {MANY_TERMS} words that are not synonyms."
        empty = evidence.with_columns(margin=pl.lit(None, pl.Float32))
        return row | dict.fromkeys(_MEASURES) | {"verdict": verdict}, empty
    scores = held_out_scores(members, deal(groups, members.high, FOLDS, rng), builder.reference)
    margins = np.where(members.high, scores, -scores)
    halves = [_halves(builder, members, deal(groups, members.high, 2, rng)) for _ in range(SPLITS)]
    measures = (*_accuracy(margins > 0, groups, members.high), float(np.mean(halves)))
    agreement = stats.correlation(scores, members.targets()).value
    row |= dict(zip(_MEASURES, (*measures, agreement), strict=True))
    return row | {"verdict": _verdict(row)}, evidence.with_columns(margin=margins)


def _check_core(builder: SpaceBuilder, scale: Scale) -> tuple[dict[str, Any], pl.DataFrame]:
    """The core was cross-validated when it was fitted."""
    evidence = _evidence(builder, as_rated_list(scale))
    row: dict[str, Any] = {"scale": scale.name}
    row |= {f"{side}_words": evidence.filter(pole=side)["word"].n_unique() for side in scale.poles}
    row |= {f"{side}_examples": evidence.filter(pole=side).height for side in scale.poles}
    agreement = builder.core.agreement[scale.high.core]
    verdict = "Steady: words left out of the fit land where they were graded."
    if agreement < WEAK_AGREEMENT:
        verdict = "Weak: this model places words left out of the fit only roughly."
    row |= dict.fromkeys(_MEASURES) | {"held_out": agreement, "verdict": verdict}
    return row, evidence.with_columns(margin=pl.lit(None, pl.Float32))


def _evidence(builder: SpaceBuilder, scale: Scale) -> pl.DataFrame:
    dictionary = builder.catalogue.dictionary
    rows = [
        (
            *(scale.name, side, term.word, term.sense and term.sense.key, term.definition),
            len(term.examples or (example_uses(dictionary, term.sense) if term.sense else ())),
        )
        for side, pole in scale.poles.items()
        for term in pole.terms
    ]
    texts = dict.fromkeys(("scale", "pole", "word", "sense_key", "definition"), pl.String)
    return pl.DataFrame(rows, {**texts, "examples": pl.Int64}, orient="row")


def _halves(builder: SpaceBuilder, members: TermArrays, halves: np.ndarray) -> float:
    first, second = (members.take(halves == half).direction() for half in (0, 1))
    return float(builder.reference.correlations(first, second))


def _accuracy(right: np.ndarray, groups: np.ndarray, high: np.ndarray) -> tuple[float, ...]:
    """The mean of the two poles' shares of words placed rightly, so that chance is a half."""
    shares = []
    for side in (~high, high):
        _, word = np.unique(groups[side], return_inverse=True)
        shares.append(np.bincount(word, right[side]) / np.bincount(word))
    effective = int(4 / sum(1 / len(each) for each in shares) + 1e-9)
    share = stats.share(np.full(effective, np.mean([each.mean() for each in shares])))
    return float(share.value), float(share.low), float(share.high)


def _verdict(row: dict[str, Any]) -> str:
    if row["accuracy_low"] <= 0.5:
        return "Doubtful: words left out may land no better than by chance; add or replace words."
    if row["split_half"] < GOOD_SPLIT_HALF:
        return "Unsteady: the poles are apart, but scores depend on the choice of words; add more."
    return "Steady: words left out find their pole, and two halves of the words agree."


def _duplicates(builder: SpaceBuilder, space: Space) -> pl.DataFrame:
    """Built-in scales are compared only where that needs no model."""
    catalogue = builder.catalogue
    ready = [s for s in (catalogue.built_in, catalogue.pairs) if builder.terms.is_ready(s)]
    if catalogue.has_core and store.shipped("core", builder.core.source):
        ready.append(catalogue.core)
    checked = {frozenset(scale.terms) for scale in space.scales}  # bad:good has a longer name too
    built_in = (s for scales in ready for s in scales if frozenset(s.terms) not in checked)
    pool = [*space.scales, *catalogue.own, *built_in]
    others = space if builder.method == "basis" else builder.build(pool)
    # Scores also correlate through what all rare words share, which whitening takes out.
    whiten = builder.reference.whiten
    likeness = np.abs(whiten(space.weights) @ whiten(others.weights).T)
    rows = []
    for scale, weights, alike in zip(space.scales, space.weights, likeness, strict=True):
        names, places = {fold(scale.name)}, list[int]()
        for place in np.argsort(-alike, kind="stable")[: 4 * DUPLICATES]:
            other = others.scales[place]
            if len(places) < DUPLICATES and fold(other.name) not in names:
                names.add(fold(other.name))
                places.append(place)
        found = builder.reference.correlations(weights, others.weights[places])
        rows += [(scale.name, others.scales[p].name, r) for p, r in zip(places, found, strict=True)]
    schema = {"scale": pl.String, "other": pl.String, "correlation": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _agreement(
    builder: SpaceBuilder, space: Space, items: RatedItems, column: str | None
) -> pl.DataFrame:
    """Spearman's correlation with the ratings, over the words that are in neither pole."""
    columns = _rating_columns(space.scales, items, column)
    if any(term.is_bare for term in items.terms):
        notice(NOTICE)
    builder.terms.of_terms(items.terms)
    rows = []
    for scale, weights in zip(space.scales, space.weights, strict=True):
        if scale.name in columns:
            terms, ratings = items.rated(columns[scale.name])
            own = {fold(term.word) for term in as_rated_list(scale).terms}
            forms = builder.catalogue.dictionary.forms
            kept = [row for row, t in enumerate(terms) if own.isdisjoint(forms(fold(t.word)))]
            scores = builder.terms.of_terms([terms[row] for row in kept]) @ weights
            found = stats.correlation(scores, ratings[kept])
            rows.append((scale.name, found.value, found.low, found.high, found.n))
    names = ["scale", "agreement", "agreement_low", "agreement_high", "rated"]
    return pl.DataFrame(rows, names, orient="row").fill_nan(None)


def _rating_columns(
    scales: Sequence[Scale], items: RatedItems, column: str | None
) -> dict[str, str]:
    if column is None:
        if named := {s.name: found for s in scales if (found := items.column_for(s.name))}:
            return named
        if len(scales) > 1 and not items.rows.find("rating"):
            raise InputError(
                f"No column of {items.rows.name} is named after a scale; name one with `column`."
            )
    return dict.fromkeys((scale.name for scale in scales), column or items.only_column())
