"""What a fitting method is given and returns, and the simplest one: unpenalised logistic regression."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import logit

from py_models.evaluation.endpoint import Endpoint
from py_models.learners.config import LearnerConfig
from py_models.stats.arrays import Floats, Ints
from py_models.stats.estimates import compute_event_rate
from py_models.stats.logistic import LogisticFit, fit_logistic

# A fit whose median absolute log odds exceed this is nearly separated, and gets Firth's correction.
SEPARATION_LOG_ODDS = 10


@dataclass(frozen=True)
class TrainingSample:
    """The training rows whose outcome is known. Arrays are (n,); censored rows act through `censoring_weights`."""

    rows: Ints  # among the learner's bound rows
    y: Floats
    persons: Ints
    counts: Floats  # resample weights
    censoring_weights: Floats
    class_weights: Floats | None
    event_rate: float  # the Aalen-Johansen estimate, if any row is censored
    censored_count: int
    patient_sizes: dict[str, int] | None = None  # `sizes`, where a patient has several rows

    @classmethod
    def from_endpoint(cls, endpoint: Endpoint, counts: Floats, *, balance: bool) -> Self:
        """Estimate the censoring weights under `counts`. With `balance`, each class gets half of the total weight."""
        censoring_weights = endpoint.compute_censoring_weights(counts)
        rows = np.flatnonzero(counts * censoring_weights)
        y, censored_count = endpoint.y[rows], int(np.count_nonzero(counts * endpoint.is_censored))
        rate = compute_event_rate(y, (counts * censoring_weights)[rows])
        class_weights = 0.5 / np.where(y, rate, 1 - rate) if balance else None
        persons = endpoint.persons[rows]
        sample = cls(rows, y, persons, counts[rows], censoring_weights[rows], class_weights, rate, censored_count)
        if endpoint.patients is None:
            return sample
        members = {"n_patients": np.flatnonzero(counts * endpoint.is_followed), "n_events": rows[y == 1]}
        return replace(sample, patient_sizes={name: endpoint.count_patients(each) for name, each in members.items()})

    @cached_property
    def sampling_weights(self) -> Floats | None:
        """The weights that add no information, and so call for the sandwich covariance; None if there are none."""
        if self.class_weights is not None:
            return self.censoring_weights * self.class_weights
        return self.censoring_weights if self.censored_count else None

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in the likelihood."""
        return self.counts if self.sampling_weights is None else self.counts * self.sampling_weights

    @property
    def sizes(self) -> dict[str, int]:
        return self.patient_sizes or {"n_patients": len(self.y) + self.censored_count, "n_events": int(self.y.sum())}

    @property
    def prevalence_offset(self) -> float:
        """What converts class-balanced log odds to those at `event_rate`."""
        return 0.0 if self.class_weights is None else float(logit(self.event_rate))

    @property
    def effective_fraction(self) -> float:
        """Kish's effective sample size over the sum of `weights`."""
        return float(self.weights.sum() / (self.weights @ (self.weights / self.counts)))

    def stack_copies(self, copy_count: int) -> Self:
        """Repeat the rows for `copy_count` imputed copies, so that a fit's covariance is the mean of the copies'."""
        copies, index = np.divmod(np.arange(copy_count * len(self.y)), len(self.y))
        return replace(
            self,
            rows=self.rows[index],
            y=self.y[index],
            persons=self.persons[index] * copy_count + copies,
            counts=self.counts[index] / copy_count,
            censoring_weights=self.censoring_weights[index],
            class_weights=None if self.class_weights is None else self.class_weights[index],
        )

    def fit_logistic(self, x: Floats) -> LogisticFit:
        """Fit the stacked imputed copies `x` (copies * n, p), and add Rubin's variance between the copies."""
        if (copy_count := len(x) // len(self.y)) == 1:
            return self._fit_with_firth_fallback(x)
        fit = self.stack_copies(copy_count)._fit_with_firth_fallback(x)
        separate = [self._fit_with_firth_fallback(copy).coefficients for copy in np.split(x, copy_count)]
        between = (1 + 1 / copy_count) * np.cov(separate, rowvar=False)
        return replace(fit, find_covariance=lambda: fit.covariance + between)

    def _fit_with_firth_fallback(self, x: Floats) -> LogisticFit:
        fit_rows = partial(fit_logistic, x, self.y, self.counts, weights=self.sampling_weights, persons=self.persons)
        fit = fit_rows(firth="if_separated")
        if not fit.is_firth and np.median(np.abs(fit.predict_logits(x))) > SEPARATION_LOG_ODDS:
            return fit_rows(firth="always")
        return fit


@dataclass(frozen=True)
class TrainingSet:
    """The input of a fitting method: a complete design matrix, with no constant or duplicated column.

    The n rows of `sample` are stacked once for each imputed copy, in `x`, `y`, `weights` and `folds`.
    """

    x: Floats  # (copies * n, p) in Fortran order, with no intercept
    std_devs: Floats  # (p,)
    variables: list[tuple[str, ...]]  # the predictors that each column is computed from
    y: Floats
    weights: Floats
    folds: Ints  # for tuning; a person's rows share a fold
    sample: TrainingSample
    config: LearnerConfig


@dataclass(frozen=True)
class PenaltyPath:
    penalties: Floats  # (penalties,), descending
    coefficients: Floats  # (penalties, 1 + p) on the original scale, the intercept first
    criterion: Floats  # (penalties,): the cross-validated AUC or deviance per patient
    best: int


@dataclass(frozen=True)
class LinearFit:
    """The output of a fitting method."""

    columns: Ints  # those selected, ascending
    coefficients: Floats  # the intercept, then one for each of `columns`
    unpenalised: LogisticFit | None = None  # the source of `coefficients`, if they have standard errors
    path: PenaltyPath | None = None

    @property
    def is_firth(self) -> bool:
        return self.unpenalised is not None and self.unpenalised.is_firth

    @property
    def std_errors(self) -> Floats:
        return self.unpenalised.std_errors if self.unpenalised else np.full(len(self.coefficients), np.nan)

    def compute_logits(self, x: Floats, offset: float) -> Floats:
        # Sum column by column, so that equal rows tie exactly: BLAS rounds a matrix's last rows differently.
        logits = np.full(len(x), self.coefficients[0] + offset)
        for column, slope in zip(self.columns, self.coefficients[1:], strict=True):
            logits += slope * x[:, column]
        return logits


def fit_unpenalised(training: TrainingSet, columns: Ints | None = None, path: PenaltyPath | None = None) -> LinearFit:
    """Fit `columns`, or all of them, by maximum likelihood. `path` is that of any lasso that selected them."""
    columns = np.arange(training.x.shape[1]) if columns is None else columns
    fit = training.sample.fit_logistic(training.x[:, columns])
    return LinearFit(columns, fit.coefficients, fit, path)
