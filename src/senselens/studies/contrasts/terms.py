"""Contrasts over several words: their mix is held fixed, and each word is also compared alone."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from senselens import stats
from senselens.errors import InputError
from senselens.stats.labels import listed
from senselens.studies.comparisons import GroupPair, difference_table
from senselens.studies.design import MAX_WORDS
from senselens.studies.grouped import Notes
from senselens.studies.scored_uses import ScoredUses


def has_a_mix(scored: ScoredUses) -> bool:
    """Whether the groups use the same words, of which there are several."""
    frame = scored.grouped.frame.filter(~pl.col("control"))
    is_unit = (frame["unit"] == frame["word"]).all()  # then each word counts once already
    return frame["word"].n_unique() > 1 and scored.grouped.shares_words and not is_unit


def samples_of(
    scored: ScoredUses, pairs: Sequence[GroupPair]
) -> list[tuple[stats.Sample, stats.Sample]]:
    """The two sides of each pair, on which a different mix of words has no effect."""
    if not has_a_mix(scored):
        return [(scored.sample(group), scored.sample(reference)) for group, reference in pairs]
    words = scored.grouped.frame["word"].fill_null("").rank("dense").to_numpy().astype(int)
    return [_with_fixed_mix(scored, words, pair) for pair in pairs]


def note_unshared(scored: ScoredUses, pairs: Sequence[GroupPair], notes: Notes) -> None:
    words = scored.grouped.frame["word"]
    used = {
        group: set(words.gather(scored.rows(group)).drop_nulls())
        for pair in pairs
        for group in pair
    }
    unshared = sorted(set().union(*(used[group] ^ used[other] for group, other in pairs)))
    left_out = f" Words that only one side uses are left out: {listed(unshared)}."
    notes.add("The mix of words is held fixed between the groups." + left_out * bool(unshared))


def word_table(
    scored: ScoredUses, pairs: Sequence[GroupPair], *, resamples: int, seed: int
) -> pl.DataFrame:
    """A contrast for each word, the clearest first. The adjusted p-values hold over all of them."""
    frame = scored.grouped.frame.with_row_index().filter(~pl.col("control"))
    by_word = frame.drop_nulls("word").group_by("word").agg("index", count=pl.len())
    commonest = by_word.sort(-pl.col("count").cast(int), "word").head(MAX_WORDS)
    tests = [
        (word, pair, (own.sample(pair[0]), own.sample(pair[1])))
        for word, rows, _ in commonest.iter_rows()
        for own in [scored.take(np.array(rows))]
        for pair in pairs
        if set(pair) <= own.samples.keys()
    ]
    if not tests:
        raise InputError(
            f"The group {pairs[0][1]!r} shares no word with another; choose another `reference`."
        )
    words, tested, samples = zip(*tests, strict=True)
    table = difference_table(scored.scales, tested, samples, resamples=resamples, seed=seed)
    table = table.insert_column(0, pl.Series("term", np.repeat(words, len(scored.scales))))
    return table.sort(
        "p_adjusted", -pl.col("difference").abs(), nulls_last=True, maintain_order=True
    )


def _with_fixed_mix(
    scored: ScoredUses, words: np.ndarray, pair: GroupPair
) -> tuple[stats.Sample, stats.Sample]:
    """Samples whose difference is the precision-weighted mean of the words' own differences.

    That is the group's coefficient in a regression with a fixed effect for each word. Each use
    gets its influence on that coefficient, so tests on the samples also allow for the weighting.
    """
    sides = [scored.rows(group) for group in pair]
    shared = np.intersect1d(words[sides[0]], words[sides[1]])
    sides = [rows[np.isin(words[rows], shared)] for rows in sides]
    places = [np.searchsorted(shared, words[rows]) for rows in sides]
    weights = [_unit_weights(scored.units[rows]) for rows in sides]
    # Each of these is (2, words), or (2, words, scales).
    counts = np.array(
        [np.bincount(at, own, len(shared)) for at, own in zip(places, weights, strict=True)]
    )
    means = np.zeros((2, len(shared), len(scored.scales)))
    for side, rows in enumerate(sides):
        np.add.at(means[side], places[side], weights[side][:, None] * scored.scores[rows])
    means /= counts[..., None]
    mix = counts.prod(axis=0) / counts.sum(axis=0)
    mix /= mix.sum() or 1
    centres = mix @ means
    word_effects = (counts[..., None] * (means - centres[:, None])).sum(axis=0) / counts.sum(
        axis=0
    )[:, None]
    # Residuals are too small by the one degree of freedom that each word's effect takes.
    leverage = 1 / np.bincount(np.concatenate(places), minlength=len(shared))

    def sample(side: int) -> stats.Sample:
        rows, at = sides[side], places[side]
        residuals = scored.scores[rows] - centres[side] - word_effects[at]
        factors = mix * counts[side].sum() / counts[side] / np.sqrt(1 - leverage)
        own = stats.sample(factors[at, None] * residuals, scored.units[rows])
        return stats.Sample(own.values - own.mean + centres[side], own.units)

    return sample(0), sample(1)


def _unit_weights(units: np.ndarray) -> np.ndarray:
    """Weights for uses that add up to one in each unit."""
    _, places, sizes = np.unique(units, return_inverse=True, return_counts=True)
    return 1 / sizes[places]
