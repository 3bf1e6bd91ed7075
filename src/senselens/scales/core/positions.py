"""Fit each core scale's direction by weighted ridge regression, and cross-validate it."""

import numpy as np
from scipy.linalg import solve, solve_triangular
from scipy.stats import spearmanr

from senselens.scales.core.labels import FOLDS, LabelledVectors
from senselens.scales.core.table import core_rows
from senselens.scales.scale import NEGATION

# The weight of a sense that has no grade on a scale, against 1 for one that has.
_UNGRADED_WEIGHT = 0.06
# Both penalties are per sense. The first is in units of a dimension's mean variance, and the
# second multiplies the covariance of a sense's vector across sentences.
_RIDGE = 0.5
_CONTEXT_PENALTY = 0.25
_IMPUTATION_RIDGE = 150.0
# A word marked "not red" is only a little less red than one to which colour does not apply.
_NEGATED_GRADE = 0.15


def fit_directions(data: LabelledVectors, rows: np.ndarray | None = None) -> np.ndarray:
    """Weights that predict the grades of these senses, or of all: (scales, width).

    All scales share one factorisation, for the problem in which every sense has the low weight.
    Each scale then adds the rest of the weight of its own graded senses, which is a small system.
    """
    rows = np.arange(len(data.means)) if rows is None else rows
    x, grades = data.means[rows], _targets(data.labels.grades[rows])
    gram = x.T @ x
    penalty = _RIDGE * np.trace(gram) / len(gram) * np.eye(len(gram), dtype=x.dtype)
    penalty += _CONTEXT_PENALTY * len(x) * data.context_covariance()
    root = np.linalg.cholesky(_UNGRADED_WEIGHT * gram + penalty)
    whitened = solve_triangular(root, x.T, lower=True).T
    weights = _UNGRADED_WEIGHT * _imputed(grades).T @ whitened
    for shared, its_grades in zip(weights, grades.T, strict=True):
        graded = np.flatnonzero(~np.isnan(its_grades))
        z = whitened[graded]
        shared += _ridge(z, its_grades[graded] - z @ shared, 1 / (1 - _UNGRADED_WEIGHT))
    return solve_triangular(root.T, weights.T).T.astype(np.float32)


def held_out_agreement(data: LabelledVectors) -> np.ndarray:
    """Each scale's Spearman correlation with the grades of words left out of its fit: (scales,).

    The words are read in their sentences. Ungraded senses count as zero, up to half of the sample.
    """
    labels, scores = data.labels, np.empty(data.labels.grades.shape, np.float32)
    for fold in range(FOLDS):
        out = labels.folds == fold
        scores[out] = data.in_sentence[out] @ fit_directions(data, np.flatnonzero(~out)).T
    order = np.random.RandomState(0).permutation(len(scores))
    found, is_one_sided = np.zeros(len(scores.T), np.float32), _one_sided()
    for scale, grades in enumerate(labels.grades.T):
        graded = np.flatnonzero(~np.isnan(grades))
        extra = max(0, 2 * np.count_nonzero(grades[graded]) - len(graded))
        rows = np.concatenate([graded, order[np.isnan(grades[order])][:extra]])
        truth = np.nan_to_num(grades[rows])
        if is_one_sided[scale]:
            truth = np.maximum(truth, 0)
        if len(rows) and np.ptp(truth) and np.ptp(scores[rows, scale]):
            found[scale] = spearmanr(scores[rows, scale], truth).statistic
    return found


def _one_sided() -> np.ndarray:
    return np.array([row["low"].startswith(NEGATION) for row in core_rows().values()])


def _targets(grades: np.ndarray) -> np.ndarray:
    return np.where(_one_sided() & (grades < 0), _NEGATED_GRADE * grades, grades)


def _imputed(grades: np.ndarray) -> np.ndarray:
    """Fill each missing grade from the sense's grades on the other scales.

    A cruel act is unpleasant though nobody wrote so. One inverse gives the ridge regression of
    every column on all the others.
    """
    known = np.nan_to_num(grades)
    ridge = _IMPUTATION_RIDGE * np.eye(known.shape[1], dtype=known.dtype)
    precision = np.linalg.inv(known.T @ known + ridge)
    return np.where(np.isnan(grades), known - known @ precision / precision.diagonal(), grades)


def _ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    dual = len(x) < x.shape[1]
    gram = x @ x.T if dual else x.T @ x
    gram[np.diag_indices_from(gram)] += penalty
    solution = solve(gram, y if dual else y @ x, assume_a="pos", check_finite=False)
    return solution @ x if dual else solution
