"""Proximal Newton steps for both lasso solvers: the L1-penalised quadratic, solved exactly by an active-set method.

Sweeping H on the active set A leaves -inv(H_AA) there and inv(H_AA) H_AI beside it. One product then gives both
the Newton step and the inactive columns' new gradient, and a column enters or leaves in O(p^2). Unlike coordinate
descent, the cost does not grow with the correlation between columns, which splines make extreme.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from py_models.stats.arrays import Bools, Floats, Ints

N_PENALTIES = 100
_MAX_HALVINGS = 30
NOT_CONVERGED = "the lasso did not converge"
# A column enters only if its gradient exceeds its penalty by more than single-precision rounding error.
_ENTRY_MARGIN = 1e-9


def build_penalty_grid(standardised_gradients: Floats, min_ratio: float) -> Floats:
    """Return glmnet's geometric grid, from the smallest penalty that selects nothing down to `min_ratio` of it."""
    return np.abs(standardised_gradients).max(initial=1e-7) * np.geomspace(1, min_ratio, N_PENALTIES)


def compute_log_loss(logits: NDArray[np.floating], y: NDArray[np.floating], weights: NDArray[np.floating]) -> float:
    """Return the weighted sum of log losses, accumulated in double precision."""
    margins = (2 * y - 1) * logits
    losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
    return float((weights * losses).sum(dtype=np.float64))


def run_damped_newton(
    beta: Floats,
    take_step: Callable[[], None],
    compute_objective: Callable[[Floats], float],
    tolerances: Iterable[float],
    objective_slack: float = 0,
) -> bool:
    """Repeat `take_step`, which updates `beta` in place, and return whether a step fell within its tolerance.

    `tolerances` has an element for each iteration. A step is halved while it increases the objective by more than
    the fraction `objective_slack`.
    """
    objective = compute_objective(beta)
    for tolerance in tolerances:
        start, max_objective = beta.copy(), objective * (1 + objective_slack)
        take_step()
        if np.abs(beta - start).max() <= tolerance:
            return True
        for _ in range(_MAX_HALVINGS):
            if (objective := compute_objective(beta)) <= max_objective:
                break
            beta[:] = (beta + start) / 2
    return False


@njit(nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def _sweep_column(tableau: Floats, active: Bools, k: int) -> None:
    """Move column `k` into the active set, or out of it."""
    pivot_row = tableau[k].copy()
    inverse = 1 / pivot_row[k]
    direction = -inverse if active[k] else inverse
    for i in range(len(active)):
        row, factor = tableau[i], pivot_row[i] * inverse
        for j in range(len(active)):
            row[j] -= factor * pivot_row[j]
    for i in range(len(active)):
        tableau[i, k] = tableau[k, i] = pivot_row[i] * direction
    tableau[k, k] = -inverse
    active[k] = not active[k]


@njit(nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def minimise_quadratics(
    fits: Ints, tableaus: Floats, actives: Bools, betas: Floats, gradients: Floats, penalties: Floats
) -> None:
    """For each of `fits`, minimise g'd + d'Hd/2 + sum(penalty * |beta + d|) over d.

    `tableaus` (fits, p, p) holds each H swept on `actives`; the other arrays are (fits, p). All but `penalties` are
    updated in place, `gradients` to the quadratic's gradient at the new `betas`.
    """
    p = betas.shape[1]
    sign, descent, response = np.empty(p), np.empty(p), np.empty(p)
    for fit in fits:
        tableau, active, beta, gradient = tableaus[fit], actives[fit], betas[fit], gradients[fit]
        penalty = penalties[fit]
        for j in range(p):
            sign[j] = 1.0 if beta[j] > 0 else -1.0
            if active[j] != (beta[j] != 0 or penalty[j] == 0):
                _sweep_column(tableau, active, j)
        for _ in range(10 * p):
            for j in range(p):
                response[j] = 0.0
            for j in range(p):
                if active[j]:
                    row, descent[j] = tableau[j], -gradient[j] - penalty[j] * sign[j]
                    multiplier = descent[j]
                    for i in range(p):
                        response[i] += multiplier * row[i]

            length, pivot = 1.0, -1
            for j in range(p):
                if active[j] and penalty[j] > 0 and (beta[j] - length * response[j]) * sign[j] < 0:
                    length, pivot = beta[j] / response[j], j
            for j in range(p):
                beta[j] -= length * response[j] if active[j] else 0.0
                gradient[j] += length * (descent[j] if active[j] else response[j])

            if pivot < 0:
                max_violation = _ENTRY_MARGIN
                for j in range(p):
                    if not active[j] and abs(gradient[j]) - penalty[j] > max_violation:
                        max_violation, pivot = abs(gradient[j]) - penalty[j], j
                if pivot < 0:
                    break
                sign[pivot] = -1.0 if gradient[pivot] > 0 else 1.0
            beta[pivot] = 0.0
            _sweep_column(tableau, active, pivot)
