"""Least squares for many outcomes at once, with clustered errors that hold with few clusters.

The errors are Bell and McCaffrey's bias-reduced ones (CR2). All arithmetic is done in an
orthonormal basis of the design, so no matrix has a row and a column for each observation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse, special

from senselens.errors import InputError
from senselens.stats.degrees_of_freedom import WorkingModel
from senselens.stats.estimates import Estimate, upper_quantile
from senselens.stats.labels import listed
from senselens.stats.units import MIN_UNITS

_TOLERANCE = 1e-8
_SMALL_LEVERAGE = 1e-3
_TINY = 1e-150


@dataclass(frozen=True)
class Coefficients:
    """Coefficients or combinations of them. Every array is (combinations, outcomes).

    One that rests on a single cluster has its estimate, and NaN for the rest.
    """

    estimate: np.ndarray
    standard_error: np.ndarray
    degrees_of_freedom: np.ndarray

    @property
    def p(self) -> np.ndarray:
        """Two-sided, for a true value of 0."""
        error = np.maximum(self.standard_error, _TINY)
        return 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.estimate) / error)

    def interval(self, confidence: float = 0.95) -> Estimate:
        quantile = special.stdtrit(self.degrees_of_freedom, upper_quantile(confidence))
        margin = quantile * self.standard_error
        return Estimate(self.estimate, self.estimate - margin, self.estimate + margin)


class _RandomEffect(NamedTuple):
    """A random number for each cluster, which moves each of its rows by that row's loading."""

    loadings: np.ndarray
    """(n,), with a mean square of 1."""
    basis_sums: np.ndarray
    """Each cluster's rows of the basis, summed with the loadings: (clusters, columns)."""
    variance_components: np.ndarray
    """The variances of the noise and of the effect: (2, outcomes)."""


class LeastSquares:
    """The fit of `outcomes` (n, outcomes) to `design` (n, columns), which includes the intercept.

    Rows with the same label in `clusters` (n,) may be dependent. Without labels each row is its
    own cluster, which gives HC2 errors. `names` are the design's columns, for messages.
    """

    def __init__(
        self,
        design: ArrayLike,
        outcomes: ArrayLike,
        clusters: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
    ) -> None:
        x, y = np.asarray(design, dtype=np.float64), np.asarray(outcomes)
        y = y[:, None] if y.ndim == 1 else y
        labels = np.arange(len(y)) if clusters is None else np.asarray(clusters)
        _check_arrays(x, y, labels)
        order, self._sizes = _by_cluster(labels)
        if len(self._sizes) < MIN_UNITS:
            raise InputError(f"A regression needs {MIN_UNITS} units; there are {len(self._sizes)}.")
        self._places = np.empty_like(order)
        self._places[order] = np.arange(len(order))
        self._bounds = np.concatenate([[0], np.cumsum(self._sizes)])
        basis, self._triangle = linalg.qr(x[order], mode="economic", check_finite=False)
        _check_rank(self._triangle, names or [f"column {n}" for n in range(x.shape[1])])
        self._basis = np.ascontiguousarray(basis)
        self._residuals = y[order].astype(np.float64, copy=False)
        self.deviations = self._residuals.std(axis=0, ddof=1)
        """The outcomes' standard deviations: (outcomes,)."""
        self._coordinates = self._basis.T @ self._residuals
        # Rounding would otherwise give a constant outcome tiny effects with tinier errors.
        self._rounding = 1e-11 * np.sqrt(np.einsum("ij,ij->j", self._residuals, self._residuals))
        self._residuals -= self._basis @ self._coordinates

    def estimates(self, combinations: ArrayLike | None = None) -> np.ndarray:
        """Each coefficient, or each row of `combinations` times them: (combinations, outcomes)."""
        directions = self._directions(combinations)
        estimates = directions @ self._coordinates
        rounding = np.outer(np.linalg.norm(directions, axis=1), self._rounding)
        return np.where(np.abs(estimates) < rounding, 0, estimates)

    def coefficients(self, combinations: ArrayLike | None = None) -> Coefficients:
        """The `estimates` with their errors."""
        estimates = self.estimates(combinations)
        errors, degrees = np.full((2, *estimates.shape), np.nan)
        for row, influences, model, components in self._influences(combinations):
            errors[row] = np.sqrt(np.einsum("ij,ij->j", influences, influences))
            degrees[row] = model.degrees_of_freedom(_intraclass_correlation(components))
        return Coefficients(estimates, errors, degrees)

    def norm_test(self, combinations: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For outcomes that form a vector: each estimate's length, and the p-value for length 0.

        Noise alone gives an estimate some length, so its expected share is subtracted. The test
        is Dempster's: the squared length over the summed variances follows an F distribution whose
        degrees of freedom are multiplied by the outcomes' effective dimension. It works with more
        outcomes than clusters. Both arrays are (combinations,).
        """
        signal = (self.estimates(combinations) ** 2).sum(axis=1)
        noise, degrees, by_variance, by_skewness = np.full((4, len(signal)), np.nan)
        for row, influences, model, components in self._influences(combinations):
            correlation = _intraclass_correlation(components.sum(axis=1, keepdims=True))
            (bias,), (degrees[row],) = model.satterthwaite(correlation)
            noise[row] = max(np.vdot(influences, influences) / bias, _TINY)
            independent = model.decorrelate(influences, correlation[0])
            by_variance[row], by_skewness[row] = _effective_dimensions(independent)
        # A few directions hold much of a model's variance, which gives the ratio a longer tail
        # than its own variance suggests. So it is rescaled to an F with the right skewness too.
        ratio = 1 + (signal / noise - 1) * np.sqrt(by_variance / by_skewness)
        p = special.fdtrc(by_skewness, by_skewness * degrees, np.maximum(ratio, 0))
        return np.sqrt(np.maximum(signal - noise, 0)), p

    def residuals(self) -> np.ndarray:
        """(n, outcomes), in the order in which the rows were given."""
        return self._residuals[self._places]

    def weights(self, combinations: ArrayLike | None = None) -> np.ndarray:
        """What each row's outcome is multiplied by in each estimate: (n, combinations)."""
        return (self._basis @ self._directions(combinations).T)[self._places]

    def _directions(self, combinations: ArrayLike | None) -> np.ndarray:
        """The combinations in the orthonormal basis: (count, columns)."""
        rows = np.eye(len(self._triangle)) if combinations is None else np.asarray(combinations)
        return linalg.solve_triangular(self._triangle, rows.T, trans="T").T

    def _influences(
        self, combinations: ArrayLike | None
    ) -> Iterator[tuple[int, np.ndarray, WorkingModel, np.ndarray]]:
        """For each combination that has an error: its row, the clusters' influences (clusters,
        outcomes), and its working model with that model's variance components."""
        for row, direction in enumerate(self._directions(combinations)):
            weights = self._adjusted @ direction
            summing, effect = self._summing(weights), self._random_effect(direction)
            model = WorkingModel(
                direction,
                effect.basis_sums,
                projections=summing @ self._basis,
                weight_sums=summing @ effect.loadings,
                weight_squares=summing @ weights,
            )
            if model.is_estimable:
                yield row, summing @ self._residuals, model, effect.variance_components

    @cached_property
    def _adjusted(self) -> np.ndarray:
        return _cr2_adjusted(self._basis, self._sizes)

    def _summing(self, weights: np.ndarray) -> sparse.csr_array:
        """The matrix (clusters, n) that takes each cluster's weighted sum."""
        return sparse.csr_array((weights, np.arange(len(weights)), self._bounds))

    def _random_effect(self, direction: np.ndarray) -> _RandomEffect:
        """The kind of dependence that threatens this estimate most.

        That is a random intercept if its predictor varies mainly between clusters, and a random
        slope if it varies mainly within them.
        """
        between = (self._random_intercept.basis_sums @ direction) ** 2 @ (1 / self._sizes)
        if between >= direction @ direction / 2:
            return self._random_intercept
        predictor = self._basis @ direction
        return self._fit_random_effect(predictor / np.sqrt(np.mean(predictor**2)))

    @cached_property
    def _random_intercept(self) -> _RandomEffect:
        return self._fit_random_effect(np.ones(len(self._basis)))

    def _fit_random_effect(self, loadings: np.ndarray) -> _RandomEffect:
        """The residuals' total and between-cluster sums of squares are set to their means."""
        (rows, columns), summing = self._basis.shape, self._summing(loadings)
        sums, sizes = summing @ self._basis, np.maximum(summing @ loadings, _TOLERANCE)
        total = np.einsum("ij,ij->j", self._residuals, self._residuals)
        if len(sizes) == rows:
            return _RandomEffect(loadings, sums, np.array([total / (rows - columns), 0 * total]))
        squares = np.einsum("ij,ij->i", sums, sums)
        quartics = np.einsum("ij,ij->i", sums @ (sums.T @ sums), sums)
        expected = [
            [rows - columns, rows - squares.sum()],
            [(1 - squares / sizes).sum(), (sizes - 2 * squares + quartics / sizes).sum()],
        ]
        observed = np.array([total, (1 / sizes) @ (summing @ self._residuals) ** 2])
        return _RandomEffect(loadings, sums, np.linalg.lstsq(expected, observed, rcond=1e-12)[0])


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment, which holds the family-wise error over all of `p`. NaN is not a test."""
    flat = p.ravel()
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(len(flat), np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.reshape(p.shape)


def _check_arrays(design: np.ndarray, outcomes: np.ndarray, clusters: np.ndarray) -> None:
    if design.ndim != 2 or not len(design) == len(outcomes) == len(clusters):
        raise InputError("Design, outcomes and clusters differ in length; give one of each a row.")
    if not (np.isfinite(design).all() and np.isfinite(outcomes).all()):
        raise InputError("Some values are missing or infinite; leave those rows out.")
    if len(design) <= design.shape[1]:
        raise InputError(
            f"{len(design):,} rows are too few for {design.shape[1]:,} coefficients; "
            "add data, or use fewer predictors."
        )


def _check_rank(triangle: np.ndarray, names: Sequence[str]) -> None:
    """Names the first column that earlier ones determine, and those that do."""
    lengths = np.linalg.norm(triangle, axis=0)
    dependent = np.flatnonzero(np.abs(triangle.diagonal()) <= _TOLERANCE * lengths)
    if not len(dependent):
        return
    last = int(dependent[0])
    weights = linalg.solve_triangular(triangle[:last, :last], triangle[:last, last])
    involved = np.abs(weights) * lengths[:last] > 1e-6 * lengths[last]
    others = [names[column] for column in np.flatnonzero(involved).tolist() if column]
    if not others:
        raise InputError(f"The predictor {names[last]!r} is the same in every row; leave it out.")
    raise InputError(
        f"The predictor {names[last]!r} is collinear with {listed(others)}, so their effects "
        "cannot be told apart; leave one of them out."
    )


def _by_cluster(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of rows that puts clusters together, the smallest first, and their sizes."""
    _, cluster_of, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(sizes[cluster_of] * len(sizes) + cluster_of), np.sort(sizes)


def _cr2_adjusted(basis: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each cluster's rows Q, times (I − QQᵀ)^(−1/2). Clusters of one size form one batch."""
    adjusted, start, columns = np.empty_like(basis), 0, basis.shape[1]
    for size, count in zip(*np.unique(sizes, return_counts=True), strict=True):
        rows = slice(start, start := start + size * count)
        blocks = basis[rows].reshape(count, size, columns)
        # Multiplying by (I − QᵀQ)^(−1/2) from the right is the same, so take the smaller matrix.
        if size < columns:
            product = _inverse_root(blocks @ blocks.mT) @ blocks
        else:
            product = blocks @ _inverse_root(blocks.mT @ blocks)
        adjusted[rows] = product.reshape(-1, columns)
    return adjusted


def _inverse_root(leverages: np.ndarray) -> np.ndarray:
    """(I − H)^(−1/2) for each H of (count, size, size), a pseudo-inverse where singular."""
    # The binomial series is exact to nine digits for a small H, and much faster than eigh.
    roots = np.eye(leverages.shape[1]) + leverages / 2 + 3 / 8 * leverages @ leverages
    large = np.einsum("gii->g", leverages) > _SMALL_LEVERAGE
    values, vectors = np.linalg.eigh(leverages[large])
    factors = np.where(values < 1 - _TOLERANCE, 1 - values, np.inf) ** -0.5
    roots[large] = vectors * factors[:, None] @ vectors.mT
    return roots


def _intraclass_correlation(variance_components: np.ndarray) -> np.ndarray:
    within, between = variance_components.clip(min=0)
    return np.minimum(between / np.maximum(within + between, _TINY), 0.98)


def _effective_dimensions(independent: np.ndarray) -> tuple[float, float]:
    """The chi-squared degrees of freedom that match a squared length's variance, and its skewness.

    For independent rows with covariance Σ, those are tr(Σ)² / tr(Σ²) and tr(Σ²)³ / tr(Σ³)². The
    traces are estimated without bias from products of distinct rows.
    """
    count, width = independent.shape
    if count < 3:
        return 1.0, 1.0
    gram = independent @ independent.T
    gram /= max(gram.diagonal().mean(), _TINY)
    np.fill_diagonal(gram, 0)
    squares = max(np.vdot(gram, gram) / (count * (count - 1)), 1 / width)
    cubes = max(np.vdot(gram @ gram, gram) / (count * (count - 1) * (count - 2)), squares**2)
    return max(1 / squares, 1.0), max(squares**3 / cubes**2, 1.0)
