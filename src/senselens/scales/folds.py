"""Cross-validation folds in which a word's forms and synonyms stay together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from senselens import stats
from senselens.lexicon.dictionary import Dictionary
from senselens.scales.directions import TermArrays
from senselens.scales.reference import ReferenceStatistics
from senselens.scales.scale import Scale, Term
from senselens.text.targets import fold

FOLDS = 10


def word_groups(terms: Sequence[Term], dictionary: Dictionary) -> np.ndarray:
    """A number from 0 for each term. Forms of a word share one, as do synonyms."""
    nodes: dict[object, int] = {}
    links = [
        (row, nodes.setdefault(key, len(terms) + len(nodes)))
        for row, term in enumerate(terms)
        # Synonyms share their examples, so one would give the other away.
        for key in [
            *dictionary.forms(fold(term.word)),
            *([term.sense.concept] if term.sense else []),
        ]
    ]
    size = len(terms) + len(nodes)
    graph = coo_array((np.ones(len(links)), np.array(links).T), (size, size))
    return connected_components(graph, directed=False)[1][: len(terms)]


def deal(groups: np.ndarray, high: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Each term's fold. Groups stay whole, and the folds are stratified by pole."""
    side = np.bincount(groups, high) / np.bincount(groups) > 0.5
    order = np.lexsort((rng.random(len(side)), side))
    return (np.argsort(order) % parts)[groups]


def list_agreement(
    scale: Scale, terms: TermArrays, dictionary: Dictionary, reference: ReferenceStatistics
) -> float:
    """Spearman's correlation of a list's ratings with the scores of its words when left out."""
    groups = word_groups(scale.terms, dictionary)
    folds = deal(groups, terms.high, FOLDS, np.random.default_rng(0))
    found = stats.correlation(held_out_scores(terms, folds, reference), terms.targets()).value
    return float(np.nan_to_num(found))


def held_out_scores(
    terms: TermArrays, folds: np.ndarray, reference: ReferenceStatistics
) -> np.ndarray:
    """Each term's score from the middle of the poles, on the scale built without its fold."""
    scores = np.empty(len(folds), np.float32)
    for part in np.unique(folds):
        rest = terms.take(folds != part)
        weights = reference.standardise(rest.direction())
        scores[folds == part] = (terms.offsets[folds == part] - rest.poles.mean(axis=0)) @ weights
    return scores
