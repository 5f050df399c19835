"""What a model gains over the model nested in it: a marker over clinical predictors, or a spline over a line."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from py_models.evaluation.decision_curves import compute_net_benefit
from py_models.evaluation.discrimination import compute_auc
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.optimism import correct_optimism
from py_models.evaluation.pooling import pool_estimates
from py_models.evaluation.predictions import APPARENT, BOOTSTRAP_CORRECTED, Predictions
from py_models.evaluation.reclassification import compute_nri
from py_models.evaluation.thresholds import is_at_or_above
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate, get_no_interval_reason
from py_models.stats.splines import build_spline_basis, select_knots
from py_models.tables.results import Row

NRI = {"nri_events": (-1, 1), "nri_non_events": (-1, 1), "nri": (-2, 2)}
# The bounds of each statistic, in the order of `GainScorer.compute_gains`. The first two are the sides of `auc`.
GAINS: dict[str, tuple[float, float]] = {
    "model": (0, 1),
    "comparator": (0, 1),
    "auc": (-1, 1),
    **NRI,
    **{f"continuous_{name}": bounds for name, bounds in NRI.items()},
    "net_benefit": (-math.inf, math.inf),
}
SPLINE_KNOTS = 3


@dataclass(frozen=True)
class GainScorer:
    """Point estimates of `GAINS`, for use in a worker. Reclassification and net benefit are read at `threshold`."""

    endpoint: Endpoint
    threshold: float

    def compute_gains(self, new: Floats, old: Floats, counts: Floats) -> Floats:
        """Compare the risks `new` and `old` (n,) under the resample weights `counts`."""
        y, weights = self.endpoint.y, counts * self.endpoint.compute_censoring_weights(counts)
        aucs = [compute_auc(risks, y, weights) for risks in (new, old)]
        benefits = [compute_net_benefit(risks, y, weights, np.array([self.threshold]))[0] for risks in (new, old)]
        crossings = is_at_or_above(new, self.threshold).astype(float) - is_at_or_above(old, self.threshold)
        moves = np.sign(np.round(new - old, 9))  # rounded, so that a coefficient of zero moves nobody
        nri = [*compute_nri(crossings, y, weights), *compute_nri(moves, y, weights)]
        return np.array([*aucs, aucs[0] - aucs[1], *nri, benefits[0] - benefits[1]])


def estimate_gains(
    evaluator: Evaluator, new: Predictions, old: Predictions, apparent: Floats, resampled: Floats
) -> dict[str, dict[str, Estimate]]:
    """Return `GAINS` by evaluation. Intervals are the bootstrap's, except for the apparent AUCs, which are DeLong's.

    `resampled` (resamples, 2, gains) holds the gains of the refitted models in their resample, then in the cohort.
    """
    gains: dict[str, dict[str, Estimate]] = {APPARENT: {}, BOOTSTRAP_CORRECTED: {}}
    for (name, bounds), value, (in_resample, in_cohort) in zip(GAINS.items(), apparent, resampled.T, strict=True):
        finite = in_resample[np.isfinite(in_resample)]
        std_error = finite.std(ddof=1) if len(finite) > max(len(resampled) / 2, 1) and np.ptp(finite) else math.nan
        gains[APPARENT][name] = build_wald_estimate(value, std_error).clip_interval(bounds)
        with suppress(NotComputable):
            corrected = correct_optimism(value, in_resample - in_cohort, bounds).value
            gains[BOOTSTRAP_CORRECTED][name] = build_wald_estimate(corrected, std_error).clip_interval(bounds)
    [paired] = evaluator.compare_aucs([(new, old)])
    gains[APPARENT] |= {"model": paired.auc, "comparator": paired.comparator_auc, "auc": paired.difference}
    return gains


def build_gain_rows(gains: dict[str, Estimate], y: Floats, threshold: float, note: str | None) -> list[Row]:
    """Return the rows of `model_comparisons` for one evaluation's `gains`, in a sample with the outcomes `y`."""
    if no_interval_reason := get_no_interval_reason(y):
        gains = {name: replace(gain, lower=math.nan, upper=math.nan) for name, gain in gains.items()}
    rows = []
    for name in (name for name in gains if name not in ("model", "comparator")):
        row: Row = {"metric": name, **gains[name].to_columns(), "reason": note}
        if math.isnan(gains[name].lower):
            row["reason"] = no_interval_reason or "no interval: too few resamples, or a value that does not vary"
        elif name.startswith("continuous"):
            row["reason"] = "the continuous form leans above zero for a useless marker, even when corrected"
        if name in (*NRI, "net_benefit"):
            row["risk_threshold"] = threshold
        for side in ("model", "comparator") if name == "auc" else ():
            auc = gains[side]
            row |= {f"{side}_estimate": auc.value, f"{side}_lower": auc.lower, f"{side}_upper": auc.upper}
        rows.append(row)
    return rows


def add_linearity_check(evaluator: Evaluator, predictor: Predictions) -> None:
    """Compare `predictor` with its restricted cubic spline, by their AUCs and the Wald test of the cubic term."""
    sample = evaluator.select_sample(predictor)
    key = evaluator.get_key(predictor) | {"evaluation": APPARENT, "comparison": "linearity", "comparator": "linear"}
    try:
        columns = _compare_with_spline(sample.select(predictor.scores), sample)
    except NotComputable as error:
        columns = {"reason": str(error)}
    evaluator.results.add_row("model_comparisons", **key, **sample.sizes, **columns)


def _compare_with_spline(sets: Floats, sample: Sample) -> Row:
    knots, cubic_terms, aucs = select_knots(sets.ravel(), SPLINE_KNOTS), [], []
    for values in sets:
        if len(knots) == 0 or (fit := sample.fit_logistic(basis := build_spline_basis(values, knots))).aliased.any():
            raise NotComputable("too few distinct values for a spline")
        cubic_terms.append(fit.get_estimate(2))
        aucs.append([compute_auc(scores, sample.y, sample.weights) for scores in (fit.predict_logits(basis), values)])
    (spline, linear), test = np.mean(aucs, axis=0), pool_estimates(cubic_terms, complete_df=sample.n_persons - 3)
    columns = {"model_estimate": spline, "comparator_estimate": linear, "estimate": spline - linear}
    return columns | {"p_value": test.p_value}
