"""The logistic lasso's regularisation path, for the whole sample and every cross-validation fold at once.

Each fit minimises  mean weighted log loss + penalty * sum(sd_j * |beta_j|),  with its own standard deviations, as
glmnet does. The fits advance together, so their gradients are two single-precision matrix products. Hessians are
approximate and reused, which changes the iterates but not the optimum, as that depends only on the gradient.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numba import njit

from py_models.stats.arrays import Float32s, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.lasso_quadratic import (
    NOT_CONVERGED,
    build_penalty_grid,
    compute_log_loss,
    minimise_quadratics,
    run_damped_newton,
)

# glmnet's rules for ending a path, as fractions of the null deviance.
_MIN_GAIN, _SATURATED, _MIN_PENALTIES = 1e-5, 0.999, 5
# Convergence thresholds on the largest change in a standardised coefficient.
_FULL_FIT_TOLERANCE, _FOLD_TOLERANCE = 3e-4, 4e-3
_SMALL_MATRIX_CELLS = 100_000  # smaller problems are cheap, so they use a tolerance ten times tighter
# Hessians are recomputed once the change in one coefficient shifts a patient's log odds by this much.
_STALE_LOG_ODDS = 0.7
_RIDGE = 2e-6  # keeps a single-precision Hessian positive definite
_MAX_CORRECTIONS, _MAX_NEWTON_ITERATIONS = 5, 50
_CONSTANT_COLUMN_SD = 1e30  # gives a constant column so large a penalty that it is never selected


@dataclass(frozen=True)
class LassoPath:
    """Fit 0 is on every row; fit k + 1 leaves out fold k."""

    penalties: Floats  # (penalties,), descending
    coefficients: Floats  # (penalties, fits, 1 + p) on the original scale, the intercept first


def fit_lasso_path(
    x: Floats, y: Floats, weights: Floats, fold_sizes: Ints, penalties: Floats | None = None
) -> LassoPath:
    """Fit the path to `x` (n, p), which has no intercept column and is sorted by fold. `fold_sizes` may be empty.

    Without `penalties`, the grid is glmnet's, and the path ends when the explained deviance stops increasing.
    """
    solver = _PathSolver(x, y, weights, fold_sizes)
    gradients, min_ratio = solver.gradient[0, 1:] / solver.deviations[0, 1:], 1e-4 if len(x) > x.shape[1] else 1e-2
    grid = build_penalty_grid((1 + 1e-5) * gradients, min_ratio) if penalties is None else penalties
    betas, explained = [], 0.0
    for penalty in grid:
        if not solver.advance_to_penalty(penalty):
            break
        betas.append(solver.beta.copy())
        gain = solver.compute_last_gain()
        # The sum of the gains is approximate, so the exact ratio is computed near saturation.
        explained = explained + gain if explained < 0.99 else solver.compute_deviance_ratio()
        if penalties is None and len(betas) >= _MIN_PENALTIES and (gain < _MIN_GAIN or explained > _SATURATED):
            break
    if not betas:
        raise NotComputable(NOT_CONVERGED)
    coefficients = np.array(betas)
    coefficients[..., 1:] /= solver.scale
    coefficients[..., 0] -= coefficients[..., 1:] @ solver.center
    return LassoPath(grid[: len(betas)], coefficients)


@njit(nogil=True, cache=True, error_model="numpy")
def _convert_to_residuals(odds_against: Float32s, fits: Ints, fit_weights: Float32s, y: Float32s) -> None:
    """Overwrite `odds_against` with weight * (risk - y), without cancellation where the risk is near 1."""
    one, largest = np.float32(1), np.float32(1e30)
    for k in range(len(fits)):
        row, row_weights = odds_against[k], fit_weights[fits[k]]
        for i in range(len(y)):
            odds = min(row[i], largest)
            row[i] = row_weights[i] * (one - y[i] - y[i] * odds) / (one + odds)


class _PathSolver:
    """The state of every fit, on columns standardised over the whole sample. Arrays are (fits, ...)."""

    def __init__(self, x: Floats, y: Floats, weights: Floats, fold_sizes: Ints) -> None:
        self.folds = [slice(*ends) for ends in pairwise([0, *np.cumsum(fold_sizes)])]
        self.all_fits = np.arange(1 + len(self.folds))
        fit_weights = np.tile(weights, (len(self.all_fits), 1))
        for row_weights, fold in zip(fit_weights[1:], self.folds, strict=True):
            row_weights[fold] = 0
        self.fractions = fit_weights.sum(axis=1) / weights.sum()
        fit_weights /= fit_weights.sum(axis=1, keepdims=True)
        rates = fit_weights @ y
        if not np.all((rates > 1e-12) & (rates < 1 - 1e-12)):
            raise NotComputable("too few events or non-events to cross-validate the penalty")

        self._standardise_columns(x, fit_weights)
        self.used, self.is_unused = np.empty(0, dtype=np.int64), np.ones(len(self.z), dtype=bool)
        self.used_z = np.empty_like(self.z)
        self.weights, self.y = fit_weights.astype(np.float32), y.astype(np.float32)
        self.null_loss = -rates[0] * np.log(rates[0]) - (1 - rates[0]) * np.log1p(-rates[0])
        full_fit_tolerance = _FULL_FIT_TOLERANCE / 10 if x.size < _SMALL_MATRIX_CELLS else _FULL_FIT_TOLERANCE
        self.tolerance = np.where(self.all_fits == 0, full_fit_tolerance, _FOLD_TOLERANCE)

        self.beta = np.zeros_like(self.deviations)
        self.beta[:, 0] = np.log(rates / (1 - rates))
        self.gradient = np.ascontiguousarray(self._compute_gradients(self.all_fits))
        self.last_beta, self.last_gradient = self.beta.copy(), self.gradient.copy()
        self.is_predictable = False
        self.hessian = np.empty((*self.beta.shape, self.beta.shape[1]))
        self.tableau, self.active = np.empty_like(self.hessian), np.zeros(self.beta.shape, dtype=bool)
        self._refresh_hessians()

    def _standardise_columns(self, x: Floats, fit_weights: Floats) -> None:
        self.center = fit_weights[0] @ x
        centred = x - self.center
        self.z = np.empty((1 + x.shape[1], len(x)), dtype=np.float32)
        self.z[0] = 1
        means = fit_weights @ centred
        self.z[1:] = centred.T
        squares = fit_weights @ np.square(centred, out=centred)
        variances = squares - means**2
        varies = variances > 1e-12 * squares
        self.scale = np.sqrt(np.where(varies[0], variances[0], 1))
        self.z[1:] *= (1 / self.scale[:, None]).astype(np.float32)
        self.max_abs_z = np.maximum(self.z.max(axis=1), -self.z.min(axis=1))
        deviations = np.where(varies, np.sqrt(np.abs(variances)) / self.scale, _CONSTANT_COLUMN_SD)
        self.deviations = np.column_stack([np.zeros(len(fit_weights)), deviations])

    def compute_last_gain(self) -> float:
        """Return the fraction of the null deviance gained since the previous penalty, by the trapezium rule."""
        loss_decrease = (self.gradient[0] + self.last_gradient[0]) @ (self.last_beta[0] - self.beta[0]) / 2
        return float(loss_decrease / self.null_loss)

    def compute_deviance_ratio(self) -> float:
        loss = self._compute_objective(0, self.beta[0]) - self.penalties[0] @ np.abs(self.beta[0])
        return float(1 - loss / self.null_loss)

    def advance_to_penalty(self, penalty: float) -> bool:
        """Solve every fit at `penalty`, and return whether all converged."""
        self.penalties = penalty * self.deviations
        if np.max(np.abs(self.beta[0] - self.hessian_beta) * self.max_abs_z) > _STALE_LOG_ODDS:
            self._refresh_hessians()
        # Predictor step: assume the quadratic model's gradient error is the same as at the previous penalty.
        predicted_change = (self.hessian @ (self.beta - self.last_beta)[..., None])[..., 0]
        prediction_error = self.gradient - self.last_gradient - predicted_change
        self.last_beta, self.last_gradient = self.beta.copy(), self.gradient.copy()
        self.gradient += prediction_error
        self._take_step(self.all_fits)

        # While the predictor step is nearly exact, the folds skip the corrector step at every second penalty.
        if self.is_predictable and self._correct_fits(self.all_fits[:1])[0] < self.tolerance[0]:
            self.is_predictable = False
            return True
        pending, limit = self.all_fits, np.ones(len(self.all_fits))
        stalled: list[int] = []
        for attempt in range(_MAX_CORRECTIONS):
            change = self._correct_fits(pending)
            if attempt == 0:
                self.is_predictable = bool(change.max() < _FOLD_TOLERANCE / 4)
            unconverged, slow = change > self.tolerance[pending], change > limit
            stalled.extend(pending[unconverged & slow])
            pending, limit = pending[unconverged & ~slow], change[unconverged & ~slow] / 2
            if not len(pending):
                break
        return all(self._solve_stalled_fit(fit) for fit in (*stalled, *pending))

    def _correct_fits(self, fits: Ints) -> Floats:
        self.gradient[fits] = self._compute_gradients(fits)
        return self._take_step(fits)

    def _take_step(self, fits: Ints) -> Floats:
        previous_beta = self.beta[fits]
        minimise_quadratics(fits, self.tableau, self.active, self.beta, self.gradient, self.penalties)
        return np.abs(self.beta[fits] - previous_beta).max(axis=1)

    def _compute_log_odds(self, betas: Floats) -> Float32s:
        """Multiply by only the columns that some fit has used, which `used_z` stores contiguously."""
        for column in np.flatnonzero(self.is_unused & np.atleast_2d(betas).any(axis=0)):
            self.used_z[len(self.used)] = self.z[column]
            self.used, self.is_unused[column] = np.append(self.used, column), False
        return betas[..., self.used].astype(np.float32) @ self.used_z[: len(self.used)]

    def _compute_odds_against(self, betas: Floats) -> Float32s:
        odds = self._compute_log_odds(-betas)
        with np.errstate(over="ignore"):  # overflow to infinity correctly gives a risk of zero
            return np.exp(odds, out=odds)

    def _compute_gradients(self, fits: Ints) -> Floats:
        # Pad to a multiple of 4 rows: BLAS multiplies 12 rows about 20% faster than 11.
        padded = fits if len(fits) == 1 else fits[np.arange(len(fits) + -len(fits) % 4) % len(fits)]
        residuals = self._compute_odds_against(self.beta[padded])
        _convert_to_residuals(residuals, padded, self.weights, self.y)
        # Unlike `@`, np.dot releases the GIL even when the product is small.
        return np.dot(self.z, residuals.T).T[: len(fits)].astype(np.float64)

    def _compute_hessian_root(self, fit: int) -> Float32s:
        risks = 1 / (1 + self._compute_odds_against(self.beta[fit]))
        return self.z * np.sqrt(np.maximum(risks * (1 - risks), np.float32(1e-7)) * self.weights[fit])

    def _refresh_hessians(self) -> None:
        """Approximate each fold's Hessian by the full fit's Hessian minus the held-out rows' contribution."""
        root = self._compute_hessian_root(0)
        parts = np.array([root[:, fold] @ root[:, fold].T for fold in self.folds or [slice(None)]], dtype=np.float64)
        full_hessian = parts.sum(axis=0)
        self._set_hessian(0, full_hessian)
        for fit in self.all_fits[1:]:
            self._set_hessian(fit, (full_hessian - parts[fit - 1]) / self.fractions[fit])
        self.hessian_beta = self.beta[0].copy()

    def _set_hessian(self, fit: int, hessian: Floats) -> None:
        hessian.flat[:: len(hessian) + 1] *= 1 + _RIDGE
        self.hessian[fit] = self.tableau[fit] = hessian
        self.active[fit] = False

    def _compute_objective(self, fit: int, beta: Floats) -> float:
        loss = compute_log_loss(self._compute_log_odds(beta), self.y, self.weights[fit])
        return loss + self.penalties[fit] @ np.abs(beta)

    def _solve_stalled_fit(self, fit: int) -> bool:
        """Use the fit's exact Hessian and step halving, which small or nearly separated samples need."""
        beta, compute_objective = self.beta[fit], partial(self._compute_objective, fit)

        def take_step() -> None:
            root = self._compute_hessian_root(fit)
            self._set_hessian(fit, (root @ root.T).astype(np.float64))
            self._correct_fits(self.all_fits[fit : fit + 1])

        if not compute_objective(beta) <= compute_objective(self.last_beta[fit]):
            beta[:] = self.last_beta[fit]
        # An exact step leaves an error far below its size. The tolerance grows so that rounding noise ends the loop.
        tolerances = (5 + np.arange(_MAX_NEWTON_ITERATIONS)) * self.tolerance[fit]
        return run_damped_newton(beta, take_step, compute_objective, tolerances, objective_slack=1e-6)
