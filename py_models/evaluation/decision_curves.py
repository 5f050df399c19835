"""Net benefit: true positives per patient, less false positives weighted by the odds at the threshold."""

import numpy as np
from scipy.special import expit

from py_models.evaluation.endpoint import Sample
from py_models.evaluation.thresholds import classify_scores, compute_mean_accuracy
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.logistic import fit_logistic

THRESHOLDS = np.arange(51) / 100
FINE_THRESHOLDS = np.arange(1, 1000) / 1000


def get_net_benefit(true_positives: Floats | float, false_positives: Floats | float, thresholds: Floats) -> Floats:
    """Return TP - FP t / (1 - t) at each of `thresholds`, in the unit of the counts."""
    return true_positives - false_positives * thresholds / (1 - thresholds)


def compute_net_benefit(
    risks: Floats, y: Floats, weights: Floats | None = None, thresholds: Floats = THRESHOLDS
) -> Floats:
    """Return the net benefit of treating those whose risk is at least t, for each t of the ascending `thresholds`."""
    counts = classify_scores(risks, y, thresholds, weights)
    total = len(y) if weights is None else weights.sum()
    return get_net_benefit(counts.true_positives, counts.false_positives, thresholds) / total


def compute_decision_curve(risks: Floats, sample: Sample, thresholds: Floats = THRESHOLDS) -> dict[str, Floats]:
    """Return the columns of `decision_curves` at the ascending `thresholds`, averaged over `risks` (sets, n)."""
    rate, accuracy = sample.compute_event_rate(), compute_mean_accuracy(risks, sample, thresholds)
    benefit = get_net_benefit(rate * accuracy["sensitivity"], (1 - rate) * (1 - accuracy["specificity"]), thresholds)
    treat_all = get_net_benefit(rate, 1 - rate, thresholds)
    columns = {"net_benefit": benefit, "net_benefit_treat_all": treat_all, "gain_over_treat_all": benefit - treat_all}
    return {"threshold": thresholds, **columns, **accuracy}


def recalibrate_scores(scores: Floats, sample: Sample) -> Floats:
    """Return the risks of a logistic fit to each set of `scores` (sets, n).

    A negative slope would reverse the declared direction, so such a set predicts the event rate for everyone.
    """
    risks = np.full(scores.shape, sample.compute_event_rate())
    for index, values in enumerate(scores):
        fit = fit_logistic(values, sample.y, sample.weights, firth="if_separated")
        if fit.coefficients[1] > 0:
            risks[index] = expit(fit.predict_logits(values))
    return risks


def find_useful_thresholds(risks: Floats, sample: Sample) -> tuple[float, float]:
    """Return the ends of the run of thresholds where `risks` (sets, n) gain most over treating everyone or nobody."""
    curve = compute_decision_curve(risks, sample, FINE_THRESHOLDS)
    gains = np.minimum(curve["net_benefit"], curve["gain_over_treat_all"])
    runs = np.flatnonzero(np.diff(gains > 1e-12, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        raise NotComputable("at no threshold does the model beat both defaults")
    start, end = max(runs, key=lambda run: gains[run[0] : run[1]].sum())
    return FINE_THRESHOLDS[start], FINE_THRESHOLDS[end - 1]
