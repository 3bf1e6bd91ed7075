"""How well each of a model's layers can be read, and so which layers it is read at by default.

The check uses only shipped data: a sample of the core's labelled senses, and WordNet's examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.encoder import Encoder, read_vectors
from senselens.encoder.fingerprint import DEFAULT_WEIGHTS
from senselens.lexicon.examples import example_uses
from senselens.lexicon.senses import Sense
from senselens.reference_sample import template_use
from senselens.scales.core.labels import read_labels
from senselens.scales.core.table import core_digest, wordnet
from senselens.text.uses import Use

LABELLED = 1200
SCALES = 40
"""The check takes the core scales with the most grades in its sample."""
WORDS = 200
SENSES = 3

# Other layers must beat the usual ones by this much in the mean of both figures. Otherwise chance
# would have a model and its fine-tuned copy read at different layers.
_MARGIN = 0.015
# Below this agreement a model does not read English, and the check says nothing of its layers.
_LEAST_AGREEMENT = 0.2
_RIDGE = 1.0


@dataclass(frozen=True)
class LayerCheck:
    """Both figures by layer, from the embeddings up."""

    agreement: np.ndarray
    """The scales' mean correlation with the grades of words that were left out of their fit."""
    accuracy: np.ndarray
    """How often an example is nearest to the right one of its word's three definitions."""
    best: tuple[int, ...]


def default_layers(encoder: Encoder) -> tuple[int, ...]:
    """The default model's layers are fixed, since the shipped arrays are made from them."""
    if encoder.fingerprint == DEFAULT_WEIGHTS or encoder.depth <= 3:
        return encoder.layers()
    return check_layers(encoder).best


def check_layers(encoder: Encoder) -> LayerCheck:
    stored = encoder.cached("layer-check", {"labels": core_digest()}, lambda: _measure(encoder))
    return LayerCheck(**stored.arrays, best=tuple(stored.info["best"]))


def _measure(encoder: Encoder) -> store.Stored:
    (sentences, grades), (examples, senses) = _labelled_sample(), _sense_sample()
    templates = [template_use(encoder, sense.lemma, sense.definition) for sense in senses]
    layers = encoder.layers("all")
    uses = [*sentences, *examples, *templates]
    states = read_vectors(encoder, uses, layers, label="Checking the model's layers").vectors
    states = np.nan_to_num(states - np.nanmean(states, axis=0), copy=False)

    def figures(chosen: Sequence[int]) -> tuple[float, float]:
        vectors = states[:, list(chosen)].mean(axis=1)
        graded, (shown, defined) = vectors[: len(grades)], np.split(vectors[len(grades) :], 2)
        return _agreement(graded, grades), _accuracy(shown, defined)

    agreement, accuracy = np.array([figures([layer]) for layer in layers]).T
    best = usual = encoder.layers()
    if agreement.max() >= _LEAST_AGREEMENT:
        alone = agreement + accuracy
        rival = max(_candidates(encoder.depth), key=lambda chosen: alone[list(chosen)].mean())
        if np.mean(figures(rival)) > np.mean(figures(usual)) + _MARGIN:
            best = rival
    return store.Stored({"agreement": agreement, "accuracy": accuracy}, {"best": best})


def _candidates(depth: int) -> list[tuple[int, ...]]:
    """Three evenly spaced layers. The mean of several is steadier than the best one."""
    step = 1 if depth < 12 else 2
    firsts = range(1, max(depth - 2 * step, 1) + 1)
    return [tuple(range(first, depth + 1, step)[:3]) for first in firsts]


def _agreement(vectors: np.ndarray, grades: np.ndarray) -> float:
    """A ridge regression's predictions with each word left out, which have a closed form."""
    x = vectors - vectors.mean(axis=0)
    targets = np.nan_to_num(grades)
    targets -= targets.mean(axis=0)
    kernel = x @ x.T
    inverse = np.linalg.inv(
        kernel + (_RIDGE * kernel.diagonal().mean() or 1) * np.eye(len(x), dtype="f4")
    )
    left_out = targets - inverse @ targets / inverse.diagonal()[:, None]
    correlations = [
        unit(scores[known] - scores[known].mean()) @ unit(own[known] - own[known].mean())
        for scores, own, known in zip(left_out.T, grades.T, ~np.isnan(grades.T), strict=True)
    ]
    return float(np.mean(correlations))


def _accuracy(examples: np.ndarray, templates: np.ndarray) -> float:
    queries, keys = (
        unit((each - each.mean(axis=0)) / each.std(axis=0).clip(1e-6)).reshape(WORDS, SENSES, -1)
        for each in (examples, templates)
    )
    return float(np.mean((queries @ keys.mT).argmax(axis=-1) == np.arange(SENSES)))


@cache
def _labelled_sample() -> tuple[list[Use], np.ndarray]:
    """Sentences of different words, and their grades: (sentences, scales), NaN where none."""
    labels = read_labels()
    one_each = {labels.senses[row].lemma: row for row in _shuffled(len(labels.senses))}
    rows = list(one_each.values())[:LABELLED]
    grades = labels.grades[rows]
    rarer_side = np.minimum((grades > 0).sum(axis=0), (grades < 0).sum(axis=0))
    densest = np.argsort(-rarer_side, kind="stable")[:SCALES]
    return [labels.sentences[row] for row in rows], grades[:, densest]


@cache
def _sense_sample() -> tuple[list[Use], list[Sense]]:
    """Three senses each of some labelled words, with one example a sense."""
    dictionary, labelled = wordnet(), read_labels().senses
    words = dict.fromkeys(
        (labelled[row].lemma, labelled[row].pos) for row in _shuffled(len(labelled))
    )

    def shown(lemma: str, pos: str) -> list[tuple[Use, Sense]]:
        senses = (s for s in dictionary.senses(lemma, pos) if any(lemma in e for e in s.examples))
        own = (
            (use, sense)
            for sense in senses
            for use in [use for use in example_uses(dictionary, sense) if use.lemma == lemma][:1]
        )
        return list(islice(own, SENSES))

    full = (its for word in words if len(its := shown(*word)) == SENSES)
    pairs = [pair for its in islice(full, WORDS) for pair in its]
    return [use for use, _ in pairs], [sense for _, sense in pairs]


def _shuffled(count: int) -> list[int]:
    # RandomState's stream is frozen across NumPy's releases, so the sample never changes.
    return np.random.RandomState(0).permutation(count).tolist()
