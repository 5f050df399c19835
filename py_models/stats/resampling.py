"""Named random streams, draws that keep each person's rows together, and parallel execution."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Protocol, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded before its threads can be limited)
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from py_models.stats.arrays import Bools, Floats, Ints

Data = TypeVar("Data")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Executor(Protocol):
    def map(self, function: Callable[[Data, int], Result], data: Data, count: int) -> list[Result]: ...


_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)


def create_rng(seed: int, *labels: int | str) -> np.random.Generator:
    """Return the independent stream of `seed` and `labels`, such as `create_rng(seed, "bootstrap", 17)`."""
    key = tuple(zlib.crc32(label.encode()) if isinstance(label, str) else label for label in labels)
    return np.random.default_rng(np.random.SeedSequence(seed % 2**64, spawn_key=key))


@cache
def _find_thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # cached, because it scans every loaded library


def limit_blas_threads() -> AbstractContextManager[object]:
    """Limit BLAS to one thread, so that no sum depends on the number of cores."""
    return _find_thread_pools().limit(limits=1, user_api="blas")


def map_threads(function: Callable[[Item], Result], items: Iterable[Item], *, workers: int) -> list[Result]:
    """Map `function` over `items`, in order. BLAS is limited to one thread, so `workers` changes no result."""
    with limit_blas_threads():
        if workers <= 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(function, items))


def map_parallel(function: Callable[[Data, int], Result], data: Data, count: int, *, workers: int) -> list[Result]:
    """Return `function(data, index)` for each index below `count`, on local threads or the current executor.

    An executor pickles both, so neither may be a closure or identify a patient. It sends the same `data` only once.
    """
    if count and (executor := _executor.get()):
        return executor.map(function, data, count)
    return map_threads(partial(function, data), range(count), workers=workers)


@contextmanager
def use_executor(executor: Executor) -> Iterator[None]:
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)


class Resampler:
    """Draws persons within strata. Every method returns an (n,) array, with an element per row.

    `persons` and `strata` are labels of any type. A person whose rows differ in stratum is in the highest,
    so with the outcome as strata, anyone who ever had the event counts as an event.
    """

    def __init__(self, persons: ArrayLike, strata: ArrayLike | None = None) -> None:
        names, self._person_of_row = np.unique(np.asarray(persons), return_inverse=True)
        self._stratum = np.zeros(len(names), dtype=np.int64)
        if strata is not None:
            np.maximum.at(self._stratum, self._person_of_row, np.unique(np.asarray(strata), return_inverse=True)[1])
        self._members = [np.flatnonzero(self._stratum == stratum) for stratum in np.unique(self._stratum)]

    def draw_bootstrap(self, rng: np.random.Generator) -> Floats:
        """Return how many times each row was drawn. Each stratum keeps its number of persons."""
        counts = np.zeros(len(self._stratum))
        for members in self._members:
            counts[members] = np.bincount(rng.integers(len(members), size=len(members)), minlength=len(members))
        return counts[self._person_of_row]

    def assign_folds(self, rng: np.random.Generator, count: int, weights: Floats | None = None) -> Ints:
        """Return folds from 0 to `count` - 1. Given resample `weights`, the drawn persons are spread evenly."""
        order = self._shuffle_persons(rng)
        if weights is not None:
            is_drawn = np.bincount(self._person_of_row, weights)[order] > 0
            order = np.concatenate([order[is_drawn], order[~is_drawn]])
        fold = np.empty(len(order), dtype=np.int64)
        fold[order] = np.arange(len(order)) % count
        return fold[self._person_of_row]

    def draw_split(self, rng: np.random.Generator, training_fraction: float) -> Bools:
        """Return a mask of the training rows: `training_fraction` of each stratum, to within one person."""
        order = self._shuffle_persons(rng)
        is_training = np.empty(len(order), dtype=bool)
        is_training[order] = np.diff(np.floor(np.arange(len(order) + 1) * training_fraction + rng.random())) > 0
        return is_training[self._person_of_row]

    def _shuffle_persons(self, rng: np.random.Generator) -> Ints:
        return np.concatenate([np.empty(0, dtype=np.int64), *(rng.permutation(members) for members in self._members)])
