"""Proportional-odds regression: logit P(Y >= level k) = threshold_k + x'b + the stratum's intercept.

Thresholds decrease, and a positive coefficient means a higher outcome. With two levels it is logistic regression.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.ordinal_solver import gather_columns, initialise_thresholds, solve_ordinal, sort_into_cells

EXACT_TOLERANCE = 1e-6
# Newton's last step is taken, so the remaining error is about the square of this, which suffices for a resample.
RESAMPLE_TOLERANCE = 0.03


@dataclass(frozen=True)
class OrdinalFit:
    levels: Floats  # the outcome's values that occur, ascending
    parameters: Floats  # thresholds, coefficients, stratum intercepts
    n_columns: int
    objective: float  # the log-likelihood less any penalty
    factor: Floats  # lower Cholesky factor of the penalised information

    @property
    def aliased(self) -> Bools:
        """Whether each parameter is determined by earlier ones, and so not estimated."""
        return self.factor.diagonal() == 0

    @property
    def slopes(self) -> slice:
        """The coefficients' slice of `parameters`."""
        return slice(len(self.levels) - 1, len(self.levels) - 1 + self.n_columns)

    @property
    def thresholds(self) -> Floats:
        return self.parameters[: self.slopes.start]

    @property
    def coefficients(self) -> Floats:
        return self.parameters[self.slopes]

    @property
    def intercepts(self) -> Floats:
        return self.parameters[self.slopes.stop :]

    @cached_property
    def covariance(self) -> Floats:
        """The inverse information of all parameters; zero for those that are aliased."""
        inverse = np.linalg.inv(self.factor + np.diag(self.aliased))[~self.aliased]
        return inverse.T @ inverse

    @property
    def std_errors(self) -> Floats:
        return np.where(self.aliased, np.nan, np.sqrt(np.diag(self.covariance)))[self.slopes]

    @property
    def log_marginal(self) -> float:
        """Laplace's approximation to the log of the penalised likelihood's integral, less a constant."""
        return self.objective - float(np.log(self.factor.diagonal()[~self.aliased]).sum())

    def predict_probabilities(self, x: Floats) -> Floats:
        """Return (n, levels) for `x` (n, p), in a stratum whose intercept is zero."""
        at_least = expit((x @ self.coefficients)[:, None] + self.thresholds)
        return -np.diff(at_least, axis=1, prepend=1, append=0)


@dataclass(frozen=True)
class OrdinalSample:
    """An outcome sorted once into the solver's cells, for fitting many models. Rows of weight zero are omitted."""

    rows: Ints
    weights: Floats
    starts: Ints
    levels: Floats
    n_strata: int

    @classmethod
    def from_outcome(cls, y: Floats | Ints, weights: Floats | None = None, strata: Ints | None = None) -> Self:
        values = np.array(y, dtype=float)
        rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        levels = np.unique(values[rows])
        if len(levels) < 2:
            raise NotComputable("every patient has the same outcome" if len(rows) else "there are no patients")
        if np.isnan(levels[-1]):
            raise NotComputable("an outcome is missing")
        strata = np.zeros(len(y), np.int64) if strata is None else strata
        n_strata = int(strata.max()) + 1
        rows, starts = sort_into_cells(values, levels, strata, n_strata, rows)
        kept_weights = np.ones(len(rows)) if weights is None else weights[rows].astype(float)
        return cls(rows, kept_weights, starts, levels, n_strata)

    def gather_columns(self, x: Floats) -> Floats:
        """Return `x` (n, p) as the (p, rows) columns that `fit` takes."""
        return gather_columns(np.require(x, float, ["C", "W"]), self.rows)

    def fit(
        self,
        columns: Floats,
        *,
        penalty: Floats | None = None,
        stratum_variance: float = np.inf,
        offset: Floats | None = None,
        start: Floats | None = None,
        tolerance: float = EXACT_TOLERANCE,
    ) -> OrdinalFit:
        """`penalty` is the coefficients' prior precision, (p, p) or its diagonal.

        Stratum intercepts are normal about zero with `stratum_variance`; by default they are fixed, the last at zero.
        """
        p, n_levels = len(columns), len(self.levels)
        size = p + self.n_strata
        precision = np.zeros((size, size))
        diagonal = precision.reshape(-1)[:: size + 1]
        diagonal[p:] = 1 / stratum_variance
        if penalty is not None and penalty.ndim == 1:
            diagonal[:p] = penalty
        elif penalty is not None:
            precision[:p, :p] = penalty
        parameters = np.zeros(n_levels - 1 + size) if start is None else start.copy()
        if start is None:
            initialise_thresholds(self.weights, self.starts, n_levels, parameters)
        offset = np.zeros(len(self.rows)) if offset is None else offset
        objective, factor = solve_ordinal(
            columns, offset, self.weights, self.starts, n_levels, precision, parameters, tolerance
        )
        if np.isnan(objective):
            raise NotComputable("the fit did not converge: a term separates better outcomes from worse")
        return OrdinalFit(self.levels, parameters, p, objective, factor)


def fit_ordinal(x: Floats, y: Floats | Ints, weights: Floats | None = None, strata: Ints | None = None) -> OrdinalFit:
    """Fit `x` (n, p), without an intercept, by maximum likelihood. Strata, numbered from 0, get fixed intercepts."""
    sample = OrdinalSample.from_outcome(y, weights, strata)
    return sample.fit(sample.gather_columns(x))


def compute_coefficient_influence(fit: OrdinalFit, x: Floats, y: Floats | Ints, strata: Ints | None = None) -> Floats:
    """Return (p, n): the influence of each row on the coefficients, per unit of weight, for sandwich variances."""
    strata = np.zeros(len(y), int) if strata is None else strata
    level, patients = np.searchsorted(fit.levels, y), np.arange(len(y))
    bounds = np.concatenate(([np.inf], fit.thresholds, [-np.inf]))
    eta = x @ fit.coefficients + fit.intercepts[strata]
    gap = 1 / np.expm1(bounds[level] - bounds[level + 1])
    by_bound = np.zeros((len(y), len(bounds)))
    by_bound[patients, level] = expit(-bounds[level] - eta) + gap
    by_bound[patients, level + 1] = -expit(bounds[level + 1] + eta) - gap
    by_eta = by_bound.sum(axis=1, keepdims=True)
    scores = np.hstack([by_bound[:, 1:-1], by_eta * x, by_eta * np.eye(len(fit.intercepts))[strata]])
    return fit.covariance[fit.slopes] @ scores.T
