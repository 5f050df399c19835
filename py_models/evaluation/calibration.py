"""Calibration: the observed risk by level, the loess curve, and a fast kernel for the metrics of a resample."""

import numpy as np
from numba import njit

from py_models.evaluation.endpoint import Sample
from py_models.evaluation.thresholds import Proportions, count_cutoffs_reached, divide_or_nan
from py_models.stats.arrays import Floats
from py_models.stats.cholesky import factorise_matrix, solve_system
from py_models.stats.estimates import compute_event_rate, resolve_weights
from py_models.stats.logistic import maximise_likelihood
from py_models.stats.ranks import select_at_even_ranks

LOESS_SPAN = 0.75
MAX_CURVE_POINTS = 50
KERNEL_METRICS = ("calibration_slope", "calibration_in_the_large", "oe_ratio", "brier", "ipa")


@njit(nogil=True, cache=True, error_model="numpy")
def compute_calibration_values(logits: Floats, y: Floats, weights: Floats) -> tuple[float, ...]:
    """Return the point estimates of `KERNEL_METRICS`, with NaN where a regression has no finite fit.

    `logits` must be finite and `weights` positive, and `y` must have both classes.
    """
    total = events = expected = errors = shift = 0.0
    for i in range(len(y)):
        risk = 1 / (1 + np.exp(-logits[i]))
        total += weights[i]
        events += weights[i] * y[i]
        expected += weights[i] * risk
        errors += weights[i] * (y[i] - risk) ** 2
        shift += weights[i] * (logits[i] - logits[0])
    design, initial_beta = np.ones((2, len(y))), np.ones(2)
    for i in range(len(y)):
        design[1, i] = logits[i] - logits[0] - shift / total
    initial_beta[0] = logits[0] + shift / total
    has_slope, line, _, _ = maximise_likelihood(design, y, weights, np.zeros(len(y)), initial_beta)
    has_intercept, intercept, _, _ = maximise_likelihood(design[:1], y, weights, logits, np.zeros(1))
    return (
        line[1] if has_slope else np.nan,
        intercept[0] if has_intercept else np.nan,
        events / expected if expected > 0 else np.nan,
        errors / total,
        1 - errors / (events * (1 - events / total)),
    )


def estimate_risk_by_level(scores: Floats, sample: Sample, levels: Floats) -> tuple[Floats, Proportions]:
    """Return the counts of patients and events (2, levels) and the observed risk, from each level to the next."""
    level_index, weights = count_cutoffs_reached(scores, levels[1:]), sample.row_weights
    patients, events, total, weighted_events, squares = (
        np.bincount(level_index, values, minlength=len(levels)).astype(float)
        for values in (None, sample.y, weights, weights * sample.y, weights**2)
    )
    if sample.patients is not None:
        cells = len(levels) * sample.patients + level_index
        patients, events = (
            np.bincount(np.unique(each) % len(levels), minlength=len(levels)).astype(float)
            for each in (cells, cells[sample.y == 1])
        )
    risks = Proportions(divide_or_nan(weighted_events, total), divide_or_nan(total**2, squares))
    for level in np.flatnonzero(total) if sample.clusters is not None else ():
        residuals = sample.y - risks.value[level]
        risks.size[level] /= sample.compute_design_effect(weights * (level_index == level), residuals)
    return np.array([patients, events]), risks


def select_curve_points(risks: Floats) -> Floats:
    """Return up to `MAX_CURVE_POINTS` of `risks`, at evenly spaced ranks."""
    return select_at_even_ranks(risks, MAX_CURVE_POINTS)


def fit_loess_curve(risks: Floats, y: Floats, points: Floats, weights: Floats | None = None) -> Proportions:
    """Return the observed risk at `points`, from a tricube-weighted quadratic through the nearest 75% of the weight.

    A fitted value is the sum of l * y over patients, so its effective size is 1 / the sum of l^2. It is clipped to
    [0, 1]. Rows are taken as independent.
    """
    weights = resolve_weights(weights, len(y))
    compute_event_rate(y, weights)
    used = np.flatnonzero(weights > 0)
    order = used[np.argsort(risks[used])]
    observed, size, _ = _fit_loess(risks[order], y[order].astype(float), weights[order], np.array(points, dtype=float))
    return Proportions(np.clip(observed, 0, 1), size)


def estimate_calibration_curve(risks: Floats, sample: Sample, points: Floats) -> Proportions:
    """Return `fit_loess_curve` at the ascending `points`, with sizes that allow for repeated persons."""
    curve = fit_loess_curve(risks, sample.y, points, sample.weights)
    if sample.clusters is not None:
        order, coefficients = np.argsort(risks), np.empty(len(risks))
        ordered = risks[order], sample.y[order], sample.row_weights[order]
        residuals = np.nan_to_num(sample.y - np.interp(risks, points, curve.value))
        for index in np.flatnonzero(np.isfinite(curve.value)):
            coefficients[order] = _fit_loess(*ordered, points[index : index + 1].copy())[2]
            curve.size[index] /= sample.compute_design_effect(coefficients, residuals)
    return curve


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})
def _fit_loess(x: Floats, y: Floats, weights: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the fitted values and their sizes, and l (n,) of the last of `points`. `x` is ascending."""
    n = len(x)
    cumulative_weight = np.zeros(n + 1)
    for i in range(n):
        cumulative_weight[i + 1] = cumulative_weight[i] + weights[i]
    min_weight = np.floor(LOESS_SPAN * cumulative_weight[n] + 1e-5) - 1e-9
    fitted, sizes, kernel = np.empty(len(points)), np.empty(len(points)), np.empty(n)
    for k in range(len(points)):
        point, first, last = points[k], 0, n - 1
        while first < last:  # drop the farther end for as long as enough weight is left
            if point - x[first] > x[last] - point:
                if cumulative_weight[last + 1] - cumulative_weight[first + 1] < min_weight:
                    break
                first += 1
            else:
                if cumulative_weight[last] - cumulative_weight[first] < min_weight:
                    break
                last -= 1
        width = max(point - x[first], x[last] - point, 1e-300)
        while first > 0 and x[first - 1] == x[first]:
            first -= 1
        while last < n - 1 and x[last + 1] == x[last]:
            last += 1
        low, high = np.uint64(first), np.uint64(last + 1)  # unsigned, so that the sums are vectorised
        m0 = m1 = m2 = m3 = m4 = 0.0
        for i in range(low, high):
            u = (x[i] - point) / width
            closeness = 1 - abs(u * u * u)
            w = kernel[i] = weights[i] * closeness * closeness * closeness
            m0, m1, m2, m3, m4 = m0 + w, m1 + w * u, m2 + w * u * u, m3 + w * u * u * u, m4 + w * u * u * u * u
        moments, intercept = np.empty((3, 3)), np.zeros(3)
        for row in range(3):
            for column in range(3):
                moments[row, column] = (m0, m1, m2, m3, m4)[row + column]
        intercept[0] = 1
        a = solve_system(factorise_matrix(moments), intercept)
        total = squares = 0.0
        for i in range(low, high):
            u = (x[i] - point) / width
            coefficient = kernel[i] = kernel[i] * (a[0] + u * (a[1] + u * a[2]))
            total += coefficient * y[i]
            squares += coefficient * coefficient
        fitted[k], sizes[k] = (total, 1 / squares) if squares > 0 else (np.nan, np.nan)
        if k == len(points) - 1:
            kernel[:first] = kernel[last + 1 :] = 0
    return fitted, sizes, kernel
