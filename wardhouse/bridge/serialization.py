"""What may be sent to another machine: arrays of numbers, and the statistics' own classes and functions."""

import io
import pickle
from dataclasses import dataclass
from functools import cached_property, partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, Self

import numpy as np

from py_models.settings import Selection
from wardhouse.bridge.versions import get_versions

_VERSION_CHECKED_PACKAGES = (
    "wardhouse",
    "python",
    "distributed",
    "numba",
    "numpy",
    "polars",
    "pydantic",
    "scikit-learn",
    "scipy",
)
_CALLABLE_TYPES = (type, FunctionType, BuiltinFunctionType, MethodType, partial)


class ClusterError(ConnectionError):
    """The cluster cannot do the work, for a reason that the user can put right."""


def check_versions(expected: dict[str, str], actual: dict[str, str], host_label: str) -> None:
    differences = [
        f"{name} {actual.get(name)} where this build has {expected.get(name)}"
        for name in _VERSION_CHECKED_PACKAGES
        if actual.get(name) != expected.get(name)
    ]
    if differences:
        raise ClusterError(
            f"{host_label} could give other results: it has {', and '.join(differences)}. "
            "Install the same Wardhouse and packages there, and restart it."
        )


@dataclass(frozen=True)
class SerializedPayload:
    """Only a machine with the sender's code will open it."""

    pickled: bytes
    versions: dict[str, str]

    @classmethod
    def from_object(cls, contents: object) -> Self:
        _RestrictedPickler(stream := io.BytesIO(), protocol=5).dump(contents)
        return cls(stream.getvalue(), get_versions())

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, dict[str, str]]]:
        """Omit the cached `contents`, so that a worker that gets this from another one checks `versions` too."""
        return type(self), (self.pickled, self.versions)

    @cached_property
    def contents(self) -> Any:
        check_versions(self.versions, get_versions(), "A worker")
        return pickle.loads(self.pickled)


class _RestrictedPickler(pickle.Pickler):
    """Refuses whatever holds ids, names or dates: frames and so cohorts, arrays of text, and conditions on patients.

    Plain pickle itself refuses a closure, which could have captured anything.
    """

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            is_allowed = value.dtype.kind in "biuf"
        else:
            is_py_models_type = type(value).__module__.startswith("py_models.") and not isinstance(value, Selection)
            is_allowed = is_py_models_type or isinstance(value, (*_CALLABLE_TYPES, np.dtype))
        if not is_allowed:
            raise TypeError(f"A {type(value).__name__} could identify patients, so it is not sent to a cluster")
        return NotImplemented
