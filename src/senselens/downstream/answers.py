"""Extractive question answering: from each token's start and end logits to a span."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from senselens.downstream.states import HeadInputs
from senselens.errors import InputError
from senselens.text.targets import quote

MAX_ANSWER_TOKENS = 30
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class Answering:
    """A label is an answer as the passage words it, or a list of such. No answer is `""`."""

    no_answer: bool
    """Whether the model may abstain, by pointing at its first token."""
    metric = "F1"

    def predict(self, logits: np.ndarray, states: HeadInputs) -> np.ndarray:
        parts = zip(states.texts, states.split(logits), states.split(states.offsets), strict=True)
        return np.array([self._answer(text[1], *rest) for text, *rest in parts], dtype=object)

    def changed(self, before: np.ndarray, after: np.ndarray) -> int:
        return int(np.sum(before != after))

    def targets(self, labels: Sequence[Any], states: HeadInputs) -> np.ndarray:
        """Each answer's first and last row among those of its question: (questions, 2)."""
        parts = zip(states.texts, labels, states.split(states.offsets), strict=True)
        return np.array([_rows(text[1], _golds(label)[0], rows) for text, label, rows in parts])

    def loss(self, logits: torch.Tensor, sizes: list[int], targets: torch.Tensor) -> torch.Tensor:
        padded = pad_sequence(list(logits.split(sizes)), batch_first=True, padding_value=-1e9)
        return functional.cross_entropy(padded, targets)

    def quality(self, predictions: np.ndarray, labels: Sequence[Any], states: HeadInputs) -> float:
        pairs = zip(predictions, labels, strict=True)
        return float(np.mean([max(_f1(found, g) for g in _golds(label)) for found, label in pairs]))

    def best_rows(self, logits: np.ndarray, offsets: np.ndarray) -> tuple[int, int]:
        """The first and last row of one question's answer. No answer is a window's first token."""
        firsts = offsets[:, 0] < 0
        window = np.where(firsts, np.nan, firsts.cumsum())
        within = _ahead(window) == window[:, None]
        scores = np.where(within, logits[:, :1] + _ahead(logits[:, 1]), -np.inf)
        abstaining = np.where(firsts, logits.sum(axis=1), np.inf)
        if not within.any() or (self.no_answer and abstaining.min() > scores.max()):
            return int(abstaining.argmin()), int(abstaining.argmin())
        start, length = divmod(int(scores.argmax()), MAX_ANSWER_TOKENS)
        return start, start + length

    def _answer(self, passage: str, logits: np.ndarray, offsets: np.ndarray) -> str:
        start, end = self.best_rows(logits, offsets)
        return passage[offsets[start, 0] : offsets[end, 1]].strip()


def answer_words(answer: str) -> list[str]:
    """SQuAD compares answers without case, punctuation and articles."""
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _f1(found: str, gold: str) -> float:
    ours, theirs = Counter(answer_words(found)), Counter(answer_words(gold))
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def _golds(label: Any) -> list[str]:
    golds = list(label) if isinstance(label, list | tuple | np.ndarray) else [label]
    if not all(isinstance(gold, str) for gold in golds):
        raise InputError(f"{label!r} is no answer; give its words, or '' where there is none.")
    return golds or [""]


def _ahead(values: np.ndarray) -> np.ndarray:
    """Each row's value and those that follow it: (rows,) -> (rows, MAX_ANSWER_TOKENS)."""
    padded = np.pad(values, (0, MAX_ANSWER_TOKENS - 1), constant_values=np.nan)
    return sliding_window_view(padded, MAX_ANSWER_TOKENS)


def _rows(passage: str, answer: str, offsets: np.ndarray) -> tuple[int, int]:
    """Where the answer first stands, as whole words if it ever does."""
    if not (answer := answer.strip()):
        return 0, 0
    pattern = re.escape(answer)
    match = re.search(rf"(?<!\w){pattern}(?!\w)", passage) or re.search(pattern, passage)
    if match is None:
        raise InputError(f"The answer {quote(answer)} is not in its passage; copy it from there.")
    start = int(np.argmax(offsets[:, 1] > match.start()))
    return start, start + int(np.argmax(offsets[start:, 1] >= match.end()))
