"""The logistic lasso with an offset, for far more features than patients, stopped once a few are selected.

It minimises  mean weighted log loss + penalty * sum(sd_j * |beta_j|)  with a free intercept, as glmnet does. The path
is solved in double precision on a working set. A single-precision scan of every feature then checks the optimality
conditions, and adds the features that violate them. Two scans are usual, and the features are never copied.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import expit

from py_models.stats.arrays import Float32s, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.lasso_quadratic import (
    NOT_CONVERGED,
    build_penalty_grid,
    compute_log_loss,
    minimise_quadratics,
    run_damped_newton,
)
from py_models.stats.logistic import fit_logistic

_WORKING_SET_INCREMENT = 32  # features added by a scan, in addition to max_features
_SCAN_MARGIN = 1e-3  # far above single-precision rounding error
_STEP_TOLERANCE = 1e-5  # Newton's method leaves an error near its square
_MAX_NEWTON_ITERATIONS, _MAX_BISECTIONS = 100, 20
_ONLY_FIT = np.zeros(1, dtype=np.int64)


@dataclass(frozen=True)
class FeatureSelection:
    features: Ints  # indices into the concatenated blocks, by descending absolute slope
    slopes: Floats  # standardised
    penalty: float
    n_candidates: int


@dataclass(frozen=True)
class WideFeatures:
    """A missing value counts as its feature's mean. A feature that is constant, or too often missing, never enters."""

    blocks: Sequence[Float32s]  # each (features, n) in C order, NaN where missing
    max_missing: float = 1
    excluded: Sequence[int] = ()

    def get_columns(self, features: Ints) -> Floats:
        """Return the values (n, len(features)) of `features`, which index the concatenated blocks."""
        starts = np.cumsum([0, *map(len, self.blocks)])
        block_indices = np.searchsorted(starts, features, side="right") - 1
        rows = [
            self.blocks[block][feature - starts[block]] for block, feature in zip(block_indices, features, strict=True)
        ]
        return np.array(rows, dtype=np.float64).reshape(len(features), self.blocks[0].shape[1]).T

    def compute_gradients(self, residuals: Floats, unit_weights: Floats, counts: Floats) -> Float32s:
        """Return |gradient| / sd (features, k) for `residuals` (k, n); NaN for a feature that is not eligible."""
        residuals32, weights32, counts32 = (values.astype(np.float32) for values in (residuals, unit_weights, counts))
        limit = self.max_missing * counts.sum() * (1 + 1e-6)
        parts = [_scan_gradients(block, residuals32, weights32, counts32, limit) for block in self.blocks]
        gradients = np.vstack(parts)
        gradients[list(self.excluded)] = np.nan
        return gradients


def select_features(
    features: WideFeatures,
    y: Floats,
    weights: Floats,
    offsets: Sequence[Floats],
    max_features: int,
    *,
    counts: Floats | None = None,
    penalties: Floats | None = None,
) -> list[FeatureSelection]:
    """Return, for each of `offsets`, the solution at the last penalty that selects at most `max_features` features.

    Without `penalties` the grid is glmnet's, and a step that jumps past `max_features` is bisected.
    Missingness is weighted by `counts`, if those differ from `weights`.
    """
    unit_weights, counts = weights / weights.sum(), weights if counts is None else counts
    paths = [_WorkingSetPath(features, y, unit_weights, offset) for offset in offsets]
    pending = paths
    while pending:
        gradients = features.compute_gradients(np.vstack([path.residuals for path in pending]), unit_weights, counts)
        if not (n_candidates := int(np.sum(~np.isnan(gradients[:, 0])))):
            raise NotComputable("no feature both varies and is measured in enough patients")
        parts = np.split(gradients, np.cumsum([len(path.residuals) for path in pending])[:-1], axis=1)
        pending = [
            path
            for path, path_gradients in zip(pending, parts, strict=True)
            if path.extend_working_set(path_gradients, max_features + _WORKING_SET_INCREMENT)
        ]
        for path in pending:
            path.solve_path(min(max_features, n_candidates), n_candidates, penalties)
    return [path.get_selection(n_candidates) for path in paths]


class _WorkingSetPath:
    """The path on a working set. `bracket` holds (penalty, beta) for the accepted solution and the first too large."""

    def __init__(self, features: WideFeatures, y: Floats, unit_weights: Floats, offset: Floats) -> None:
        self.features, self.rows = features, np.flatnonzero(unit_weights)
        self.y, self.weights, self.offset = y[self.rows], unit_weights[self.rows], offset[self.rows]
        null = fit_logistic(np.empty((len(self.y), 0)), self.y, self.weights * len(self.y), offset=self.offset)
        self.intercept, self.n = null.coefficients[0], len(y)
        self.working_set, self.z = _ONLY_FIT[:0], np.ones((1, len(self.y)))
        self.bracket = [(0.0, null.coefficients)]

    @property
    def residuals(self) -> Floats:
        residuals = np.zeros((len(self.bracket), self.n))
        residuals[:, self.rows] = [self._compute_residuals(beta) for _, beta in self.bracket]
        return residuals

    def extend_working_set(self, gradients: Float32s, count: int) -> bool:
        """Add the `count` features with the largest `gradients`. Return False if none would enter within `bracket`."""
        penalties = [penalty or 1 for penalty, _ in self.bracket]  # the null model has no penalty yet
        excess = np.nan_to_num((gradients / penalties).max(axis=1), nan=-1)
        excess[self.working_set] = -1
        if len(self.working_set) and excess.max() < 1 - _SCAN_MARGIN:
            return False
        candidates = np.flatnonzero(excess >= max(0, np.partition(excess, max(-count, -len(excess)))[-count:][0]))
        added = candidates[np.argsort(-excess[candidates], kind="stable")[:count]]
        self.working_set = np.append(self.working_set, added)
        x = self.features.get_columns(added)[self.rows]
        x = np.nan_to_num(x - self.weights @ np.nan_to_num(x) / (self.weights @ ~np.isnan(x)))
        self.z = np.vstack([self.z, (x / np.sqrt(self.weights @ x**2)).T])
        return True

    def solve_path(self, max_features: int, n_candidates: int, penalties: Floats | None) -> None:
        null = np.append(self.intercept, np.zeros(len(self.working_set)))
        grid = build_penalty_grid(self.z[1:] @ self._compute_residuals(null), 1e-2)
        self.bracket = [(grid[0], null)]
        for penalty in grid if penalties is None else penalties:
            if self._try_penalty(penalty, max_features) >= min(max_features + 1, n_candidates):
                break
        for _ in range(_MAX_BISECTIONS if penalties is None else 0):
            if len(self.bracket) == 1 or np.count_nonzero(self.bracket[0][1][1:]) == max_features:
                break
            self._try_penalty(np.sqrt(self.bracket[0][0] * self.bracket[1][0]), max_features)

    def get_selection(self, n_candidates: int) -> FeatureSelection:
        penalty, beta = self.bracket[0]
        order = np.argsort(-np.abs(beta[1:]), kind="stable")[: np.count_nonzero(beta[1:])]
        return FeatureSelection(self.working_set[order], beta[1:][order], float(penalty), n_candidates)

    def _try_penalty(self, penalty: float, max_features: int) -> int:
        beta = self._solve_at_penalty(penalty, self.bracket[0][1])
        size = int(np.count_nonzero(beta[1:]))
        self.bracket = (
            [self.bracket[0], (penalty, beta)] if size > max_features else [(penalty, beta), *self.bracket[1:]]
        )
        return size

    def _compute_logits(self, beta: Floats) -> Floats:
        return self.offset + beta @ self.z

    def _compute_residuals(self, beta: Floats) -> Floats:
        return self.weights * (expit(self._compute_logits(beta)) - self.y)

    def _solve_at_penalty(self, penalty: float, start: Floats) -> Floats:
        beta, penalties = start.copy(), np.append(0, np.full(len(start) - 1, penalty))

        def compute_objective(beta: Floats) -> float:
            return compute_log_loss(self._compute_logits(beta), self.y, self.weights) + float(penalties @ np.abs(beta))

        def take_step() -> None:
            risks = expit(self._compute_logits(beta))
            root = self.z * np.sqrt(self.weights * np.maximum(risks * (1 - risks), 1e-10))
            gradient, active = self.z @ (self.weights * (risks - self.y)), np.zeros((1, len(beta)), dtype=bool)
            minimise_quadratics(_ONLY_FIT, (root @ root.T)[None], active, beta[None], gradient[None], penalties[None])

        if not run_damped_newton(beta, take_step, compute_objective, [_STEP_TOLERANCE] * _MAX_NEWTON_ITERATIONS):
            raise NotComputable(NOT_CONVERGED)
        return beta


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _scan_gradients(
    block: Float32s, residuals: Float32s, unit_weights: Float32s, counts: Float32s, max_missing: float
) -> Float32s:
    n, zero = block.shape[1], np.float32(0)
    gradients, centred = np.empty((len(block), len(residuals)), np.float32), np.empty(n, np.float32)
    used = np.flatnonzero(unit_weights)
    for j in range(len(block)):
        # Subtracting one of its own values makes a constant feature exactly zero.
        row, origin = block[j], zero
        for first in used:
            if not np.isnan(row[first]):
                origin = row[first]
                break
        total = known = missing = squares = zero
        for i in range(n):
            shifted = row[i] - origin
            is_known, weight, count = shifted == shifted, unit_weights[i], counts[i]
            centred[i] = shifted
            total += weight * (shifted if is_known else zero)
            known += weight if is_known else zero
            missing += zero if is_known else count
        mean = total / known
        for i in range(n):
            deviation = centred[i] - mean
            deviation = deviation if deviation == deviation else zero
            centred[i] = deviation
            squares += unit_weights[i] * deviation * deviation
        for k in range(len(residuals)):
            residual, gradient = residuals[k], zero
            for i in range(n):
                gradient += residual[i] * centred[i]
            gradients[j, k] = abs(gradient) / np.sqrt(squares) if squares > 0 and missing <= max_missing else np.nan
    return gradients
