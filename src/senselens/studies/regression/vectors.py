"""The regression of whole vectors: an overall test, and the words nearest each group.

Both follow embedding regression, as in R's conText (Rodriguez, Spirling and Stewart 2023).
"""

from collections import Counter

import numpy as np
import polars as pl

from senselens import stats
from senselens.pipeline import Pipeline
from senselens.studies.regression.model import Model
from senselens.studies.scored_uses import ScoredUses
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN, fold

MAX_GROUPS = 20
CANDIDATES = 500
NEAREST = 10
_CONTEXT_CHARACTERS = 400
_CONTEXTS = 20_000


def overall_table(model: Model, fit: stats.LeastSquares) -> pl.DataFrame:
    """Whether the vectors move with each predictor at all, in any direction."""
    lengths, p = fit.norm_test(model.coefficients)
    spreads = [model.spread(model.design.columns[place]) for place in model.reported]
    columns = {
        "predictor": [model.design.names[place] for place in model.reported],
        "distance": lengths,
        "effect_size": lengths * np.array(spreads) / np.linalg.norm(fit.deviations),
        "p": p,
        "p_adjusted": stats.holm(p),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def nearest_table(
    lens: Pipeline, model: Model, fit: stats.LeastSquares, scored: ScoredUses
) -> pl.DataFrame | None:
    """For each group, the texts' words that lie nearest its fitted vector.

    Groups that share a target share most of their `nearest` words. The `distinctive` words lie
    along a group's difference from the others, and tell more.
    """
    from senselens.scales.words import word_vectors  # This imports torch.

    words, groups = _candidates(scored), _groups(model)
    if not words or not groups:
        return None
    vectors = word_vectors(lens.builder(), words)
    readable = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    vectors, origin = vectors[readable], lens.builder().terms.reference.mean
    rows = []
    for predictor, (labels, combinations) in groups.items():
        fitted = fit.estimates(combinations)
        similarities = {
            "nearest": _cosines(fitted - origin, vectors - origin),
            "distinctive": _cosines(fitted - fitted.mean(axis=0), vectors - vectors.mean(axis=0)),
        }
        rows += [
            (predictor, label, kind, words[readable[at]], float(cosines[place, at]))
            for place, label in enumerate(labels)
            for kind, cosines in similarities.items()
            for at in np.argsort(-cosines[place], kind="stable")[:NEAREST]
        ]
    return pl.DataFrame(rows, ["predictor", "group", "kind", "word", "similarity"], orient="row")


def _groups(model: Model) -> dict[str, tuple[list[str], np.ndarray]]:
    """By predictor, its groups and their rows of the design. A number has its two ends."""
    found = {}
    for each in model.named:
        ends = {f"{end:.6g}": end for end in (each.values.min(), each.values.max())}
        values = {level: place for place, level in enumerate(each.levels or [])} or ends
        if len(values) <= MAX_GROUPS:
            rows = [model.mean_row({each.variable: value}) for value in values.values()]
            found[each.name] = list(values), np.array(rows)
    return found


def _candidates(scored: ScoredUses) -> list[str]:
    """The content words that stand near the most targets, apart from the targets themselves."""
    uses = scored.grouped.uses[:: 1 + len(scored.grouped.uses) // _CONTEXTS]
    contexts = {use.shortened(_CONTEXT_CHARACTERS).text for use in uses}
    counts = Counter(word for text in contexts for word in set(TOKEN.findall(fold(text))))
    targets = {fold(use.target) for use in uses}
    words = (word for word in counts if word.isalpha() and len(word) > 2 and word not in targets)
    ranked = sorted(set(words) - FUNCTION_WORDS, key=lambda word: (-counts[word], word))
    return ranked[:CANDIDATES]


def _cosines(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    lengths = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(others, axis=1))
    return rows @ others.T / np.maximum(lengths, 1e-12)
