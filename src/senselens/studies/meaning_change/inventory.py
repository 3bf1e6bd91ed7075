"""Group a word's uses into senses that are coarse enough for people to agree on.

Uses first form clusters: one for each listed sense that wins, and a few for those that fit none.
Clusters whose uses are alike then merge into senses, unless the user's own table says otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from senselens.arrays import unit
from senselens.errors import InputError
from senselens.lexicon.senses import marked_definition
from senselens.pipeline import Pipeline
from senselens.stats.labels import listed
from senselens.studies.grouped import Notes
from senselens.studies.meaning_change.defined import UNLISTED, DefinedUses
from senselens.tables import TableLike, read_table
from senselens.text.uses import Use

NO_SENSE = "unlisted"
MAX_CLUSTERS = 6

# Both were chosen on SemCor's words, against their tagged senses and those senses' broad classes.
_MERGE_COSINE = 0.8
_SAME_CLASS_BONUS = 0.15

_USES_A_CLUSTER = 3
_MIN_SILHOUETTE = 0.35  # best tells samples of one SemCor sense from samples of two
_SAMPLE = 1000
_CANDIDATES = 20

Edits = Mapping[tuple[str, str], str]
"""The user's name for the sense of a word's cluster, by lemma and cluster."""


@dataclass(frozen=True)
class Cluster:
    """Uses with one likeliest definition, or similar uses that fit none."""

    name: str
    key: str | None
    definition: str
    category: str
    rows: np.ndarray
    sense: str = ""
    """The name of the sense that it belongs to."""


def induce(defined: DefinedUses, seed: int) -> list[Cluster]:
    """One word's clusters, the largest first. A sense is named after its largest cluster."""
    found = [
        Cluster(
            d.sense,
            d.sense_key,
            marked_definition(d.definition, d.source),
            defined.categories[s],
            np.flatnonzero(defined.senses == s),
        )
        for s in np.unique(defined.senses[defined.senses != UNLISTED])
        for d in [defined.definitions[s]]
    ]
    if len(others := np.flatnonzero(defined.senses == UNLISTED)):
        for number, rows in enumerate(vector_clusters(defined.queries[others], seed), 1):
            name = NO_SENSE if number == 1 else f"{NO_SENSE} {number}"
            found.append(Cluster(name, None, "fits no listed sense", name, others[rows]))
    found.sort(key=lambda cluster: (-len(cluster.rows), cluster.name))
    leaders = _merged(found, defined.queries)
    return [replace(each, sense=found[at].name) for each, at in zip(found, leaders, strict=True)]


def read_edits(table: TableLike) -> Edits:
    """From the table `inventory` of an earlier run, in which the user has changed `sense`."""
    rows = read_table(table, expect=("lemma", "cluster", "sense"))
    lemmas, clusters, senses = (
        rows.cells(rows.require(name)) for name in ("lemma", "cluster", "sense")
    )
    edits: dict[tuple[str, str], str] = {}
    spellings: dict[tuple[str, str], str] = {}
    for number, lemma, cluster, sense in zip(rows.numbers, lemmas, clusters, senses, strict=True):
        sense = spellings.setdefault((lemma, sense.casefold()), sense)
        if not (lemma and cluster and sense) or edits.setdefault((lemma, cluster), sense) != sense:
            raise InputError(
                f"Row {number} of {rows.name} lacks a cell or repeats a cluster; "
                "give each lemma's cluster one sense."
            )
    return edits


def edited(clusters: Sequence[Cluster], lemma: str, edits: Edits) -> list[Cluster]:
    return [replace(each, sense=edits.get((lemma, each.name), each.sense)) for each in clusters]


def note_unused(edits: Edits, clusters: Mapping[str, Sequence[Cluster]], notes: Notes) -> None:
    present = {(lemma, each.name) for lemma, own in clusters.items() for each in own}
    if unused := [f"{lemma} {name}" for lemma, name in edits if (lemma, name) not in present]:
        notes.add(f"These texts have no clusters {listed(unused)}, so their rows were not used.")


def vector_clusters(vectors: np.ndarray, seed: int) -> list[np.ndarray]:
    """The rows of each cluster of unit vectors (n, length), the largest first.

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


def by_typicality(vectors: np.ndarray) -> np.ndarray:
    """The order of unit vectors (n, length) from the nearest to their mean."""
    return np.argsort(-vectors @ vectors.sum(axis=0), kind="stable")


def nearest_other_sense(
    lens: Pipeline, use: Use, vectors: np.ndarray, *, build: bool
) -> tuple[str | None, str | None]:
    """The name and definition of the sense nearest to some uses that is not their word's own."""
    if (index := lens.definer.matcher.index(build=build)) is None:
        return None, None
    own = {s.concept for s in lens.dictionary.candidates(use.target, lemma=use.lemma, pos=use.pos)}
    (hits,) = index.search(unit(vectors.mean(axis=0, keepdims=True)), _CANDIDATES).concepts
    senses = (lens.dictionary.members(concept)[0] for concept in hits if concept not in own)
    found = ((sense.name, marked_definition(sense.definition, sense.source)) for sense in senses)
    return next(found, (None, None))


def _merged(clusters: Sequence[Cluster], queries: np.ndarray) -> np.ndarray:
    """For each cluster, the first of those that it merges with, by the cosine of their means."""
    sums = np.array([queries[cluster.rows].sum(axis=0) for cluster in clusters])
    categories = np.array([cluster.category for cluster in clusters])
    sizes = np.array([len(cluster.rows) for cluster in clusters])
    by_class = (categories[:, None] == np.unique(categories)) * sizes[:, None]
    leaders = np.arange(len(clusters))
    while len(left := np.unique(leaders)) > 1:
        members = (leaders == left[:, None]).astype(np.float32)
        centres, shares = unit(members @ sums), members @ by_class / (members @ sizes)[:, None]
        likeness = np.triu(centres @ centres.T + _SAME_CLASS_BONUS * shares @ shares.T, 1)
        first, second = np.unravel_index(likeness.argmax(), likeness.shape)
        if likeness[first, second] < _MERGE_COSINE:
            break
        leaders[leaders == left[second]] = left[first]
    return leaders
