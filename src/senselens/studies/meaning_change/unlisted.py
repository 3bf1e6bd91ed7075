"""Cluster the uses that fit no listed sense, and name each cluster from the whole dictionary."""

from collections.abc import Sequence

import numpy as np

from senselens.arrays import unit
from senselens.lexicon.senses import Sense
from senselens.pipeline import Pipeline
from senselens.studies.grouped import Notes, excerpt
from senselens.studies.meaning_change.defined import UNLISTED
from senselens.studies.meaning_change.word_senses import Row, WordSenses, by_typicality
from senselens.text.uses import Use

MAX_CLUSTERS = 6
_USES_A_CLUSTER = 3
_MIN_SILHOUETTE = 0.35  # best tells samples of one SemCor sense from samples of two
_SAMPLE = 1000
_CANDIDATES = 20


def unlisted_rows(
    lens: Pipeline, words: Sequence[WordSenses], notes: Notes, *, open: bool, seed: int
) -> list[Row]:
    """Every such use: the largest cluster first, and in it the most typical use."""
    found = [
        (word, number, rows[members])
        for word in words
        if len(rows := np.flatnonzero(word.defined.senses == UNLISTED))
        for number, members in enumerate(clusters(word.defined.queries[rows], seed), 1)
    ]
    centres = [word.defined.queries[rows].mean(axis=0) for word, _, rows in found]
    uses = [word.scored.grouped.uses[rows[0]] for word, _, rows in found]
    labels = _labels(lens, uses, centres, notes, open) if found else []
    return [
        (word.lemma, number, sense and sense.name, sense and sense.definition, group, excerpt(use))
        for (word, number, rows), sense in zip(found, labels, strict=True)
        for grouped in [word.scored.grouped.take(rows)]
        for group, use in zip(grouped.frame["group"], grouped.uses, strict=True)
    ]


def clusters(vectors: np.ndarray, seed: int) -> list[np.ndarray]:
    """The rows of each cluster of unit vectors (n, length).

    Their number is the one with the best silhouette, which needs no threshold for each matcher.
    """
    from scipy.cluster import hierarchy
    from sklearn.metrics import silhouette_score

    sample = np.unique(np.random.default_rng(seed).permutation(vectors)[:_SAMPLE], axis=0)
    labels, best = np.zeros(len(sample), int), _MIN_SILHOUETTE
    if counts := range(2, min(MAX_CLUSTERS, len(sample) // _USES_A_CLUSTER) + 1):
        for cut in hierarchy.cut_tree(hierarchy.ward(sample), counts).T:
            if (quality := silhouette_score(sample, cut, metric="cosine")) > best:
                labels, best = cut, quality
    centres = unit(np.array([sample[labels == label].mean(axis=0) for label in np.unique(labels)]))
    nearest = (vectors @ centres.T).argmax(axis=1)
    members = [np.flatnonzero(nearest == label) for label in np.unique(nearest)]
    return [rows[by_typicality(vectors[rows])] for rows in sorted(members, key=len, reverse=True)]


def _labels(
    lens: Pipeline, uses: Sequence[Use], centres: Sequence[np.ndarray], notes: Notes, build: bool
) -> list[Sense | None]:
    """For each cluster, the nearest sense that is not one of the word's own."""
    if (index := lens.definer.matcher.index(build=build)) is None:
        if lens.dictionary.size:
            notes.add(
                "Uses that fit no listed sense get no label without `open`, which takes long."
            )
        return [None] * len(uses)
    labels = []
    for use, hits in zip(
        uses, index.search(unit(np.array(centres)), _CANDIDATES).concepts, strict=True
    ):
        own = {
            sense.concept
            for sense in lens.dictionary.candidates(use.target, lemma=use.lemma, pos=use.pos)
        }
        labels.append(next((lens.dictionary.members(c)[0] for c in hits if c not in own), None))
    return labels
