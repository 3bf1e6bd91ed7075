"""The degrees of freedom of a t statistic with a clustered standard error.

As in Imbens and Kolesár (2016), the working model has a random effect for each cluster, and
independent noise. Satterthwaite's approximation is too cautious when a few clusters carry most of
the weight. So where it gives few degrees of freedom, the statistic's exact distribution under the
working model is computed, and Student's distribution is matched to its 5% critical value.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

_LEVEL = 0.05
_EXACT_BELOW = 50
_EXACT_CLUSTERS = 80
_MANY_DEGREES = 5000
_LOG_STEP = 0.1
_FREQUENCIES = np.exp(np.arange(-16, 16, _LOG_STEP))


@dataclass(frozen=True)
class WorkingModel:
    """The joint distribution of an estimate and of its clusters' influences.

    With Q an orthonormal basis of the design, the estimate is `direction` · Qᵀy. A cluster's
    influence is w · e, for its residuals e and some weights w. The estimated variance is the sum
    of the squared influences. Below, a leading axis of 2 is for noise and for the random effect.
    """

    direction: np.ndarray
    """(columns,)"""
    basis_sums: np.ndarray
    """Qᵀz for each cluster, where z is the random effect's loadings: (clusters, columns)."""
    projections: np.ndarray
    """Qᵀw for each cluster: (clusters, columns)."""
    weight_sums: np.ndarray
    """w · z for each cluster: (clusters,)."""
    weight_squares: np.ndarray
    """w · w for each cluster: (clusters,)."""

    @property
    def is_estimable(self) -> bool:
        """False if one cluster alone fixes part of the estimate, so that no residual shows it.

        Otherwise CR2 is exactly unbiased under independent noise.
        """
        expected = self.weight_squares.sum() - np.vdot(self.projections, self.projections)
        return bool(expected > self._variances[0] * (1 - 1e-6))

    def satterthwaite(self, correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance estimate's relative bias and degrees of freedom, for each correlation."""
        traces, products = self._traces
        shares = np.array([1 - correlation, correlation])
        expected = traces @ shares
        degrees = expected**2 / np.einsum("ik,ij,jk->k", shares, products, shares)
        return expected / (self._variances @ shares), degrees

    def degrees_of_freedom(self, correlation: np.ndarray) -> np.ndarray:
        """For each intraclass correlation."""
        _, degrees = self.satterthwaite(correlation)
        few = degrees < _EXACT_BELOW
        # Rounding lets a thousand outcomes share a few dozen computations.
        roots, place = np.unique(np.sqrt(correlation[few]).round(2), return_inverse=True)
        critical = [self._critical_value(root**2) for root in roots]
        least = special.stdtrit(len(self.projections) - 1, 1 - _LEVEL / 2)
        degrees[few] = special.stdtridf(1 - _LEVEL / 2, np.maximum(critical, least))[place]
        return degrees

    def decorrelate(self, influences: np.ndarray, correlation: float) -> np.ndarray:
        """Independent combinations of the largest clusters' influences, all with one variance.

        `influences` is (clusters, outcomes). Its rows correlate, since they come from one fit.
        """
        covariance = np.tensordot([1 - correlation, correlation], self._covariances[0], 1)
        deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-12 * covariance.max()))
        values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
        kept = values > 0.1
        return (vectors[:, kept] / np.sqrt(values[kept])).T / deviations @ influences[self._largest]

    @cached_property
    def _variances(self) -> np.ndarray:
        """The estimate's true variance: (2,)."""
        loadings = self.basis_sums @ self.direction
        return np.array([self.direction @ self.direction, loadings @ loadings])

    @cached_property
    def _diagonals(self) -> np.ndarray:
        """The influences' covariance is diag(d) + U K Uᵀ. This is d: (2, clusters)."""
        return np.array([self.weight_squares, self.weight_sums**2])

    @cached_property
    def _factors(self) -> np.ndarray:
        """U: (clusters, 2 × columns)."""
        return np.hstack([self.projections, self.weight_sums[:, None] * self.basis_sums])

    @cached_property
    def _cores(self) -> np.ndarray:
        """K: (2, 2 × columns, 2 × columns)."""
        identity = np.eye(len(self.direction))
        zero, gram = 0 * identity, self.basis_sums.T @ self.basis_sums
        noise = np.block([[-identity, zero], [zero, zero]])
        return np.array([noise, np.block([[gram, -identity], [-identity, zero]])])

    @cached_property
    def _traces(self) -> tuple[np.ndarray, np.ndarray]:
        """The traces of the two covariances (2,), and of their products (2, 2)."""
        products = self._diagonals @ self._diagonals.T
        # With this many comparable clusters, the low-rank part changes no interval visibly.
        if (self._variances**2 >= _MANY_DEGREES * products.diagonal()).all():
            return self._variances, products
        low_rank = self._cores @ (self._factors.T @ self._factors)
        low_diagonals = np.einsum("kgi,gi->kg", self._factors @ self._cores, self._factors)
        mixed = self._diagonals @ low_diagonals.T
        products += mixed + mixed.T + np.einsum("kij,lji->kl", low_rank, low_rank)
        return (self._diagonals + low_diagonals).sum(axis=1), products

    @cached_property
    def _largest(self) -> np.ndarray:
        """The m clusters with the most influence."""
        variances = np.maximum(self._variances, 1e-9 * self._variances[0])
        return np.argsort(-(1 / variances) @ self._diagonals)[:_EXACT_CLUSTERS]

    @cached_property
    def _covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """The largest influences' covariances (2, m, m), and theirs with the estimate (2, m)."""
        kept = self._largest
        factors = self._factors[kept]
        covariances = factors @ self._cores @ factors.T
        covariances += self._diagonals[:, kept, None] * np.eye(len(kept))
        loadings = self.basis_sums @ self.direction
        cross = self.weight_sums[kept] * loadings[kept]
        cross -= self.projections[kept] @ (loadings @ self.basis_sums)
        return covariances, np.array([0 * cross, cross])

    def _critical_value(self, correlation: float) -> float:
        """The c for which estimate² / c² − variance is positive with probability 5%.

        That is a quadratic form in normal variables, whose characteristic function is inverted
        numerically (Imhof 1961). The many small clusters are pooled into one chi-squared term.
        """
        shares = np.array([1 - correlation, correlation])
        shares /= shares @ self._variances
        covariances, cross = self._covariances
        values, vectors = np.linalg.eigh(np.tensordot(shares, covariances, 1))
        values = values.clip(min=1e-12)
        explained = (shares @ cross @ vectors) ** 2 / values
        rest = max(shares @ self._traces[0] - values.sum(), 0)

        steps = 2j * _FREQUENCIES
        terms = 1 + steps[:, None] * values
        logs = np.log(terms).sum(axis=1)
        logs += _EXACT_CLUSTERS * np.log(1 + steps * rest / _EXACT_CLUSTERS)
        numerator = steps * (1 - explained.sum() + (explained / terms).sum(axis=1))

        def excess(critical: float) -> float:
            characteristic = np.exp(-(logs + np.log(1 - numerator / critical**2)) / 2)
            return 0.5 + characteristic.imag.sum() * _LOG_STEP / np.pi - _LEVEL

        if excess(1) <= 0 or excess(100) >= 0:
            return 1 if excess(1) <= 0 else 100
        return optimize.brentq(excess, 1, 100, xtol=1e-6)
