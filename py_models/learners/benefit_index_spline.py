"""Fits the link g of a benefit index as a penalised cubic spline, alternating with the direction of the index."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from py_models.model.benefit import BenefitScale
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.ordinal import OrdinalFit, OrdinalSample
from py_models.stats.rounding import round_limits
from py_models.stats.splines import build_spline_basis, get_rounded_knots, to_truncated_powers

KNOT_COUNT = 8
# The index's limits are rounded: exact ones and the equation would disclose the modifiers of the two extreme patients.
LIMIT_STEP_COUNT = 100
SMOOTHING_PENALTIES = 10.0 ** np.arange(2, -6, -1)
MAX_ITERATIONS = 20
DIRECTION_TOLERANCE = 1e-4  # on the squared change in the unit vector of the direction


@dataclass(frozen=True)
class _LinkCurve:
    direction: Floats
    index: Floats
    scale: BenefitScale
    log_marginal: float


def fit_smooth_link(
    sample: OrdinalSample, arm: Floats, main: Floats, ridge: Floats, variance: float, x: Floats, direction: Floats
) -> tuple[Floats, BenefitScale, float]:
    """Return the direction, g as a function of the index scaled to 0-1, and the negated least-squares slope of g.

    `arm` (n,), `main` (q, n) and `x` (n, m) are in the order of `sample`. `direction` is that of the linear link.
    """

    def fit_columns(columns: Floats, penalty: Floats, offset: Floats | None = None) -> OrdinalFit:
        """Fit the main effects, the arm, and the arm times each of `columns` (n, k), in that order."""
        precision = np.diag(np.concatenate([ridge, np.zeros(1 + len(penalty))]))
        precision[len(main) + 1 :, len(main) + 1 :] = penalty
        design = np.ascontiguousarray(np.vstack([main, arm, arm * columns.T]))
        return sample.fit(design, penalty=precision, stratum_variance=variance, offset=offset)

    def fit_curve(direction: Floats) -> _LinkCurve:
        """Fit g with the smoothing penalty that maximises the marginal likelihood."""
        direction = direction / np.linalg.norm(direction)
        score = x @ direction
        low, high = round_limits(score.min(), score.max(), LIMIT_STEP_COUNT)
        index = (score - low) / (high - low)
        knots = get_rounded_knots(np.round(index, 9), KNOT_COUNT, sample.weights)
        basis, roughness = build_spline_basis(index, knots), _build_roughness_penalty(knots)
        fits = {}
        for smoothness in SMOOTHING_PENALTIES:
            with suppress(NotComputable):
                fitted = fit_columns(basis, smoothness * roughness)
                fits[fitted.log_marginal + np.linalg.slogdet(smoothness * roughness[1:, 1:])[1] / 2] = fitted
        if not fits:
            raise NotComputable("the spline link did not converge")
        coefficients = fits[max(fits)].coefficients[len(main) :]
        slope, cubes = to_truncated_powers(coefficients[1:], knots)
        scale = BenefitScale(intercept=coefficients[0], slope=slope, cubes=cubes)
        return _LinkCurve(direction, index, scale, max(fits))

    def update_direction(curve: _LinkCurve) -> Floats:
        """Linearise g about the current index, and fit the direction to the result."""
        g, above, below = (curve.scale.compute_log_odds_ratios(curve.index + shift) for shift in (0, 1e-4, -1e-4))
        slope = (above - below) / 2e-4
        columns = slope[:, None] * x * np.ptp(curve.index) / np.ptp(x @ curve.direction)
        offset = arm * (g - columns @ curve.direction)
        return fit_columns(columns, np.zeros((x.shape[1],) * 2), offset).coefficients[len(main) + 1 :]

    curve = fit_curve(direction)
    with suppress(NotComputable):  # a failed iteration keeps the best curve so far
        for _ in range(MAX_ITERATIONS):
            before, after = curve, fit_curve(update_direction(curve))
            curve = max(before, after, key=lambda candidate: candidate.log_marginal)
            if np.sum((curve.direction - before.direction) ** 2) < DIRECTION_TOLERANCE:
                break
    if _compute_trend(curve) < 0:
        curve = fit_curve(-curve.direction)
    return curve.direction, curve.scale, _compute_trend(curve)


def _compute_trend(curve: _LinkCurve) -> float:
    return -float(np.polyfit(curve.index, curve.scale.compute_log_odds_ratios(curve.index), 1)[0])


def _build_roughness_penalty(knots: Floats) -> Floats:
    """Return the matrix S for which b'Sb is the integral of g'' squared over 0-1."""
    grid, step = np.linspace(0, 1, 401, retstep=True)
    second_derivatives = np.diff(build_spline_basis(grid, knots), 2, axis=0) / step**2
    return second_derivatives.T @ second_derivatives * step
