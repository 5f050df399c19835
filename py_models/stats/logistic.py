"""Logistic regression by Newton's method, with Firth's correction for separated data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numba import njit
from scipy.linalg import solve_triangular
from scipy.special import expit

from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.cholesky import factorise_matrix, solve_system
from py_models.stats.clustering import compute_sandwich, compute_small_sample_factor, has_repeated_persons
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate, compute_event_rate, resolve_weights

MAX_ITERATIONS = 100
MAX_FIRTH_ITERATIONS = 1000
MAX_HALVINGS = 60
# The Newton decrement g'H^-1 g is the squared step in standard errors; the step after this one is near 1e-10.
DECREMENT_TOLERANCE = 1e-10
# Under separation the likelihood flattens while some logit still moves by about 1 at every step.
SEPARATED_STEP = 0.1
# A large sample starts from the fit to every 16th row, which saves about half the steps.
LARGE_SAMPLE, THINNING = 20_000, 16


class Separation(NotComputable):
    """The likelihood has no maximum: some combination of the predictors splits events from non-events."""


@dataclass(frozen=True)
class LogisticFit:
    """Element 0 of every array is the intercept; element j + 1 belongs to column j."""

    coefficients: Floats  # zero where aliased, so that predictions need no special case
    aliased: Bools  # constant, or a combination of earlier columns
    deviance: float  # -2 ln(likelihood), without Firth's penalty
    is_firth: bool
    find_covariance: Callable[[], Floats]  # deferred, because resampling loops need only the coefficients

    @cached_property
    def covariance(self) -> Floats:
        """(1 + p, 1 + p), with NaN in the rows and columns of aliased terms."""
        return self.find_covariance()

    @property
    def std_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def aic(self) -> float:
        return self.deviance + 2 * int(np.sum(~self.aliased))

    def get_estimate(self, index: int) -> Estimate:
        return build_wald_estimate(float(self.coefficients[index]), math.sqrt(self.covariance[index, index]))

    def predict_logits(self, x: Floats) -> Floats:
        return self.coefficients[0] + _as_columns(x) @ self.coefficients[1:]


def fit_logistic(
    x: Floats,
    y: Floats,
    counts: Floats | None = None,
    *,
    weights: Floats | None = None,
    persons: Ints | None = None,
    offset: Floats | None = None,
    start: Floats | None = None,
    firth: Literal["never", "if_separated", "always"] = "never",
) -> LogisticFit:
    """Fit logit P(y = 1) = offset + b0 + x b, for `x` (n, p) or (n,) without a column of ones; p may be 0.

    `counts` (n,) are frequency weights, such as a resample's: a count of 2 is the same as two independent copies.
    `weights` (n,) are censoring or class weights, whose scale adds no information. `persons` (n,) identifies clusters.
    The covariance is the sandwich if `weights` is given or a person has several rows, else the inverse information.
    `start` is an earlier fit's coefficients. Raises `Separation` for separated data if `firth` is "never".
    """
    x, y, counts = _as_columns(x), np.ascontiguousarray(y, dtype=np.float64), resolve_weights(counts, len(y))
    offset = np.zeros(len(y)) if offset is None else np.ascontiguousarray(offset, dtype=np.float64)
    row_weights = counts if weights is None else counts * weights
    if not (is_used := row_weights > 0).all():
        x, persons = x.compress(is_used, axis=0), None if persons is None else persons[is_used]
        y, counts, row_weights, offset = y[is_used], counts[is_used], row_weights[is_used], offset[is_used]
    compute_event_rate(y, row_weights)
    if not (np.isfinite(x).all() and np.isfinite(offset).all()):
        raise NotComputable("a predictor is missing or infinite")

    design, means, aliased = _build_centered_design(x, row_weights)
    problem = (design, y, row_weights, offset)
    is_firth = firth == "always"
    if not is_firth:
        initial_beta = np.empty(0)
        if start is not None:
            initial_beta = start[~aliased].astype(np.float64)
            initial_beta[0] += means @ initial_beta[1:]
        elif len(y) > LARGE_SAMPLE:
            initial_beta = _fit_thinned_sample(*problem)
        converged, beta, deviance, information = maximise_likelihood(*problem, initial_beta)
        if not converged and firth == "never":
            raise Separation("the predictors separate events from non-events, so the fit has no finite solution")
        is_firth = not converged
    if is_firth:
        beta, deviance, information = _fit_firth(*problem)

    def compute_covariance() -> Floats:
        covariance = np.linalg.inv(information).astype(np.float64)
        if weights is not None or has_repeated_persons(persons):
            residuals = row_weights / counts * (y - expit(offset + beta @ design))
            residuals *= compute_small_sample_factor(persons, counts)
            covariance = compute_sandwich(covariance @ (design * residuals), persons, counts)
        return _uncenter_covariance(covariance, means, aliased)

    coefficients = np.zeros(len(aliased))
    coefficients[~aliased] = beta
    coefficients[0] -= means @ beta[1:]
    return LogisticFit(coefficients, aliased, deviance, is_firth, compute_covariance)


def _uncenter_covariance(centered: Floats, means: Floats, aliased: Bools) -> Floats:
    """Transform the covariance of the centred design's coefficients to that of the original columns."""
    transform = np.eye(len(aliased))[:, ~aliased]
    transform[0, 1:] = -means
    covariance = transform @ centered @ transform.T
    covariance[aliased] = covariance[:, aliased] = np.nan
    return covariance


def _as_columns(x: Floats) -> Floats:
    return x[:, None] if x.ndim == 1 else x


def _build_centered_design(x: Floats, weights: Floats) -> tuple[Floats, Floats, Bools]:
    """Return the transposed design (ones, then the centred non-aliased columns), their means and the aliased mask."""
    design = np.ones((x.shape[1] + 1, len(x)))
    # Subtracting the first row makes a constant column exactly zero.
    np.subtract(x.T, x[0][:, None], out=design[1:], dtype=np.float64)
    shifts = design[1:] @ weights / weights.sum()
    design[1:] -= shifts[:, None]
    aliased = factorise_matrix((design * weights) @ design.T).diagonal() == 0
    return design[~aliased] if aliased.any() else design, (x[0] + shifts)[~aliased[1:]], aliased


def _fit_thinned_sample(*arrays: Floats) -> Floats:
    design, y, weights, offset = (np.ascontiguousarray(values[..., ::THINNING]) for values in arrays)
    converged, beta, _, _ = maximise_likelihood(design, y, weights, offset, np.empty(0))
    return beta if converged else np.empty(0)


@njit(nogil=True, cache=True)
def maximise_likelihood(
    design: Floats, y: Floats, weights: Floats, offset: Floats, initial_beta: Floats
) -> tuple[bool, Floats, float, Floats]:
    """Return whether the fit converged, the coefficients, the deviance and the information matrix.

    `design` is (1 + p, n): ones, then centred columns. `initial_beta` is overwritten; empty means no warm start.
    """
    if len(initial_beta):
        converged, deviance, information = _run_newton(design, y, weights, offset, initial_beta)
        if converged:
            return converged, initial_beta, deviance, information
    # A poor warm start can fail as separation does, so retry from the null model.
    beta = _initialise_coefficients(len(design), y, weights, offset)
    converged, deviance, information = _run_newton(design, y, weights, offset, beta)
    return converged, beta, deviance, information


@njit(nogil=True, cache=True, error_model="numpy")
def _initialise_coefficients(size: int, y: Floats, weights: Floats, offset: Floats) -> Floats:
    beta, events, non_events = np.zeros(size), 0.0, 0.0
    for i in range(len(y)):
        events += weights[i] * y[i]
        non_events += weights[i] * (1 - y[i])
    beta[0] = np.log(events / non_events) - np.dot(weights, offset) / (events + non_events)
    return beta


@njit(nogil=True, cache=True)
def _evaluate_deviance(logits: Floats, y: Floats, weights: Floats, residuals: Floats, curvatures: Floats) -> float:
    """Return the deviance; fill `residuals` with w (y - p) and `curvatures` with w p (1 - p), without cancellation."""
    deviance, product = 0.0, 1.0
    for i in range(len(y)):
        odds = np.exp(-abs(logits[i]))
        modal_probability, sign = 1 / (1 + odds), np.copysign(1.0, logits[i])
        is_misclassified = 0.5 + sign * (0.5 - y[i])
        deviance += weights[i] * is_misclassified * abs(logits[i])
        if weights[i] == 1:  # one logarithm of a product is faster than a logarithm for each row
            product *= 1 + odds
            if product > 1e100:
                deviance, product = deviance + np.log(product), 1.0
        else:
            deviance += weights[i] * np.log(1 + odds)
        residuals[i] = weights[i] * sign * (odds * modal_probability - is_misclassified)
        curvatures[i] = weights[i] * odds * modal_probability * modal_probability
    return 2 * (deviance + np.log(product))


@njit(nogil=True, cache=True)
def _run_newton(design: Floats, y: Floats, weights: Floats, offset: Floats, beta: Floats) -> tuple[bool, float, Floats]:
    """Update `beta` in place by Newton steps. Return whether it converged, the deviance and the information matrix."""
    size, n = design.shape
    logits, trial, residuals, curvatures = np.dot(beta, design), np.empty(n), np.empty(n), np.empty(n)
    weighted = np.empty((size, n))
    for i in range(n):
        logits[i] += offset[i]
    deviance = _evaluate_deviance(logits, y, weights, residuals, curvatures)
    decrement = np.inf
    for _ in range(MAX_ITERATIONS):
        for j in range(size):
            for i in range(n):
                weighted[j, i] = design[j, i] * curvatures[i]
        information = np.dot(weighted, design.T)
        lower = factorise_matrix(information)
        for j in range(size):
            if lower[j, j] == 0:
                return False, deviance, information
        if decrement < DECREMENT_TOLERANCE:
            return True, deviance, information
        gradient = np.dot(design, residuals)
        step = solve_system(lower, gradient)
        logit_steps = np.dot(step, design)
        decrement = np.dot(gradient, step)
        if decrement < DECREMENT_TOLERANCE:
            for i in range(n):
                if abs(logit_steps[i]) > SEPARATED_STEP:
                    return False, deviance, information
        step_size, previous_deviance = 2.0, deviance
        for _ in range(MAX_HALVINGS):
            step_size /= 2
            for i in range(n):
                trial[i] = logits[i] + step_size * logit_steps[i]
            deviance = _evaluate_deviance(trial, y, weights, residuals, curvatures)
            if deviance <= previous_deviance * (1 + 1e-10):
                break
        logits, trial = trial, logits
        for j in range(size):
            beta[j] += step_size * step[j]
    return False, deviance, information


def _fit_firth(design: Floats, y: Floats, weights: Floats, offset: Floats) -> tuple[Floats, float, Floats]:
    """Maximise ln(likelihood) + ln|information| / 2, whose gradient is X'(w (y - p) + h (1/2 - p)) for leverages h."""
    beta = _initialise_coefficients(len(design), y, weights, offset)
    residuals, curvatures = np.empty(len(y)), np.empty(len(y))
    step, best = np.zeros(len(beta)), np.inf
    for _ in range(MAX_FIRTH_ITERATIONS):
        logits = offset + (beta + step) @ design
        deviance = _evaluate_deviance(logits, y, weights, residuals, curvatures)
        information = (design * curvatures) @ design.T
        lower = factorise_matrix(information)
        penalised = deviance - 2 * np.log(lower.diagonal()).sum() if lower.diagonal().all() else np.nan
        if not penalised <= best + 1e-12 * abs(best):
            step /= 2
            continue
        beta, best = beta + step, penalised
        whitened = solve_triangular(lower, design, lower=True, check_finite=False)
        leverages = curvatures * np.einsum("ji,ji->i", whitened, whitened)
        gradient = design @ (residuals + leverages * (0.5 - expit(logits)))
        # The penalty acts as h extra patients on each row; counting them keeps steps from overshooting.
        step = solve_system(factorise_matrix((design * (curvatures * (1 + leverages / weights))) @ design.T), gradient)
        if gradient @ step < 1e-18:
            return beta, deviance, information
    raise NotComputable("Firth's logistic regression did not converge")
