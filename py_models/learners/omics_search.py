"""Selects a few features of whole assays by the lasso, beside the clinical model or alone, and refits with them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from py_models.cohort import Assay
from py_models.learners.learner import FitResult
from py_models.learners.logistic import LinearFit, TrainingSample
from py_models.learners.training_pipeline import PipelineFit, TrainingPipeline
from py_models.model.model import Input
from py_models.stats.arrays import Bools, Float32s, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.forest_imputation import impute_by_forest
from py_models.stats.lasso_wide import FeatureSelection, WideFeatures, select_features
from py_models.stats.splines import compute_weighted_quantiles
from py_models.tables.messages import Constant, Message

CHUNK_SIZE = 512  # features processed at a time, which avoids a temporary copy of a whole assay


@dataclass(frozen=True)
class OmicsFit:
    refit: PipelineFit  # its last columns are the features
    selection: FeatureSelection
    is_rescaled: bool  # the clinical terms were refitted as one score, so they have no standard errors

    @property
    def std_errors(self) -> Floats:
        linear = self.refit.linear
        if not self.is_rescaled:
            return linear.std_errors
        clinical_count = len(linear.columns) - len(self.selection.features)
        return np.concatenate([linear.std_errors[:1], np.full(clinical_count, np.nan), linear.std_errors[2:]])


@dataclass(frozen=True)
class _FeaturePool:
    """The features of one assay or of all assays, and the models that select among them."""

    title: str
    names: list[tuple[str, str]]  # each feature's assay and name
    features: WideFeatures
    is_sampled: Bools
    has_clinical_terms: Mapping[str, bool]  # by model


class OmicsSearch:
    """A `Learner` of the clinical model `name` and of the omics models in `config.omics`, if there are any.

    It binds the `rows` of `assays`, and a copy of `pipeline` without the names of category levels.
    """

    def __init__(self, name: str, pipeline: TrainingPipeline, assays: Mapping[str, Assay], rows: Ints) -> None:
        self.name = name
        self.pipeline = TrainingPipeline(pipeline.config, pipeline.predictors.anonymise_levels(), pipeline.endpoint)
        self.pools: list[_FeaturePool] = []
        if not (config := pipeline.config.omics):
            return
        empty = Assay([], np.empty((0, 0), dtype=np.float32))
        blocks = {assay: _build_block(assays.get(assay, empty), rows) for assay in config.assays}
        for group, models in config.list_models(name).items():
            names = [(assay, feature) for assay in group for feature in assays.get(assay, empty).features]
            # A model cannot have two inputs of one name, so only the first can enter.
            first_index = dict.fromkeys(pipeline.predictors.variables, -1)
            excluded = [j for j, (_, feature) in enumerate(names) if first_index.setdefault(feature, j) != j]
            features = WideFeatures([blocks[assay][0] for assay in group], config.max_missing, excluded)
            is_sampled = np.all([blocks[assay][1] for assay in group], axis=0)
            self.pools.append(_FeaturePool(" and ".join(group), names, features, is_sampled, models))

    def fit(self, weights: Floats, rng: np.random.Generator) -> "SearchFit":
        return SearchFit(self, self.pipeline.fit(weights, rng), weights, rng)


@dataclass(frozen=True)
class SearchFit:
    """The clinical model of one training set. The search runs on demand, because most resamples do not need it."""

    search: OmicsSearch
    clinical: FitResult[PipelineFit]
    weights: Floats
    rng: np.random.Generator
    min_events: int = 2

    def select_feature_names(self) -> dict[str, list[str]]:
        """Return the selected features of each model whose search succeeds."""
        names = {}
        for pool in self.search.pools:
            with suppress(NotComputable):
                for model, selection in self._select_features(pool)[1].items():
                    names[model] = [pool.names[j][1] for j in selection.features]
        return names

    def fit_omics_models(self) -> dict[str, FitResult[OmicsFit] | NotComputable]:
        fits: dict[str, FitResult[OmicsFit] | NotComputable] = {}
        for pool in self.search.pools:
            try:
                sample, selections = self._select_features(pool)
                for model, selection in selections.items():
                    fits[model] = self._refit_selection(pool, sample, selection, pool.has_clinical_terms[model])
            except NotComputable as error:
                fits |= {model: error for model in pool.has_clinical_terms if model not in fits}
        return fits

    def _select_features(self, pool: _FeaturePool) -> tuple[TrainingSample, dict[str, FeatureSelection]]:
        """Run the lasso in the training rows that have a sample, with the clinical logits as an offset."""
        pipeline, clinical, counts = self.search.pipeline, self.clinical.diagnostics, self.weights * pool.is_sampled
        assert pipeline.config.omics
        if not counts.any():
            raise NotComputable(Message("no_samples", "no training patient has a sample for {pool}", pool=pool.title))
        if pipeline.count_minority_class(counts) < self.min_events:
            template = "fewer than {limit} events or non-events have a sample for {pool}"
            raise NotComputable(Message("too_few_samples", template, limit=Constant(self.min_events), pool=pool.title))
        sample = TrainingSample.from_endpoint(pipeline.endpoint, counts, balance=pipeline.config.balance)
        offset, weights, rows = np.zeros(len(counts)), np.zeros(len(counts)), clinical.sample.rows
        offset[rows] = clinical.compute_logits(clinical.training_matrix).reshape(-1, len(rows)).mean(axis=0)
        weights[sample.rows] = sample.weights
        offsets = [offset if is_added else np.zeros(len(offset)) for is_added in pool.has_clinical_terms.values()]
        selections = select_features(
            pool.features, pipeline.endpoint.y, weights, offsets, pipeline.config.omics.max_features, counts=counts
        )
        return sample, dict(zip(pool.has_clinical_terms, selections, strict=True))

    def _refit_selection(
        self, pool: _FeaturePool, sample: TrainingSample, selection: FeatureSelection, has_clinical_terms: bool
    ) -> FitResult[OmicsFit]:
        """Refit without a penalty. Penalised clinical terms enter as one score, which preserves their ratios."""
        if not len(selection.features):
            raise NotComputable(Message("no_features", "the lasso selected no feature of {pool}", pool=pool.title))
        clinical, features = self.clinical.diagnostics, pool.features.get_columns(selection.features)
        columns = clinical.linear.columns[: None if has_clinical_terms else 0]
        is_rescaled = has_clinical_terms and not clinical.linear.unpenalised
        projection = clinical.linear.coefficients[1:, None] if is_rescaled else np.eye(len(columns))
        copy_count = len(clinical.training_matrix) // len(clinical.sample.rows)
        is_sampled = np.tile(pool.is_sampled[clinical.sample.rows], copy_count)
        clinical_x = clinical.training_matrix[np.ix_(is_sampled, columns)] @ projection
        feature_x = self._impute_features(features[sample.rows], clinical_x, sample.counts * sample.censoring_weights)
        refit = sample.fit_logistic(np.hstack([clinical_x, np.tile(feature_x, (copy_count, 1))]))

        intercept, weights, slopes = np.split(refit.coefficients, [1, 1 + clinical_x.shape[1]])
        assays, names = zip(*(pool.names[j] for j in selection.features), strict=True)
        title = "Clinical model with features" if len(columns) else "Features"
        columns = np.append(columns, len(clinical.design.names) + np.arange(len(names)))
        fit = replace(
            clinical,
            design=clinical.design.add_linear_terms(dict.fromkeys(names, Input())),  # a feature has no fill value
            linear=LinearFit(columns, np.concatenate([intercept, projection @ weights, slopes]), refit),
            sample=sample,
        )
        template = "The lasso chose the features from {count:,}. They are on this dataset's own scale."
        note = Message("feature_source", template, count=Constant(selection.n_candidates))
        title += f" of {' and '.join(dict.fromkeys(assays))}"
        build_model = partial(fit.build_model, title, self.search.pipeline.endpoint.name, note)
        logits = fit.compute_logits(np.hstack([clinical.scoring_matrix, features]))
        return FitResult(logits, OmicsFit(fit, selection, is_rescaled), build_model)

    def _impute_features(self, x: Floats, clinical_x: Floats, weights: Floats) -> Floats:
        """Complete the training features `x` (n, features) by forest if that is configured, and else by median."""
        config = self.search.pipeline.config
        if config.imputation == "forest":
            both = np.hstack([clinical_x, x])
            both = impute_by_forest(both, np.zeros(both.shape[1], dtype=bool), weights, self.rng, config.forest_trees)
            x = both[:, clinical_x.shape[1] :]
        medians = [compute_weighted_quantiles(column, np.array([0.5]), weights)[0] for column in x.T]
        return np.where(np.isnan(x), medians, x)


def _build_block(assay: Assay, rows: Ints) -> tuple[Float32s, Bools]:
    """Return the `rows` of `assay` as (features, n), and which of them have a sample."""
    block, is_sampled = np.empty((len(assay.features), len(rows)), dtype=np.float32), np.zeros(len(rows), dtype=bool)
    for start in range(0, len(block), CHUNK_SIZE):
        chunk = block[start : start + CHUNK_SIZE]
        assay.values.T[start : start + CHUNK_SIZE].take(rows, axis=1, out=chunk, mode="clip")
        is_sampled |= ~np.isnan(chunk).all(axis=0)
    return block, is_sampled
