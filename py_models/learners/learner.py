"""The interface between whatever fits a model and whatever resamples it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from py_models.model.model import Model
from py_models.stats.arrays import Floats

Diagnostics = TypeVar("Diagnostics", covariant=True)
Fit = TypeVar("Fit", covariant=True)


@dataclass(frozen=True)
class FitResult(Generic[Diagnostics]):
    """One fit. `build_model` is deferred, because a resample needs only `predictions` and `diagnostics`."""

    predictions: Floats  # (..., n) on the model's linear scale, for every bound row, whether it was trained on or not
    diagnostics: Diagnostics
    build_model: Callable[[], Model]


class Learner(Protocol[Fit]):
    """Binds the encoded data of n rows once. It is pickled for other machines, so it holds no identifier or closure.

    `Fit` is a `FitResult`, unless the learner gives several models or a rule that is no `Model`.
    """

    def fit(self, weights: Floats, rng: np.random.Generator, /) -> Fit:
        """Learn from the rows whose resample `weights` (n,) are positive, or raise `NotComputable`."""
