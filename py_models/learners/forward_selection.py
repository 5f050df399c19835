"""Forward selection by Akaike's information criterion."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from py_models.learners.lasso import tune_lasso
from py_models.learners.logistic import LinearFit, PenaltyPath, TrainingSet, fit_unpenalised
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.logistic import LogisticFit, fit_logistic

# Each step fully fits this many predictors, the best by the score test; and all of them before selection stops.
N_FULL_FITS = 5

Group = tuple[str, ...]


def fit_forward_aic(training: TrainingSet, path: PenaltyPath | None = None) -> LinearFit:
    """Fit the first `max_predictors` predictors to enter. Given a lasso's `path`, only those that it selects count."""
    groups = training.variables
    entered = _select_forward(training.x, training.y, training.weights * training.sample.effective_fraction, groups)
    candidates = np.flatnonzero(path.coefficients[path.best, 1:]).tolist() if path else entered
    allowed = {group for j in candidates for group in (groups[j], *((name,) for name in groups[j]))}
    ranked = [group for group in dict.fromkeys(groups[j] for j in entered) if group in allowed]
    columns = [j for j in sorted(entered) if groups[j] in ranked[: training.config.max_predictors]]
    return fit_unpenalised(training, np.array(columns, dtype=np.int64), path)


def fit_lasso_and_aic(training: TrainingSet) -> LinearFit:
    """Fit the predictors that both the lasso and forward selection choose."""
    path = tune_lasso(training.x, training.y, training.weights, training.folds, training.config.tune_by)
    return fit_forward_aic(training, path)


def _select_forward(x: Floats, y: Floats, weights: Floats, groups: Sequence[Group]) -> list[int]:
    """Return the selected columns of `x` (n, p), in order of entry.

    `groups` names the predictors behind each column. A predictor's columns enter together, and an interaction
    only after its predictors.
    """
    pending = {group: [j for j, column_group in enumerate(groups) if column_group == group] for group in groups}
    chosen: list[int] = []
    current = fit_logistic(x[:, chosen], y, weights)
    while pending:
        allowed = [group for group in pending if len(group) == 1 or not any((name,) in pending for name in group)]
        gains = _compute_score_test_gains(x, y, weights, chosen, current, [pending[group] for group in allowed])
        ranked = [allowed[index] for index in np.argsort(-gains, kind="stable")]
        best, entering = current, None
        for rank, group in enumerate(ranked):
            if rank == N_FULL_FITS and entering:
                break
            start = np.append(current.coefficients, np.zeros(len(pending[group])))
            try:
                fit = fit_logistic(x[:, chosen + pending[group]], y, weights, start=start, firth="if_separated")
            except NotComputable:  # an addition that cannot be estimated does not enter
                continue
            if fit.aic < best.aic:
                best, entering = fit, group
        if entering is None:
            break
        current, chosen = best, chosen + pending.pop(entering)
    return chosen


def _compute_score_test_gains(
    x: Floats, y: Floats, weights: Floats, chosen: list[int], fit: LogisticFit, additions: list[list[int]]
) -> Floats:
    """Return the decrease in AIC that the score test predicts for each of `additions`: U' inv(V) U - 2 * columns."""
    risks = expit(fit.predict_logits(x[:, chosen]))
    curvatures = weights * np.maximum(risks * (1 - risks), 1e-12)
    centred = x - np.average(x, axis=0, weights=curvatures)
    information = (centred.T * curvatures) @ centred
    scale = np.sqrt(information.diagonal())
    information /= np.outer(scale, scale)
    scores = centred.T @ (weights * (y - risks)) / scale
    explained = np.linalg.lstsq(information[np.ix_(chosen, chosen)], information[chosen])[0]
    remaining = information - information[:, chosen] @ explained
    return np.array(
        [scores[j] @ np.linalg.lstsq(remaining[np.ix_(j, j)], scores[j])[0] - 2 * len(j) for j in additions]
    )
