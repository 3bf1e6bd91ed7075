"""The model-labelled senses that the core is fitted to, and their vectors in one model."""

import csv
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from senselens.lexicon.schema import headword
from senselens.lexicon.senses import Sense
from senselens.scales.core.table import FOLDER, core_rows, wordnet
from senselens.scales.scale import Pole, Scale, Term
from senselens.text.targets import marked_uses
from senselens.text.uses import Use

if TYPE_CHECKING:  # this imports torch, which an export of the labels does not need
    from senselens.scales.embedder import Embedder

TABLES = ("nouns", "verbs", "adjectives", "adverbs")
FOLDS = 5

# Each word is also read in one neutral frame, so that the fit learns to ignore the sentence.
_FRAMES = {
    "n": (
        "It is about the {}.",
        "She mentioned a {} in her letter.",
        "We were thinking of the {} again.",
        "I read something on {} yesterday.",
        "This is the {}.",
        "He asked me about their {} last week.",
    ),
    "v": (
        "They want to {}.",
        "It is time to {}.",
        "Sometimes people {} like that.",
        "They will {} it.",
        "She did not {} yesterday.",
        "We saw them {} there.",
    ),
    "a": (
        "It is {}.",
        "They are {}.",
        "It is a {} one.",
        "She said that it was {} again.",
        "We saw something {} there.",
        "He seemed {} to me.",
    ),
    "r": (
        "They did it {}.",
        "It was {} done.",
        "They speak {}.",
        "She went on {} after that.",
        "It happened {} again.",
        "He {} said so.",
    ),
}


@dataclass(frozen=True)
class Labels:
    """Both arrays are (senses, scales), from -3 at the low pole to 3 at the high pole."""

    senses: list[Sense]
    sentences: list[Use]
    grades: np.ndarray
    """Where a sense lies on a scale. NaN where it has no grade."""
    salience: np.ndarray
    """How readily people would say that pole of it: 2 is apt, and 1 true but not worth saying."""

    def take(self, rows: np.ndarray) -> "Labels":
        senses = [self.senses[row] for row in rows]
        sentences = [self.sentences[row] for row in rows]
        return Labels(senses, sentences, self.grades[rows], self.salience[rows])

    @cached_property
    def folds(self) -> np.ndarray:
        """Each sense's cross-validation fold. All senses of a word share one."""
        return np.array([zlib.crc32(sense.lemma.lower().encode()) % FOLDS for sense in self.senses])


@dataclass(frozen=True)
class LabelledVectors:
    """Two readings of each labelled sense, as offsets from `centre`: (senses, width) each."""

    labels: Labels
    centre: np.ndarray
    in_sentence: np.ndarray
    in_frame: np.ndarray

    @cached_property
    def means(self) -> np.ndarray:
        return (self.in_sentence + self.in_frame) / 2

    def pole_means(self) -> np.ndarray:
        """Offsets of each scale's senses below and above zero, by grade: (2 × scales, width)."""
        grades = np.nan_to_num(self.labels.grades)
        weights = np.maximum(np.stack([-grades, grades], axis=-1), 0).reshape(len(grades), -1) ** 2
        return (weights / np.maximum(weights.sum(axis=0), 1e-9)).T @ self.means

    def context_covariance(self) -> np.ndarray:
        """How a vector varies with its sentence while the sense stays the same: (width, width)."""
        deviations = (self.in_sentence - self.in_frame) / 2
        return deviations.T @ deviations / len(deviations)


@cache
def read_labels() -> Labels:
    """Every row of the tables of nouns, verbs, adjectives and adverbs."""
    rows, poles = _rows(), _pole_names()
    grades = np.full((len(rows), len(core_rows())), np.nan, np.float32)
    salience = np.zeros_like(grades)
    for place, row in enumerate(rows):
        for column, values in (("poles", salience), ("poles", grades), ("positions", grades)):
            for label in row[column].split():
                pole, _, grade = label.rpartition("=")
                scale, sign = poles[pole]
                values[place, scale] = sign * float(grade)
    senses = [wordnet().sense(row["sense"]) for row in rows]
    return Labels(senses, [_bracketed(row["sentence"]) for row in rows], grades, salience)


def scales_typical_of(words: Collection[str]) -> set[str]:
    """The core scales with a pole that is among the first things said of one of these lemmas."""
    starts, names, poles = tuple(f"{headword(w)}." for w in words), list(core_rows()), _pole_names()
    labels = (x for row in _rows() if row["sense"].startswith(starts) for x in row["poles"].split())
    return {names[poles[label[:-2]][0]] for label in labels if label.endswith("=3")}


def embed_labels(embedder: "Embedder", labels: Labels) -> LabelledVectors:
    """The labelled senses that the model can read. If one reading fails, the other stands in."""
    uses = labels.sentences + _neutral_uses(embedder, labels.senses)
    vectors = embedder(uses, "Building the core scales")
    vectors[[not embedder.sees_context(use) for use in uses]] = np.nan
    first, second = np.split(vectors, 2)
    first, second = (np.where(np.isnan(a), b, a) for a, b in ((first, second), (second, first)))
    rows = np.flatnonzero(~np.isnan(first[:, 0]))
    first, second = first[rows], second[rows]
    centre = (first.mean(axis=0) + second.mean(axis=0)) / 2
    return LabelledVectors(labels.take(rows), centre, first - centre, second - centre)


def as_rated_list(scale: Scale) -> Scale:
    """A core scale as the senses that are graded on it, each with its sentence.

    Any other scale comes back as it is.
    """
    if not scale.core:
        return scale
    labels, (name, sign) = read_labels(), scale.core
    grades = labels.grades[:, list(core_rows()).index(name)]
    poles = []
    for pole, toward in ((scale.low, -sign), (scale.high, sign)):
        rows = np.flatnonzero(grades > 0 if toward > 0 else grades <= 0)
        terms = (
            Term(sense.lemma, sense, (labels.sentences[row],), sense.definition, rating)
            for row in rows[np.argsort(-np.abs(grades[rows]), kind="stable")]
            for sense, rating in [(labels.senses[row], sign * float(grades[row]) + 0.0)]
        )
        poles.append(Pole(pole.label, tuple(terms)))
    return Scale(scale.name, *poles)


def _rows() -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for table in TABLES:
        with (FOLDER / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    return rows


def _pole_names() -> dict[str, tuple[int, int]]:
    """A label's scale and sign. `not-tall` names a low pole whose own word is ambiguous."""
    names: dict[str, tuple[int, int]] = {}
    for scale, row in enumerate(core_rows().values()):
        names |= {row["low"]: (scale, -1), f"not-{row['high']}": (scale, -1)}
        names[row["high"]] = (scale, 1)
    return names


def _bracketed(sentence: str) -> Use:
    return marked_uses(sentence)[0]


def _neutral_uses(embedder: "Embedder", senses: list[Sense]) -> list[Use]:
    """A frame suggests a word's commonest sense, so its others are read beside their glosses."""
    commonest = {(s.lemma, s.pos): s for s in sorted(senses, key=lambda sense: -sense.number)}
    return [
        _bracketed(frames[zlib.crc32(sense.key.encode()) % len(frames)].format(f"[{sense.lemma}]"))
        if commonest[sense.lemma, sense.pos] is sense
        else embedder.template(sense.lemma, sense.definition)
        for sense in senses
        for frames in [_FRAMES[sense.pos]]
    ]
