"""An unpenalised logistic regression on given columns: pooled over the imputed sets, and corrected for optimism."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.optimism import ResampleScorer
from py_models.evaluation.pooling import pool_estimates
from py_models.evaluation.predictions import Predictions
from py_models.learners.resampling import Bootstrap, Resample, refit_learner, stack_summaries
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, withhold_interval
from py_models.stats.logistic import LogisticFit, fit_logistic
from py_models.stats.resampling import Resampler
from py_models.tables.results import Results

ALIASED_REASON = "constant, or a combination of other terms, so it has no weight"


@dataclass(frozen=True)
class PooledLogistic:
    """One fit for each imputed set, pooled by Rubin's rules. Index 0 is the intercept."""

    sample: Sample
    fits: list[LogisticFit]

    @classmethod
    def fit(cls, x: Floats, sample: Sample) -> Self:
        """`x` is (sets, n, terms), over the whole cohort."""
        return cls(sample, [sample.fit_logistic(each, firth="if_separated") for each in sample.select(x)])

    @property
    def coefficients(self) -> Floats:
        return np.mean([fit.coefficients for fit in self.fits], axis=0)

    def get_estimate(self, index: int) -> Estimate:
        if any(fit.aliased[index] for fit in self.fits):
            raise NotComputable(ALIASED_REASON)
        return self._pool_coefficient(index)

    def add_coefficients(self, results: Results, model: str, outcome: str, terms: list[str]) -> None:
        """Write the pooled coefficients. A term that is aliased in only some sets has no interval."""
        note = "Firth's correction, because the data are separated" if any(fit.is_firth for fit in self.fits) else None
        for index, term in enumerate(["intercept", *terms]):
            row = {"model": model, "outcome": outcome, "term": term}
            if all(fit.aliased[index] for fit in self.fits):
                results.add_row("coefficients", **row, reason=ALIASED_REASON)
            else:
                pooled = self._pool_coefficient(index)
                columns = {**pooled.to_columns(), "std_error": pooled.std_error, "reason": note}
                results.add_row("coefficients", **row, **withhold_interval(columns, self.sample.independent_y))

    def _pool_coefficient(self, index: int) -> Estimate:
        complete_df = self.sample.n_persons - len(self.fits[0].coefficients)
        return pool_estimates([fit.get_estimate(index) for fit in self.fits], complete_df=complete_df)


@dataclass(frozen=True)
class RefitLearner:
    """A `Learner` whose fit is the scores and the logits (n,) of a regression on the columns `x` (n, terms)."""

    x: Floats
    endpoint: Endpoint
    keeps_ranking: bool = False  # whether `x` is one score with a declared direction, which a fit must not reverse

    def fit(self, counts: Floats, _rng: np.random.Generator | None = None) -> tuple[Floats, Floats]:
        weights = counts * self.endpoint.compute_censoring_weights(counts)
        logits = fit_logistic(self.x, self.endpoint.y, weights, firth="if_separated").predict_logits(self.x)
        return self.x[:, 0] if self.keeps_ranking else logits, logits


def add_refit_optimism(
    evaluator: Evaluator,
    predictions: Predictions,
    x: Floats,
    *,
    keeps_ranking: bool = False,
    bootstraps: int,
    seed: int,
    workers: int,
) -> None:
    """Write the optimism-corrected metrics of `predictions`, by refitting `x` (sets, n, terms) in each resample.

    The resamples take the imputed sets in turn. They learn the censoring weights again, but not the imputation.
    """
    if bootstraps == 0:
        return
    if evaluator.select_sample(predictions).reason:
        evaluator.add_corrected_metrics(predictions, np.empty(0), np.empty((0, 0)))
        return
    rows = np.flatnonzero(evaluator.is_followed & predictions.is_scored)
    scorer = ResampleScorer(evaluator.endpoint.take(rows))
    learners = [RefitLearner(each, scorer.endpoint, keeps_ranking) for each in x.take(rows, axis=1)]
    apparent = np.mean([_compute_apparent_metrics(scorer, learner) for learner in learners], axis=0)
    plan = Bootstrap(Resampler(scorer.endpoint.persons), bootstraps, seed, "optimism")
    summaries = refit_learner(learners, plan, partial(_compute_optimism, scorer), workers=workers)
    evaluator.add_corrected_metrics(predictions, apparent, stack_summaries(summaries, (scorer.size,)))


def _compute_apparent_metrics(scorer: ResampleScorer, learner: RefitLearner) -> Floats:
    try:
        scores, logits = learner.fit(np.ones(len(learner.x)))
    except NotComputable:
        return np.full(scorer.size, np.nan)
    return scorer.compute_metrics(logits, ranking=scores)


def _compute_optimism(scorer: ResampleScorer, fit: tuple[Floats, Floats], resample: Resample) -> Floats:
    scores, logits = fit
    return scorer.compute_optimism(logits, resample.weights, scores)
