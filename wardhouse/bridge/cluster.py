"""Runs resamples on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from py_models.stats.resampling import Data, Result, use_executor
from wardhouse.bridge.serialization import ClusterError, SerializedPayload, check_versions
from wardhouse.bridge.versions import get_versions

if TYPE_CHECKING:
    from distributed import Client, Future

TIMEOUT_SECONDS = 5
_BATCHES_PER_THREAD = 8  # enough for quick workers to take over from slow ones


@contextmanager
def use_configured_cluster() -> Iterator[None]:
    """Within this, resampling goes to the scheduler that WARDHOUSE_SCHEDULER names, if it names one."""
    if address := os.environ.get("WARDHOUSE_SCHEDULER"):
        with _connect_client(address) as client, use_executor(DaskExecutor(client, address)):
            yield
    else:
        yield


def _connect_client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError("A scheduler needs Dask: in a clone of Wardhouse, pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


class DaskExecutor:
    """Submits batches of resamples, which Dask places, balances, and reruns when a worker is lost."""

    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address = client, address
        try:
            client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
        except TimeoutError:
            raise ClusterError(f"The scheduler at {address} has no workers: run `dask worker {address}`") from None
        for worker, worker_versions in client.run(get_versions, on_error="return").items():
            if isinstance(worker_versions, Exception):
                raise ClusterError(f"The worker at {worker} cannot run Wardhouse: {worker_versions}")
            check_versions(get_versions(), worker_versions, f"The worker at {worker}")
        try:
            client.run_on_scheduler(get_versions)
        except ImportError as error:
            raise ClusterError(f"The scheduler at {address} needs Wardhouse installed too: {error}") from None
        self._data: object = None
        self._data_future: Future | None = None

    def map(self, function: Callable[[Data, int], Result], data: Data, count: int) -> list[Result]:
        thread_count = self._wait_for_threads()
        if data is not self._data or self._data_future is None:
            self._data, self._data_future = data, self._submit_payload(data)
        batches = np.array_split(range(count), min(count, _BATCHES_PER_THREAD * thread_count))
        inputs = self._submit_payload(function), self._data_future
        futures = [self._client.submit(_run_batch, *inputs, batch.tolist(), pure=False) for batch in batches]
        return [result for future in futures for result in self._wait_for_result(future)]

    def _submit_payload(self, contents: object) -> "Future":
        """Submit `contents` as a task, because Dask cannot restore scattered data when its worker is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_return_payload, SerializedPayload.from_object(contents), pure=False)

    def _wait_for_result(self, future: "Future") -> list[Any]:
        """Poll the cluster while waiting, because Dask waits indefinitely for a worker when none is left."""
        from distributed import KilledWorker

        try:
            while not future.done():
                with suppress(TimeoutError):
                    return list(future.result(timeout=TIMEOUT_SECONDS))
                self._wait_for_threads()
            return list(future.result())
        except CancelledError:
            raise self._create_lost_error() from None
        except KilledWorker:
            raise ClusterError(
                f"Several workers of {self._address} died on one batch of resamples. Check their memory limit."
            ) from None

    def _wait_for_threads(self) -> int:
        """Return the number of worker threads, allowing TIMEOUT_SECONDS for a worker to join if there is none."""
        if self._client.status == "running":
            with suppress(OSError, CancelledError):  # TimeoutError is an OSError
                self._client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
                return max(1, sum(self._client.nthreads().values()))
        raise self._create_lost_error()

    def _create_lost_error(self) -> ClusterError:
        return ClusterError(f"The scheduler at {self._address}, or every worker, was lost. Build again to resume.")


def _return_payload(payload: SerializedPayload) -> SerializedPayload:
    return payload


def _run_batch(function: SerializedPayload, data: SerializedPayload, indices: list[int]) -> list[Any]:
    threadpool_limits(1, user_api="blas")  # never restored, since other threads may be in the middle of a batch
    return [function.contents(data.contents, index) for index in indices]
