"""The fit step: the clinical model, the omics models, their internal validation, and the rows that describe them."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from py_models.analyses.development import cohorts, findings
from py_models.analyses.development.internal_validation import CROSS_VALIDATED, InternalValidation, compute_instability
from py_models.analyses.development.nomogram import add_nomogram
from py_models.analyses.development.settings import Develop
from py_models.analyses.inputs import AnalysisInput
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import APPARENT, BOOTSTRAP_CORRECTED
from py_models.evaluation.sample_size import SampleSizeCheck
from py_models.learners.config import LearnerConfig
from py_models.learners.learner import FitResult
from py_models.learners.omics_search import OmicsFit, OmicsSearch, SearchFit
from py_models.learners.training_pipeline import PipelineFit, TrainingPipeline
from py_models.model.predictors import Predictors
from py_models.stats.arrays import Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import build_wald_estimate
from py_models.stats.resampling import create_rng
from py_models.tables import TABLES
from py_models.tables.messages import Constant, Count, Message, join_messages
from py_models.tables.results import Results
from py_models.tables.table import Measure, declare_table

MIN_EVENTS = 10
TRAINING_SUMMARIES = declare_table(
    "training_summaries",
    "The rows of `fit_summaries`, to which the evaluate step adds the headline evaluation.",
    *TABLES["fit_summaries"].columns,
    Measure("event_rate", "The event rate of the training patients."),
    schema=None,
).name


def fit_clinical_model(
    inputs: AnalysisInput[Develop], training: Evaluator
) -> tuple[TrainingPipeline, FitResult[PipelineFit]]:
    """Fit the patients of `training`, or raise `NotComputable`."""
    if (sample := training.select_sample()).is_censored_out:
        raise NotComputable(sample.reason)
    if not (names := [*inputs.settings.predictors, *inputs.settings.aggregate_candidates]):
        raise NotComputable("no code is common enough to be a predictor")
    predictors = Predictors.from_cohort(cohorts.take_patients(training.cohort, training.mask), names)
    endpoint, weights = training.endpoint.take(training.mask), np.ones(len(predictors))
    pipeline = TrainingPipeline(LearnerConfig.from_subclass(inputs.settings), predictors, endpoint)
    if (count := pipeline.count_minority_class(weights)) < MIN_EVENTS:
        minority = "events" if (endpoint.value == 1).sum() <= (endpoint.value == 0).sum() else "non-events"
        template = "too few {minority}: {count} persons, where a model needs at least {limit}"
        values = {"count": Count(count), "limit": Constant(MIN_EVENTS)}
        raise NotComputable(Message("too_few_events", template, minority=minority, **values))
    return pipeline, pipeline.fit(weights, create_rng(inputs.seed, "model"))


def develop_models(
    inputs: AnalysisInput[Develop], training: Evaluator, pipeline: TrainingPipeline, clinical: FitResult[PipelineFit]
) -> None:
    """Add the omics models to `clinical`, repeat the whole procedure in resamples, and write every model."""
    settings, results, name, rows = inputs.settings, training.results, inputs.name, np.flatnonzero(training.mask)
    search = OmicsSearch(name, pipeline, training.cohort.assays, rows)
    validation = InternalValidation(inputs, training, search)
    out_of_fold, replicates = validation.cross_validate(), validation.run_bootstrap(clinical.predictions)
    if settings.leave_one_site_out:
        validation.leave_sites_out()

    fit, risks, key = clinical.diagnostics, expit(clinical.predictions), {"model": name, "dataset": settings.dataset}
    FitWriter(results, settings, name).add_clinical_model(clinical, [each.columns for each in replicates])
    add_nomogram(results, name, fit, pipeline.predictors)
    patient_ids = training.cohort.patients["patient_id"][rows]
    stability = {"patient_id": patient_ids.to_numpy(), "risk": risks, **out_of_fold}
    stability |= compute_instability(risks, replicates)
    is_first = patient_ids.is_first_distinct().to_numpy()
    results.add_rows("prediction_stability", **key, **{name: column[is_first] for name, column in stability.items()})
    check = SampleSizeCheck(training.select_sample())
    training.add_sample_sizes(name, check.assess_development(fit.candidate_count, settings.anticipated_r2))

    final = SearchFit(search, clinical, np.ones(len(rows)), create_rng(inputs.seed, "omics"), MIN_EVENTS)
    for model, result in final.fit_omics_models().items():
        writer = FitWriter(results, settings, model)
        if isinstance(result, NotComputable):
            writer.add_summary(reason=str(result))
            results.add_finding(model, join_messages("", [f"There is no {model}: ", str(result), "."]))
        else:
            writer.add_omics_model(result, [each.features[model] for each in replicates if model in each.features])
    findings.add_fit_warnings(results, name, fit, settings.bootstraps - len(replicates), settings.bootstraps)


def add_missing_model(inputs: AnalysisInput[Develop], training: Evaluator, reason: str) -> None:
    """Write NULL with `reason` for every evaluation that the settings ask for."""
    settings, results, name = inputs.settings, training.results, inputs.name
    optional = {BOOTSTRAP_CORRECTED: settings.bootstraps, "split_sample": settings.split}
    for evaluation in (APPARENT, CROSS_VALIDATED, *filter(optional.get, optional)):
        training.add_failure(name, evaluation, reason)
    for label in settings.validate_on:
        evaluator, evaluation = cohorts.create_held_out_evaluator(inputs, results, label)
        evaluator.select(~evaluator.mask).add_failure(
            name, evaluation, join_messages(": ", ["no model was fitted", reason])
        )
    sizes = training.select_sample().sizes
    FitWriter(results, settings, name).add_summary("fit_summaries", settings.method, **sizes, reason=reason)
    results.add_finding("headline", Message("no_model", "No model was fitted: {reason}.", reason=reason))


@dataclass(frozen=True)
class FitWriter:
    results: Results
    settings: Develop
    model: str

    def add_clinical_model(self, result: FitResult[PipelineFit], draws: list[Ints]) -> None:
        """List every candidate term. `draws` holds the columns that each bootstrap resample selected."""
        fit, names, path = result.diagnostics, result.diagnostics.design.names, result.diagnostics.linear.path
        summary = {"method": self.settings.method, "penalty": path.penalties[path.best] if path else None}
        self._add_model(result, fit, **summary, n_candidate_terms=fit.candidate_count, n_bootstraps=len(draws))
        self._add_coefficients(fit, names, fit.linear.std_errors)
        predictors = dict(zip(names, map("*".join, fit.design.term_variables), strict=True))
        self._add_selection(predictors, fit.slopes, [[names[j] for j in columns] for columns in draws])
        if path:
            points, sizes = np.arange(len(path.penalties)), np.count_nonzero(path.coefficients[:, 1:], axis=1)
            columns = {"point": points, "penalty": path.penalties, "n_selected_terms": sizes}
            tuning = {"metric": self.settings.tune_by, "estimate": path.criterion, "is_chosen": points == path.best}
            self.results.add_rows("penalty_paths", model=self.model, **columns, **tuning)

    def add_omics_model(self, result: FitResult[OmicsFit], draws: list[list[str]]) -> None:
        """List the selected terms. `draws` holds the features that each bootstrap resample selected."""
        fit, selection = result.diagnostics.refit, result.diagnostics.selection
        summary = {"penalty": selection.penalty, "n_candidate_terms": selection.n_candidates}
        self._add_model(result, fit, **summary, n_bootstraps=len(draws))
        self._add_coefficients(fit, fit.slopes, result.diagnostics.std_errors)
        features = list(fit.slopes)[-len(selection.features) :]
        self._add_selection({name: name for name in sorted(set(features).union(*draws))}, features, draws)

    def add_summary(self, table: str = TRAINING_SUMMARIES, method: str = "lasso_then_refit", **columns: Any) -> None:
        self.results.add_row(table, model=self.model, method=method, imputation=self.settings.imputation, **columns)

    def _add_model(self, result: FitResult[Any], fit: PipelineFit, **summary: Any) -> None:
        model = result.build_model().model_copy(update={"derived_on": [self.settings.dataset]})
        self.results.add_model(self.model, model)
        summary |= {"n_selected_terms": len(fit.slopes), "is_firth": fit.linear.is_firth}
        self.add_summary(**summary | fit.sample.sizes, event_rate=fit.sample.event_rate)

    def _add_coefficients(self, fit: PipelineFit, terms: Collection[str], std_errors: Floats) -> None:
        """`std_errors` are those of the intercept and the selected terms. The other `terms` are zero, or dropped."""
        key = {"model": self.model, "outcome": self.settings.outcome}
        selected = map(build_wald_estimate, fit.linear.coefficients, std_errors)
        estimates = dict(zip(["intercept", *fit.slopes], selected, strict=True))
        for term in ("intercept", *terms):
            estimate = estimates.get(term, build_wald_estimate(0, np.nan))
            columns = {} if term in fit.dropped else {**estimate.to_columns(), "std_error": estimate.std_error}
            self.results.add_row("coefficients", **key, term=term, **columns, reason=fit.dropped.get(term))
        if offset := fit.sample.prevalence_offset:
            self.results.add_row("coefficients", **key, term="prevalence_offset", estimate=offset)

    def _add_selection(self, predictors: Mapping[str, str], selected: Collection[str], draws: list[list[str]]) -> None:
        """`predictors` maps each term that is to have a row to its predictor."""
        term_counts = Counter(term for draw in draws for term in draw)
        predictor_counts = Counter(name for draw in draws for name in {predictors[term] for term in draw})
        for term, name in predictors.items():
            row = {"term": term, "predictor": name, "is_selected": term in selected}
            if draws:
                row["selection_frequency"] = term_counts[term] / len(draws)
                row["predictor_selection_frequency"] = predictor_counts[name] / len(draws)
            self.results.add_row("term_selection", model=self.model, **row)
