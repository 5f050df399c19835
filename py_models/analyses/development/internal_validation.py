"""Repeats the whole fitting procedure in bootstrap resamples, in nested folds, and without each site."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from py_models.analyses.development.settings import Develop
from py_models.analyses.inputs import AnalysisInput
from py_models.evaluation.calibration import select_curve_points
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.metrics import METRICS
from py_models.evaluation.optimism import ResampleScorer
from py_models.evaluation.predictions import APPARENT, Predictions
from py_models.learners.omics_search import OmicsSearch, SearchFit
from py_models.learners.resampling import Bootstrap, Folds, Resample, refit_learner, stack_summaries
from py_models.stats.arrays import Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.resampling import Resampler
from py_models.tables.common import EVALUATION, FITTED_MODEL, REASON
from py_models.tables.messages import Message, join_messages
from py_models.tables.table import INTEGER, Key, Measure, declare_table

CROSS_VALIDATED, LEAVE_ONE_SITE_OUT = "cross_validated", "leave_one_site_out"
# Each patient's risk is kept for as many resamples as fit in _MAX_STORED_RISKS values, and for at least 200.
_MAX_STORED_RISKS, _MIN_STORED_RESAMPLES = 25_000_000, 200

OUT_OF_FOLD = declare_table(
    "out_of_fold_predictions",
    "Each training patient's prediction by the model that was fitted without their fold or site.",
    FITTED_MODEL,
    EVALUATION,
    Key("repeat", "The repeat, from 0.", INTEGER),
    Key("fold", "The fold, or the site's index in sorted order; null if the whole evaluation failed.", INTEGER),
    Key("row_index", "The patient's index in the main cohort; null in a row that has a reason.", INTEGER),
    Measure("logit", "The predicted log odds."),
    REASON.with_description("Why no model was fitted."),
    schema=None,
).name


@dataclass(frozen=True)
class Replicate:
    """What is kept of one bootstrap resample."""

    optimism: Floats
    columns: Ints  # those selected for the clinical model
    risks: NDArray[np.float32] | None
    features: Mapping[str, list[str]]  # those selected for each omics model, if the search was repeated
    out_of_bag: Floats | None  # (2, metrics) under median and chained imputation, if they were compared


@dataclass(frozen=True)
class InternalValidation:
    """`search` binds the patients of `evaluator`, whose results receive every row."""

    inputs: AnalysisInput[Develop]
    evaluator: Evaluator
    search: OmicsSearch

    def run_bootstrap(self, logits: Floats) -> list[Replicate]:
        """Write the metrics of the apparent `logits` less their optimism. Return the resamples that gave a model."""
        settings, endpoint = self.inputs.settings, self.search.pipeline.endpoint
        count = max(settings.bootstraps, settings.imputation_bootstraps)
        plan = Bootstrap(Resampler(endpoint.persons), count, self.inputs.seed)
        scorer = ResampleScorer(endpoint, select_curve_points(expit(logits)))
        search_count = min(settings.omics.bootstraps, settings.bootstraps) if settings.omics else 0
        summarise = partial(_summarise_bootstrap, plan, scorer, search_count, settings.imputation_bootstraps)
        summaries = refit_learner(self.search, plan, summarise, workers=self.inputs.workers)
        if settings.imputation_bootstraps:
            pairs = [each.out_of_bag for each in summaries if isinstance(each, Replicate)]
            self._add_imputation_comparisons([pair for pair in pairs if pair is not None])
        if summaries := summaries[: settings.bootstraps]:
            optimism = [each.optimism if isinstance(each, Replicate) else each for each in summaries]
            cohort_logits = np.full(len(self.evaluator.mask), np.nan)
            cohort_logits[self.evaluator.mask] = logits
            self.evaluator.add_corrected_metrics(
                Predictions.from_logits(self.search.name, APPARENT, cohort_logits),
                scorer.compute_metrics(logits),
                stack_summaries(optimism, (scorer.size,)),
                scorer.curve_points,
            )
        return [each for each in summaries if isinstance(each, Replicate)]

    def cross_validate(self) -> dict[str, Floats | Ints]:
        """Write the out-of-fold predictions. Return the first repeat's as columns of `prediction_stability`."""
        settings, pipeline = self.inputs.settings, self.search.pipeline
        if not settings.repeats:
            reason = Message("no_repeats", "cross-validation is switched off, by repeats: 0")
            self._add_failure(self.search.name, CROSS_VALIDATED, reason)
            return {}
        persons = pipeline.endpoint.persons
        fold_count = min(settings.outer_folds, pipeline.count_minority_class(np.ones(len(persons))) // 2)
        folds = Folds.draw_repeats(persons, pipeline.strata, fold_count, settings.repeats, self.inputs.seed)
        logits = self._predict_out_of_fold(folds, CROSS_VALIDATED, "no model could be fitted in a fold")
        columns = {"fold": folds.assignments[0] + 1, "cross_validated_risk": expit(logits[0])}
        return {} if np.isnan(logits).any() else columns

    def leave_sites_out(self) -> None:
        names, sites = np.unique(self.evaluator.cohort.get_labels("site")[self.evaluator.mask], return_inverse=True)
        if len(names) < 2:
            self._add_failure(self.search.name, LEAVE_ONE_SITE_OUT, "fewer than two sites")
            return
        folds = Folds.from_groups(sites, self.search.pipeline.endpoint.persons, self.inputs.seed, "sites")
        self._predict_out_of_fold(folds, LEAVE_ONE_SITE_OUT, "the other sites give no model")

    def _predict_out_of_fold(self, folds: Folds, evaluation: str, failure_prefix: str) -> Floats:
        """Write each model's predictions, and return the clinical model's as (repeats, n)."""
        has_omics, name = evaluation == CROSS_VALIDATED, self.search.name
        summarise, results = partial(_predict_test_rows, has_omics), self.evaluator.results
        summaries = refit_learner(self.search, folds, summarise, workers=self.inputs.workers)
        repeats, rows = np.broadcast_arrays(np.arange(len(folds.labels))[:, None], np.flatnonzero(self.evaluator.mask))
        keys = {"repeat": repeats.ravel(), "fold": folds.assignments.ravel(), "row_index": rows.ravel()}
        logits = {}
        for model in (name, *(model for pool in self.search.pools if has_omics for model in pool.has_clinical_terms)):
            by_fold = [each if isinstance(each, NotComputable) else each[model] for each in summaries]
            logits[model] = folds.concatenate(by_fold)
            results.add_rows(OUT_OF_FOLD, model=model, evaluation=evaluation, **keys, logit=logits[model].ravel())
            for index, error in enumerate(by_fold):
                if isinstance(error, NotComputable):
                    reason = join_messages(": ", [failure_prefix, str(error)])
                    self._add_failure(model, evaluation, reason, *divmod(index, folds.fold_count))
        return logits[name]

    def _add_failure(self, model: str, evaluation: str, reason: str, repeat: int = 0, fold: int | None = None) -> None:
        key = {"model": model, "evaluation": evaluation, "repeat": repeat, "fold": fold}
        self.evaluator.results.add_row(OUT_OF_FOLD, **key, reason=reason)

    def _add_imputation_comparisons(self, pairs: list[Floats]) -> None:
        """Write the mean and the middle 95% of each out-of-bag metric, and of the difference between the methods."""
        settings = self.inputs.settings
        key = {"model": self.search.name, "dataset": settings.dataset, "outcome": settings.outcome}
        key |= {"evaluation": "out_of_bag", "comparison": "imputation", "comparator": "chained"}
        for metric, values in zip(METRICS, np.reshape(pairs, (-1, 2, len(METRICS))).T, strict=True):
            median, chained = values[:, np.isfinite(values[0] - values[1])]
            row = {**key, "metric": metric, "n_bootstraps": len(median)}
            if len(median):
                row |= _summarise_draws(median, "model_estimate", "model_lower", "model_upper")
                row |= _summarise_draws(chained, "comparator_estimate", "comparator_lower", "comparator_upper")
                row |= _summarise_draws(median - chained, "estimate", "ci_lower", "ci_upper")
            else:
                row["reason"] = "it could not be computed in any resample"
            self.evaluator.results.add_row("model_comparisons", **row)


def compute_instability(risks: Floats, replicates: list[Replicate]) -> dict[str, Floats]:
    """Return the middle 95% of each patient's risks under the resamples' models, and their distance from `risks`."""
    if not len(others := np.array([each.risks for each in replicates if each.risks is not None])):
        return {}
    lower, upper = np.quantile(others, [0.025, 0.975], axis=0)
    distance = sum(np.abs(other - risks) for other in others) / len(others)
    return {"risk_lower": lower, "risk_upper": upper, "mean_absolute_difference": distance}


def _summarise_draws(draws: Floats, *columns: str) -> dict[str, float]:
    return dict(zip(columns, (draws.mean(), *np.quantile(draws, [0.025, 0.975])), strict=True))


def _summarise_bootstrap(
    plan: Bootstrap,
    scorer: ResampleScorer,
    search_count: int,
    comparison_count: int,
    fit: SearchFit,
    resample: Resample,
) -> Replicate:
    """The first `search_count` resamples repeat the omics search, and the first `comparison_count` both imputations."""
    logits, index, pipeline = fit.clinical.predictions, resample.index, fit.search.pipeline

    def score_out_of_bag(imputation: str) -> Floats:
        other = fit.clinical
        if imputation != pipeline.config.imputation:
            try:  # the stream is drawn again, so that both methods get the same tuning folds
                other = pipeline.replace_imputation(imputation).fit(resample.weights, plan.draw_resample(index).rng)
            except NotComputable:
                return np.full(len(METRICS), np.nan)
        return ResampleScorer(scorer.endpoint).compute_metrics(other.predictions, resample.is_test.astype(float))

    is_stored = index < max(_MAX_STORED_RISKS // len(logits), _MIN_STORED_RESAMPLES)
    return Replicate(
        scorer.compute_optimism(logits, resample.weights),
        fit.clinical.diagnostics.linear.columns,
        expit(logits).astype(np.float32) if is_stored else None,
        fit.select_feature_names() if index < search_count else {},
        np.array([score_out_of_bag("median"), score_out_of_bag("chained")]) if index < comparison_count else None,
    )


def _predict_test_rows(has_omics: bool, fit: SearchFit, resample: Resample) -> dict[str, Floats | NotComputable]:
    omics = fit.fit_omics_models() if has_omics else {}
    return {fit.search.name: fit.clinical.predictions[resample.is_test]} | {
        name: each if isinstance(each, NotComputable) else each.predictions[resample.is_test]
        for name, each in omics.items()
    }
