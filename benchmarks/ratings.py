"""How well the built-in and fitted scales agree with people.

python -m benchmarks.ratings DATA [--half development] [--model NAME]
python -m benchmarks.ratings DATA --core [--unseen]
"""

import argparse
import random
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.unseen import lens_without
from senselens import Lens, stats
from senselens.lexicon.tagged import read_tagged
from senselens.scales.files.ratings import read_items
from senselens.scales.fit import SeedDirections
from senselens.scales.scale import Scale, Term
from senselens.settings import DEFAULT_MODEL
from senselens.text.uses import Use

DIMENSIONS = ("valence", "arousal", "dominance", "concreteness", "size", "gender")
PAIRS = (
    "bad.a.01:good.a.01",
    "unexciting.a.01:exciting.a.01",
    "powerless.a.01:powerful.a.01",
    "abstract.a.01:concrete.a.01",
    "small.a.01:large.a.01",
    "feminine.a.01:masculine.a.02",
)
PLAIN_PAIRS = (
    *("bad:good", "calm:exciting", "powerless:powerful"),
    *("abstract:concrete", "small:large", "feminine:masculine"),
)
STYLES = {"formality": "informal:formal", "complexity": "simple:complex"}
HALVES = ("development", "test")
USES = 20
CORE_USES = 3
RATED = 100
DRAWS = 20

Ratings = Mapping[Term, np.ndarray]
"""Glasgow's entries, each with its ratings in the order of `DIMENSIONS`."""
Vectors = Mapping[Term, np.ndarray]
"""Offsets from the reference mean."""


def half_of(word: str) -> str:
    return HALVES[zlib.crc32(word.lower().encode()) % 2]


def glasgow(data: Path, lens: Lens) -> dict[str, dict[Term, np.ndarray]]:
    """By half. A word's marked senses, as in `bank (river)`, stay in its half."""
    (path,) = (data / "glasgow").glob("*.csv")
    items = read_items(path, lens.dictionary)
    ratings = np.array([items.rows.floats(items.rows.require(f"{d}.M")) for d in DIMENSIONS]).T
    halves: dict[str, dict[Term, np.ndarray]] = {half: {} for half in HALVES}
    for term, row in zip(items.terms, ratings, strict=True):
        halves[half_of(term.word)][term] = row
    return halves


def semcor_uses(
    data: Path, lens: Lens, words: Sequence[Term], most: int = USES
) -> dict[Term, list[Use]]:
    by_lemma = defaultdict(list)
    for tagged in read_tagged(data / "semcor", lens.dictionary):
        by_lemma[tagged.use.lemma].append(tagged.use)
    found = {term: by_lemma[term.word] for term in words if term.word in by_lemma}
    return {t: random.Random(0).sample(uses, min(most, len(uses))) for t, uses in found.items()}


def in_context(lens: Lens, uses: Mapping[Term, Sequence[Use]]) -> Vectors:
    vectors = iter(lens.embed([use for its_uses in uses.values() for use in its_uses]))
    origin = lens.builder().reference.mean
    return {t: np.mean([next(vectors) for _ in its], axis=0) - origin for t, its in uses.items()}


def without_context(lens: Lens, terms: Sequence[Term]) -> Vectors:
    return dict(zip(terms, lens.builder().terms.of_terms(terms), strict=True))


def outside(vectors: Vectors, scales: Sequence[Scale]) -> Vectors:
    in_poles = {term.word.lower() for scale in scales for term in scale.terms}
    return {term: vector for term, vector in vectors.items() if term.word.lower() not in in_poles}


def agreement(
    weights: np.ndarray, vectors: Vectors, ratings: Ratings, dimension: int
) -> stats.Correlation:
    scores = np.array(list(vectors.values())) @ weights
    return stats.correlation(scores, [ratings[term][dimension] for term in vectors])


def built_in(
    lens: Lens, names: Sequence[str], vectors: Vectors, ratings: Ratings
) -> list[stats.Correlation]:
    """Every scale is judged on the words outside its dimension's built-in poles."""
    scales = lens.catalogue.named(DIMENSIONS)
    return [
        agreement(weights, outside(vectors, [scales[dimension]]), ratings, dimension)
        for dimension, weights in enumerate(lens.space(names).weights)
    ]


def fitted(
    starts: SeedDirections, train: Vectors, test: Vectors, ratings: Ratings
) -> list[stats.Correlation]:
    """Means over draws of the rated words."""
    found = np.empty((DRAWS, len(DIMENSIONS), 3))
    for draw, dimension in np.ndindex(found.shape[:2]):
        words = random.Random(draw).sample(list(train), RATED)
        values = np.array([ratings[word][dimension] for word in words])
        weights = starts.fit(np.array([train[word] for word in words]), values)
        one = agreement(weights, test, ratings, dimension)
        found[draw, dimension] = one.value, one.low, one.high
    return [stats.Correlation(*means, len(test)) for means in found.mean(axis=0)]


def between_senses(lens: Lens, vectors: Vectors, ratings: Ratings) -> list[stats.Correlation]:
    """Differences in score against those in rating, between the senses of one spelling.

    Each pair counts in both orders, so that no order is favoured.
    """
    space, found = lens.space(DIMENSIONS), []
    for dimension, (scale, weights) in enumerate(zip(space.scales, space.weights, strict=True)):
        pairs = [(a, b) for a, b in combinations(outside(vectors, [scale]), 2) if a.word == b.word]
        scores = np.array([(vectors[a] - vectors[b]) @ weights for a, b in pairs])
        gaps = np.array([(ratings[a] - ratings[b])[dimension] for a, b in pairs])
        both = stats.correlation([*scores, *-scores], [*gaps, *-gaps])
        found.append(stats.Correlation(both.value, np.nan, np.nan, len(pairs)))
    return found


def whole_texts(data: Path, lens: Lens, half: str) -> None:
    table = pl.read_csv(data / "emobank" / "emobank.csv")
    part = table.filter(split="test" if half == "test" else "dev")
    for pooling in ("mean", "first"):
        scored = lens.score(part.select("text", "V"), ["valence"], whole_text=pooling)
        for method in ("spearman", "pearson"):
            found = stats.correlation(scored["valence"], scored["V"], method=method)
            print(f"EmoBank valence, pooling {pooling}, {method}: {found}")


def show(label: str, found: Sequence[stats.Correlation]) -> None:
    values, sizes = [each.value for each in found], [each.n for each in found]
    cells = " ".join(f"{value:.3f}" for value in [*values, np.mean(values)])
    print(f"{label:<48} {cells}  n = {min(sizes):,} to {max(sizes):,}", flush=True)


def report(data: Path, lens: Lens, half: str) -> None:
    halves = glasgow(data, lens)
    ratings = halves["development"] | halves["test"]
    words = [term for term in halves[half] if term.is_bare]
    teachers = random.Random(0).sample([t for t in halves["development"] if t.is_bare], 5 * RATED)
    used = in_context(lens, semcor_uses(data, lens, [*words, *teachers]))
    context = {term: used[term] for term in words if term in used}
    print(f"{'Spearman':<48}", *(name[:5].ljust(5) for name in DIMENSIONS), "mean")
    show("Built-in scales, in context", built_in(lens, DIMENSIONS, context, ratings))
    show("One pair of senses, in context", built_in(lens, PAIRS, context, ratings))
    show(
        "Built-in scales, bare words",
        built_in(lens, DIMENSIONS, without_context(lens, words), ratings),
    )
    marked = without_context(lens, [term for term in halves[half] if not term.is_bare])
    show("Differences between a word's senses", between_senses(lens, marked, ratings))

    composites = lens.catalogue.composites
    auto = SeedDirections(lens.space(composites).weights, must_fit=True)
    plain = SeedDirections(auto.axes[:0], must_fit=True)
    taught = {term: used[term] for term in teachers if term in used}
    unseen = {term: vector for term, vector in context.items() if term not in set(teachers)}
    clear = outside(unseen, composites)
    show(f"Fitted on {RATED} words", fitted(auto, taught, clear, ratings))
    bare = without_context(lens, teachers)
    show(f"Fitted on {RATED} bare words", fitted(auto, bare, clear, ratings))
    show(f"Fitted on {RATED} words, --from none", fitted(plain, taught, clear, ratings))
    show("The same, with the poles' words left in", fitted(plain, taught, unseen, ratings))
    whole_texts(data, lens, half)


def core_report(data: Path, lens: Lens, half: str, *, unseen: bool) -> None:
    """Plain pairs against Glasgow's words in context, and against bare words' style."""
    ratings = glasgow(data, lens)[half]
    context = in_context(
        lens, semcor_uses(data, lens, [t for t in ratings if t.is_bare], CORE_USES)
    )
    styles = {}
    for name in STYLES:
        rows = pl.read_csv(data / "properties" / f"{name}.csv").iter_rows()
        styles[name] = {Term(word): [rating] for word, rating in rows if half_of(word) == half}
    bare = {name: without_context(lens, list(rated)) for name, rated in styles.items()}
    print(f"{'Spearman':<48}", *(name[:5].ljust(5) for name in DIMENSIONS), "mean")
    show("Built-in scales, in context", built_in(lens, DIMENSIONS, context, ratings))
    for is_unseen in (False, True)[: 1 + unseen]:
        if is_unseen:
            lens = lens_without(t.word for words in (context, *bare.values()) for t in words)
        weights = lens.space(PLAIN_PAIRS).weights
        found = [agreement(each, context, ratings, at) for at, each in enumerate(weights)]
        show("Plain pairs" + ", fitted without the test words" * is_unseen, found)
        for name, scale in STYLES.items():
            print(scale, agreement(lens.space(scale).weights[0], bare[name], styles[name], 0))
    rest = outside(bare["formality"], lens.catalogue.named("formality"))
    print("formality", agreement(lens.space("formality").weights[0], rest, styles["formality"], 0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--core", action="store_true", help="Report on plain pairs.")
    parser.add_argument("--unseen", action="store_true", help="Also without the test words.")
    arguments = parser.parse_args()
    if arguments.core:
        core_report(arguments.data, Lens(), arguments.half, unseen=arguments.unseen)
    else:
        report(arguments.data, Lens(arguments.model), arguments.half)
