"""How far words move between two corpora for no reason of their own.

Corpora differ in genre, topic and spelling, so with enough uses every word differs significantly.
A word counts as changed only if it moved further than most other words of the same texts.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from senselens import stats
from senselens.lexicon.dictionary import Dictionary
from senselens.studies.grouped import GroupedUses
from senselens.studies.lemmas import with_lemmas, with_words
from senselens.text.search import TermSearch
from senselens.text.targets import fold
from senselens.text.uses import Use

QUANTILE = 0.9
MIN_WORDS = 10
USUAL_DRIFT = 0.1
"""For texts with too few other words: the drift between SemCor's fiction and its other prose."""

_WORDS = 50
_USES_A_GROUP = 100
_TEXTS = 20_000


def other_words(grouped: GroupedUses, dictionary: Dictionary, seed: int) -> GroupedUses:
    """Uses of the commonest other content words in the same texts, marked as controls."""
    own = grouped.take(grouped.ok)
    firsts = own.frame.with_row_index().unique(["text", "group"], keep="first", maintain_order=True)
    rows = np.random.default_rng(seed).permutation(firsts["index"].to_numpy())[:_TEXTS]
    texts = [own.uses[row].text for row in rows]
    studied = {fold(use.target) for use in own.uses} | set(map(fold, own.frame["word"].unique()))
    hits = TermSearch(None, dictionary.forms).find(texts)
    words = [
        word
        for word in hits["term"].unique()
        if len(word) > 2 and studied.isdisjoint({word, *dictionary.forms(word)})
    ]
    hits = hits.filter(pl.col("term").is_in(words))
    frame = own.frame[rows[hits["row"].to_numpy()]].with_columns(
        word=hits["term"], place=hits["row"], start=hits["start"], end=hits["end"], control=False
    )
    frame = frame.filter(pl.int_range(pl.len()).over("word", "group") < _USES_A_GROUP).filter(
        pl.n_unique("unit").over("word", "group") >= stats.MIN_UNITS
    )
    counts = (
        frame.group_by("word")
        .agg(pl.len(), groups=pl.n_unique("group"))
        .filter(pl.col("groups") > 1)
    )
    commonest = counts.sort("len", "word", descending=[True, False])["word"].head(_WORDS)
    frame = frame.filter(pl.col("word").is_in(commonest.implode()))
    uses = [
        Use(texts[place], start, end)
        for place, start, end in frame.select("place", "start", "end").iter_rows()
    ]
    found = replace(
        own,
        frame=frame.select(own.frame.columns).with_columns(word=pl.lit(None, pl.String)),
        uses=uses,
    )
    return with_lemmas(with_words(found, dictionary))


def drift(excesses: Sequence[float]) -> float:
    """The change beyond chance that most other words stay under."""
    return float(np.quantile(excesses, QUANTILE)) if len(excesses) >= MIN_WORDS else USUAL_DRIFT
