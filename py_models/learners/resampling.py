"""Bootstraps and cross-validation of any learner: a plan lists the training sets, and `refit_learner` fits each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self, TypeVar

import numpy as np

from py_models.learners.learner import Learner
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.resampling import Resampler, create_rng, map_parallel

Fit = TypeVar("Fit")
Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Resample:
    """One training set. `rng` is its own random stream, which the learner continues."""

    index: int
    weights: Floats  # (n,): how many times each row is in the training set
    is_test: Bools  # (n,)
    rng: np.random.Generator


class ResamplingPlan(Protocol):
    """`count` training sets, each a function of its index alone, so that any worker can draw any of them."""

    @property
    def count(self) -> int: ...

    def draw_resample(self, index: int) -> Resample: ...


@dataclass(frozen=True)
class Bootstrap:
    """Persons drawn with replacement. The test rows are those out of the bag."""

    resampler: Resampler
    count: int
    seed: int
    label: str = "bootstrap"

    def draw_resample(self, index: int) -> Resample:
        rng = create_rng(self.seed, self.label, index)
        weights = self.resampler.draw_bootstrap(rng)
        return Resample(index, weights, weights == 0, rng)


@dataclass(frozen=True)
class RandomSplits:
    """Independent splits of the persons into a training set and a test set."""

    resampler: Resampler
    count: int
    seed: int
    training_fraction: float

    def draw_resample(self, index: int) -> Resample:
        rng = create_rng(self.seed, "split", index)
        is_training = self.resampler.draw_split(rng, self.training_fraction)
        return Resample(index, is_training.astype(float), ~is_training, rng)


@dataclass(frozen=True)
class Folds:
    """Each fold of each repeat is the test set in turn. A person with a test row has no row in training."""

    assignments: Ints  # (repeats, n): each row's fold, from 0
    persons: Ints
    seed: int
    labels: Sequence[str]  # of each repeat's random streams

    @classmethod
    def from_groups(cls, groups: Ints, persons: Ints, seed: int, label: str) -> Self:
        """Leave one of `groups` (n,) out at a time."""
        return cls(groups[None], persons, seed, [label])

    @classmethod
    def draw_repeats(cls, persons: Ints, strata: Floats, fold_count: int, repeats: int, seed: int) -> Self:
        """Repeated k-fold cross-validation, by person and within `strata`."""
        resampler = Resampler(persons, strata)
        assignments = [resampler.assign_folds(create_rng(seed, "outer folds", i), fold_count) for i in range(repeats)]
        return cls(np.array(assignments), persons, seed, [f"repeat {i}" for i in range(repeats)])

    @property
    def fold_count(self) -> int:
        return int(self.assignments.max()) + 1

    @property
    def count(self) -> int:
        return len(self.assignments) * self.fold_count

    def draw_resample(self, index: int) -> Resample:
        repeat, fold = divmod(index, self.fold_count)
        is_test = self.assignments[repeat] == fold
        weights = np.isin(self.persons, self.persons[is_test], invert=True).astype(float)
        return Resample(index, weights, is_test, create_rng(self.seed, self.labels[repeat], fold))

    def concatenate(self, test_values: Sequence[Floats | NotComputable]) -> Floats:
        """(repeats, n) from each resample's values for its test rows; NaN for the rows of a fold that failed."""
        values = np.full(self.assignments.shape, np.nan)
        for index, fold_values in enumerate(test_values):
            repeat, fold = divmod(index, self.fold_count)
            if not isinstance(fold_values, NotComputable):
                values[repeat, self.assignments[repeat] == fold] = fold_values
        return values


def refit_learner(
    learner: Learner[Fit] | Sequence[Learner[Fit]],
    plan: ResamplingPlan,
    summarise: Callable[[Fit, Resample], Summary],
    *,
    workers: int,
) -> list[Summary | NotComputable]:
    """Return `summarise(fit, resample)` for each resample of `plan`, or the `NotComputable` that it raised.

    Given a learner for each imputed set, the resamples take them in turn. `summarise` runs on the worker, so it
    must be picklable (a module's function, a `partial` or a dataclass's method) and should return little.
    """
    return map_parallel(partial(_refit_resample, plan, summarise), learner, plan.count, workers=workers)


def stack_summaries(summaries: Sequence[Floats | NotComputable], shape: tuple[int, ...]) -> Floats:
    """(resamples, *shape), with NaN for each resample that failed."""
    failed = np.full(shape, np.nan)
    return np.reshape([failed if isinstance(each, NotComputable) else each for each in summaries], (-1, *shape))


def _refit_resample(
    plan: ResamplingPlan,
    summarise: Callable[[Fit, Resample], Summary],
    learner: Learner[Fit] | Sequence[Learner[Fit]],
    index: int,
) -> Summary | NotComputable:
    resample = plan.draw_resample(index)
    selected = learner[index % len(learner)] if isinstance(learner, Sequence) else learner
    try:
        return summarise(selected.fit(resample.weights, resample.rng), resample)
    except NotComputable as error:
        return error.with_traceback(None)  # the traceback would keep the fit's arrays alive
