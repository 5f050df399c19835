"""The learner of a risk model: knots, imputation and a registered fitting method, all learned from the training set."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from py_models.evaluation.endpoint import Endpoint
from py_models.learners.aggregate_candidates import clip_candidates, find_rare_candidates
from py_models.learners.config import METHODS, LearnerConfig
from py_models.learners.learner import FitResult
from py_models.learners.logistic import LinearFit, TrainingSample, TrainingSet
from py_models.model.design import Design
from py_models.model.model import Model
from py_models.model.predictors import Predictors
from py_models.model.terms import Spline
from py_models.stats.arrays import Floats
from py_models.stats.chained_equations import impute_by_chained_equations
from py_models.stats.cholesky import factorise_matrix
from py_models.stats.errors import NotComputable
from py_models.stats.forest_imputation import impute_by_forest
from py_models.stats.resampling import Resampler
from py_models.stats.rounding import ROUNDED_NOTE
from py_models.tables.messages import Constant, Count, Message, join_messages

MAX_TERMS = 1000
_COLLINEAR_REASON = "a combination of earlier terms"


@dataclass(frozen=True)
class PipelineFit:
    """The diagnostics of one fit. Column indices refer to `design`."""

    design: Design
    linear: LinearFit
    sample: TrainingSample
    dropped: Mapping[str, str]  # the reason for each term that could not be estimated
    training_matrix: Floats  # the rows of `sample`, stacked for each imputed copy
    scoring_matrix: Floats  # every bound row, with the model's fill values

    @property
    def slopes(self) -> dict[str, float]:
        names = self.design.names
        return {names[j]: float(b) for j, b in zip(self.linear.columns, self.linear.coefficients[1:], strict=True)}

    @property
    def candidate_count(self) -> int:
        return len(self.design.terms) - len(self.dropped)

    def compute_logits(self, x: Floats) -> Floats:
        return self.linear.compute_logits(x, self.sample.prevalence_offset)

    def build_model(self, title: str, outcome: str, note: str = "") -> Model:
        size = Message(
            "training_size",
            "Fitted to {patients:,} patients with {events:,} events{correction}.",
            patients=Count(self.sample.sizes["n_patients"]),
            events=Count(self.sample.sizes["n_events"]),
            correction=", with Firth's correction for separation" if self.linear.is_firth else "",
        )
        fields: dict[str, Any] = {"title": f"{title} for {outcome}", "outcome": outcome, "output": "logit"}
        fields |= {"intercept": float(self.linear.coefficients[0]), "prevalence_offset": self.sample.prevalence_offset}
        if not self.slopes:  # a model must have an input even if it has no term
            first = next(j for j, name in enumerate(self.design.names) if name not in self.dropped)
            fields["inputs"] = {name: self.design.inputs[name] for name in self.design.term_variables[first]}
        notes = join_messages(" ", [size, note, ROUNDED_NOTE])  # validation would convert it to plain text
        return self.design.to_model(self.slopes, **fields).model_copy(update={"notes": notes})


class TrainingPipeline:
    """A `Learner` of `endpoint` from `predictors`, which hold the same rows. Each has a known or censored outcome."""

    def __init__(self, config: LearnerConfig, predictors: Predictors, endpoint: Endpoint) -> None:
        self.config, self.predictors, self.endpoint = config, predictors, endpoint
        self.design = Design.from_predictors(
            predictors, config.spline_knots, config.interactions, without_splines=set(config.aggregate_candidates)
        )
        self.strata = np.where(endpoint.is_censored, -1, endpoint.y)
        self._resampler = Resampler(endpoint.persons, self.strata)
        if len(self.design.names) > MAX_TERMS + len(config.aggregate_candidates):
            template = "{count} candidate terms are more than {limit}; is a category an id?"
            counts = {"count": Constant(len(self.design.names)), "limit": Constant(MAX_TERMS)}
            raise NotComputable(Message("too_many_terms", template, **counts))

    def replace_imputation(self, imputation: str) -> Self:
        other = copy(self)
        other.config = self.config.model_copy(update={"imputation": imputation})
        return other

    def count_minority_class(self, weights: Floats) -> int:
        """Count the persons with positive `weights` and an event, or those with a non-event if they are fewer."""
        persons, value = self.endpoint.persons, self.endpoint.value
        return min(int(np.count_nonzero(np.bincount(persons, weights * (value == level)))) for level in (0, 1))

    def fit(self, weights: Floats, rng: np.random.Generator) -> FitResult[PipelineFit]:
        config, method = self.config, METHODS[self.config.method]
        if (minority_count := self.count_minority_class(weights)) < 2:
            raise NotComputable("fewer than two events or non-events to learn from")
        folds = self._resampler.assign_folds(rng, min(config.folds, minority_count), weights)
        candidates = config.aggregate_candidates
        design = clip_candidates(self.design.fit(self.predictors, weights), self.predictors, candidates, weights)
        scoring_matrix = design.build_matrix(self.predictors)
        sample = TrainingSample.from_endpoint(self.endpoint, weights, balance=config.balance)
        max_missing = config.max_missing * weights.sum() + 1e-9
        sparse = {
            name for name in self.predictors.variables if weights @ self.predictors.is_missing(name) > max_missing
        }
        rare = (
            find_rare_candidates(self.predictors, candidates, weights, self.endpoint.persons) if candidates else set()
        )
        sparse |= rare
        if config.imputation == "median":
            x = scoring_matrix.T.take(sample.rows, axis=1).T
        else:
            x = np.hstack([design.build_matrix(each).T for each in self._impute_rows(sample, weights, sparse, rng)]).T
        stacked, names = sample.stack_copies(len(x) // len(sample.y)), design.names

        dropped, std_devs = self._screen_columns(design, x, stacked.weights, sparse)
        dropped |= dict.fromkeys(rare, "too rare in the training set")
        if not len(usable := np.flatnonzero([name not in dropped for name in names])):
            reason = "no predictor varies between patients"
            raise NotComputable(f"{reason} and is measured in enough" if sparse else reason)
        columns = x[:, usable] if dropped else x, std_devs[usable], [self.design.term_variables[j] for j in usable]
        training = TrainingSet(*columns, stacked.y, stacked.weights, folds[stacked.rows], sample, config)
        linear: LinearFit = resolve_name(method.function)(training)
        linear = replace(linear, columns=usable[linear.columns])
        if linear.unpenalised:
            dropped |= {names[j]: _COLLINEAR_REASON for j in linear.columns[linear.unpenalised.aliased[1:]]}
        fit = PipelineFit(design, linear, sample, dropped, x, scoring_matrix)
        build_model = partial(fit.build_model, method.title, self.endpoint.name)
        return FitResult(fit.compute_logits(scoring_matrix), fit, build_model)

    def _impute_rows(
        self, sample: TrainingSample, weights: Floats, sparse: set[str], rng: np.random.Generator
    ) -> list[Predictors]:
        """Return imputed copies of the rows of `sample`. Censored training rows help to impute them."""
        rows, auxiliary = np.flatnonzero(weights), [self.endpoint.value]
        if sample.censored_count:  # an imputation model must hold the weights of the analysis
            auxiliary += [self.endpoint.is_censored.astype(float), self.endpoint.compute_censoring_weights(weights)]
        training, outcomes = self.predictors.take(rows), np.column_stack(auxiliary)[rows]
        copies = _impute_training_set(self.config, training, outcomes, weights[rows], rng, sparse)
        return [each.take(np.searchsorted(rows, sample.rows)) for each in copies]

    def _screen_columns(
        self, design: Design, x: Floats, weights: Floats, sparse: set[str]
    ) -> tuple[dict[str, str], Floats]:
        """Return the reason for each column of `x` that cannot be estimated, and every column's standard deviation."""
        is_sparse = np.array([not sparse.isdisjoint(variables) for variables in self.design.term_variables])
        centred = x - x[0]  # a constant column becomes exactly zero
        centred[:, is_sparse] = 0
        centred -= weights @ centred / weights.sum()
        centred *= np.sqrt(weights / weights.sum())[:, None]
        covariance = centred.T @ centred
        variances, names, reasons = covariance.diagonal(), design.names, dict[str, str]()
        is_duplicate = np.tril(covariance**2 > (1 - 1e-10) * np.outer(variances, variances), -1)
        is_dropped = is_duplicate.any(axis=1) | (variances == 0)
        if METHODS[self.config.method].requires_full_rank:
            is_dropped |= factorise_matrix(covariance).diagonal() == 0
        for j in np.flatnonzero(is_dropped):
            if any(self.predictors.is_missing(variable).all() for variable in self.design.term_variables[j]):
                reason = "missing for every patient"
            elif isinstance(term := design.terms[names[j]], Spline) and not term.cubes:
                reason = "too few distinct values for a spline"
            elif is_sparse[j]:
                limit = Constant(100 * self.config.max_missing)
                reason = Message("sparse_predictor", "missing for over {limit:g}% of patients", limit=limit)
            elif variances[j] == 0:
                reason = "the same for every patient"
            else:
                reason = f"repeats {names[is_duplicate[j].argmax()]}" if is_duplicate[j].any() else _COLLINEAR_REASON
            reasons[names[j]] = reason
        return reasons, np.sqrt(variances)


def _impute_training_set(
    config: LearnerConfig,
    training: Predictors,
    outcomes: Floats,
    weights: Floats,
    rng: np.random.Generator,
    sparse: Collection[str] = (),
) -> list[Predictors]:
    """Return completed copies of the `training` rows. A value that stays NaN takes the model's fill value.

    Chained equations use `outcomes` (n, k), so their copies are fitted but never scored. The forest omits
    `outcomes`, because a single imputation with them would inflate the coefficients, and the `sparse` predictors.
    """
    if config.imputation == "chained":
        sets = impute_by_chained_equations(
            training.to_frame(),
            [rng] * config.imputations,
            config.imputation_iterations,
            ranges=training.ranges,
            auxiliary=outcomes,
            weights=weights,
        )
        return [training.from_frame(frame) for frame in sets.frames] or [training]
    if config.imputation == "forest":
        names = [name for name in training.variables if name not in sparse and not training.is_missing(name).all()]
        x = np.array([training.get_observed(name) for name in names]).reshape(len(names), len(weights)).T
        is_category = np.array([training.variables[name].type != "number" for name in names])
        columns = impute_by_forest(x, is_category, weights, rng, config.forest_trees).T
        # A value known as a range stays NaN, so that it is filled as the model's SQL fills it.
        imputed = {
            name: np.where(training.is_missing(name), column, training.values[name])
            for name, column in zip(names, columns, strict=True)
        }
        return [training.replace_values(imputed)]
    return [training]
