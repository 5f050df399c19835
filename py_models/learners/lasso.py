"""The logistic lasso, with its penalty chosen by cross-validation."""

from itertools import pairwise
from typing import Literal

import numpy as np
from numba import njit

from py_models.evaluation.discrimination import compute_ordered_auc
from py_models.learners.logistic import LinearFit, PenaltyPath, TrainingSet, fit_unpenalised
from py_models.stats.arrays import Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.lasso_path import fit_lasso_path

# A term that moves the log odds this far over two standard deviations, or as an indicator, suggests separation.
SEPARATION_LOG_ODDS = 7
_TIE_TOLERANCE = 1e-12


def fit_lasso(training: TrainingSet) -> LinearFit:
    """Return the tuned lasso, or Firth's fit of its selected columns if they separate the classes."""
    path = tune_lasso(training.x, training.y, training.weights, training.folds, training.config.tune_by)
    coefficients = path.coefficients[path.best]
    columns, sizes = np.flatnonzero(coefficients[1:]), np.abs(coefficients[1:])
    is_separation_suspected = np.any(sizes * 2 * training.std_devs > SEPARATION_LOG_ODDS) or any(
        np.isin(training.x[:, j], (0, 1)).all() for j in np.flatnonzero(sizes > SEPARATION_LOG_ODDS)
    )
    if is_separation_suspected and (refit := fit_unpenalised(training, columns, path)).is_firth:
        return refit
    return LinearFit(columns, coefficients[np.append(0, columns + 1)], path=path)


def tune_lasso(x: Floats, y: Floats, weights: Floats, folds: Ints, tune_by: Literal["auc", "deviance"]) -> PenaltyPath:
    """Cross-validate the path of `x` (n, p), which has no intercept. Rows of weight zero are ignored.

    The folds' criteria are averaged by their weight. Ties in the AUC, which ignores shrinkage, go to the deviance.
    """
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(folds[rows], kind="stable")]
    x, y, weights = x.T.take(rows, axis=1).T, y[rows], weights[rows]
    sizes = np.unique(folds[rows], return_counts=True)[1]
    if len(sizes) < 2:
        raise NotComputable("too few patients to cross-validate the penalty")
    path = fit_lasso_path(x, y, weights, sizes)
    parts = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes)])]
    held_out = [path.coefficients[:, fit, 1:] @ x[part].T for fit, part in enumerate(parts, start=1)]

    def compute_deviance(penalties: Ints) -> Floats:
        logits = np.hstack(
            [scores[penalties] + path.coefficients[penalties, fit, :1] for fit, scores in enumerate(held_out, start=1)]
        )
        return 2 * np.logaddexp(0, (1 - 2 * y) * logits) @ weights / weights.sum()

    if tune_by == "deviance":
        criterion = compute_deviance(np.arange(len(path.penalties)))
        best = np.argmin(criterion)
    else:
        aucs = [
            _compute_aucs(s, np.argsort(s), y[part], weights[part]) for s, part in zip(held_out, parts, strict=True)
        ]
        # A fold with one class has no AUC.
        fold_weights = np.array([weights[part].sum() * np.ptp(y[part]) for part in parts])
        if not fold_weights.any():
            raise NotComputable("too few patients to cross-validate the penalty")
        criterion = fold_weights @ np.nan_to_num(aucs) / fold_weights.sum()
        tied = np.flatnonzero(criterion >= criterion.max() - _TIE_TOLERANCE)
        best = tied[np.argmin(compute_deviance(tied))]
    return PenaltyPath(path.penalties, path.coefficients[:, 0], criterion, int(best))


@njit(nogil=True, cache=True)
def _compute_aucs(scores: Floats, orders: Ints, y: Floats, weights: Floats) -> Floats:
    aucs = np.empty(len(scores))
    for k in range(len(scores)):
        aucs[k] = compute_ordered_auc(scores[k], y, weights, orders[k])
    return aucs
