"""When a core scale applies: the probability of each pole, from a vector and from a sense.

Both estimates are kernel ridge regressions on the labelled senses. They only choose which scales
are shown, and never enter a score.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from senselens.arrays import dequantise, quantise, unit
from senselens.lexicon.senses import Sense
from senselens.scales.core.labels import LabelledVectors, Labels
from senselens.scales.core.table import wordnet
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN

Arrays = dict[str, np.ndarray]

# The regression's target for a salience of 0, 1, 2 and 3.
_TARGETS = (0.0, 0.3, 0.9, 1.0)
_KNOTS = np.linspace(0, 1, 21)

_DIMENSIONS = 384
_SHRINKAGE = 2.0
_KERNEL_SHARPNESS = 2.0
_VECTOR_RIDGE = 0.25

_SENSE_RIDGE = 0.5
_NEIGHBOURS = ("similar", "derivation", "pertainym", "also", "verb_group", "attribute")
_ANCESTORS = 6
_ANCESTOR_DECAY = 0.85
_WORD_WEIGHT = 0.6
_STEM_LETTERS = 6


@dataclass(frozen=True)
class PoleEstimates:
    """Both arrays are (..., scales, 2), low pole then high."""

    probability: np.ndarray
    """That a labeller would give the pole to the word."""
    salience: np.ndarray
    """How readily it would be said, from 0 to about 1."""

    def __getitem__(self, index: int) -> "PoleEstimates":
        return PoleEstimates(self.probability[index], self.salience[index])


class _KernelRidge:
    """From a row of similarities to the labelled senses, to estimates for every pole."""

    def __init__(self, arrays: Arrays) -> None:
        self._coefficients = dequantise(arrays, "coefficients")
        self._intercepts = arrays["intercepts"]
        self._base_rates, self._curve = arrays["base_rates"], arrays["calibration"]

    def predict(self, similarities: np.ndarray) -> PoleEstimates:
        salience = np.tile(self._intercepts, (len(similarities), 1))
        salience[:, self._base_rates > 0] += similarities @ self._coefficients.T
        salience = salience.reshape(len(salience), len(self._base_rates) // 2, 2)
        return PoleEstimates(np.interp(salience, _KNOTS, self._curve).astype(np.float32), salience)

    @staticmethod
    def fit(labels: Labels, kernel: np.ndarray, ridge: float, held_out: np.ndarray) -> Arrays:
        """`held_out` has the similarities of the first fold's senses, which calibrate the fit."""
        from scipy.linalg import solve  # only a build needs SciPy

        strengths = _by_pole(labels)
        targets = np.interp(strengths, range(len(_TARGETS)), _TARGETS).astype(np.float32)
        base_rates = targets.mean(axis=0)
        used = base_rates > 0
        centred = (targets - base_rates)[:, used]
        typical = kernel.mean(axis=0)
        kernel[np.diag_indices_from(kernel)] += ridge
        rest = labels.folds != 0
        trial = solve(kernel[np.ix_(rest, rest)], centred[rest], assume_a="pos", overwrite_a=True)
        predicted = held_out[:, rest] @ trial + base_rates[used]
        coefficients = solve(kernel, centred, assume_a="pos", overwrite_a=True)
        rounded = quantise(coefficients.T, "coefficients", compress=True)
        # Thousands of rounding errors add up to a bias for each pole, which the intercept cancels.
        intercepts = base_rates.copy()
        intercepts[used] += (coefficients.T - dequantise(rounded, "coefficients")) @ typical
        return rounded | {
            "intercepts": intercepts,
            "base_rates": base_rates,
            "calibration": _calibration(predicted, strengths[~rest][:, used] > 0),
        }


class VectorAptness:
    """What the model's vector says: the poles of the labelled senses that it lies near."""

    def __init__(self, arrays: Arrays) -> None:
        self._centre, self._projection = arrays["centre"], arrays["projection"].astype(np.float32)
        self._senses = dequantise(arrays, "senses")
        self._regression = _KernelRidge(arrays)

    def __call__(self, vectors: np.ndarray) -> PoleEstimates:
        """For (uses, width)."""
        points = unit((vectors - self._centre) @ self._projection)
        return self._regression.predict(_similarity(points, self._senses))

    @staticmethod
    def fit(data: LabelledVectors) -> Arrays:
        projection = _sense_projection(data)
        in_sentence = unit(data.in_sentence @ projection)
        senses = unit(in_sentence + unit(data.in_frame @ projection))
        held_out = _similarity(in_sentence[data.labels.folds == 0], senses)
        fitted = _KernelRidge.fit(data.labels, _similarity(senses, senses), _VECTOR_RIDGE, held_out)
        return (
            fitted
            | quantise(senses, "senses", compress=True)
            | {"centre": data.centre, "projection": projection}
        )


class SenseAptness:
    """What WordNet says: the poles of labelled senses with a like gloss or the same relatives."""

    def __init__(self, arrays: Arrays) -> None:
        self._features = np.repeat(arrays["features"], arrays["counts"])
        self._owners = arrays["owners"]
        self._weights = arrays["weights"].astype(np.float32)
        self._count = int(self._owners.max()) + 1
        self._regression = _KernelRidge(arrays)
        self._similarities = lru_cache(1024)(self._compare)

    def __call__(self, senses: Sequence[Sense]) -> PoleEstimates:
        """For senses of the built-in WordNet."""
        rows = np.array([self._similarities(sense) for sense in senses], np.float32)
        return self._regression.predict(rows.reshape(len(senses), self._count))

    @staticmethod
    def fit(labels: Labels) -> Arrays:
        from scipy.sparse import csr_array

        described = [_features(sense) for sense in labels.senses]
        owners = np.repeat(np.arange(len(described)), [len(each) for each in described])
        features = np.array([feature for each in described for feature in each], np.uint32)
        weights = np.array([weight for each in described for weight in each.values()])
        distinct, columns, counts = np.unique(features, return_inverse=True, return_counts=True)
        weights *= _rarity(counts[columns], len(described))
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        matrix = csr_array((weights.astype(np.float32), (owners, columns)))
        kernel = (matrix @ matrix.T).toarray()
        order = np.argsort(features, kind="stable")
        return _KernelRidge.fit(labels, kernel, _SENSE_RIDGE, kernel[labels.folds == 0]) | {
            "features": distinct,
            "counts": counts.astype(np.uint16),
            "owners": owners[order].astype(np.uint16),
            "weights": weights[order].astype(np.float16),
        }

    def _compare(self, sense: Sense) -> np.ndarray:
        """The cosine of the sense's features to those of each labelled sense."""
        own = _features(sense)
        wanted = np.array(list(own), np.uint32)
        first, last = (np.searchsorted(self._features, wanted, side) for side in ("left", "right"))
        weights = unit(np.array(list(own.values())) * _rarity(last - first, self._count))
        places = np.concatenate([np.arange(*span) for span in zip(first, last, strict=True)])
        products = self._weights[places] * np.repeat(weights, last - first)
        return np.bincount(self._owners[places], products, self._count).astype(np.float32)


def _by_pole(labels: Labels) -> np.ndarray:
    """Salience as (senses, 2 × scales), each scale's low pole before its high pole."""
    sides = np.stack([-labels.salience, labels.salience], axis=-1)
    return np.maximum(sides, 0).reshape(len(sides), -1)


def _calibration(predicted: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """At each knot, the share of held-out poles with such a prediction that had the label."""
    bins = np.rint(np.clip(predicted, 0, 1) * (len(_KNOTS) - 1)).astype(int).ravel()
    hits, counts = (np.bincount(bins, each, len(_KNOTS)) for each in (labelled.ravel(), None))
    return np.maximum.accumulate(hits / (counts + 1)).astype(np.float32)


def _sense_projection(data: LabelledVectors) -> np.ndarray:
    """Damp what varies with the sentence, then keep the main components: (width, dimensions)."""
    context = data.context_covariance().astype(np.float64)
    context += (_SHRINKAGE * np.trace(context) / len(context) + 1e-12) * np.eye(len(context))
    whitening = np.linalg.inv(np.linalg.cholesky(context)).T.astype(np.float32)
    whitened = unit(data.means @ whitening)
    projection = whitening @ np.linalg.eigh(whitened.T @ whitened)[1][:, -_DIMENSIONS:]
    return (projection / np.abs(projection).max()).astype(np.float16)


def _similarity(points: np.ndarray, senses: np.ndarray) -> np.ndarray:
    """A Gaussian kernel between unit vectors."""
    values = points @ senses.T
    values -= 1
    values *= _KERNEL_SHARPNESS
    return np.exp(values, out=values)


def _rarity(counts: np.ndarray, senses: int) -> np.ndarray:
    return np.sqrt(np.log(senses / np.maximum(counts, 1)))


def _features(sense: Sense) -> dict[int, float]:
    """Hashed and weighted: its ancestors, its neighbours, its category and its gloss's words."""
    dictionary = wordnet()
    found: dict[object, float] = {f"#{dictionary.category(sense.concept)}": 1.0}
    level = {sense.concept: sense}
    for depth in range(_ANCESTORS):
        found = dict.fromkeys(level, _ANCESTOR_DECAY**depth) | found
        level = {h.concept: h for s in level.values() for h in dictionary.related(s, "hypernym")}
    near = {other.concept for other in dictionary.related(sense, *_NEIGHBOURS)}
    found = dict.fromkeys(near, max(1, len(near) / 3) ** -0.5) | found
    words = [w for w in TOKEN.findall(sense.definition.lower()) if w not in FUNCTION_WORDS]
    lemmas = [min(dictionary.forms(w), key=lambda form: (len(form), form)) for w in words]
    lemmas += [member.lemma.lower() for member in dictionary.members(sense.concept)]
    found |= {lemma[:_STEM_LETTERS]: _WORD_WEIGHT for lemma in lemmas if lemma[0].isalpha()}
    return {zlib.crc32(str(feature).encode()): weight for feature, weight in found.items()}
