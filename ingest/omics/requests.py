"""The features that a study names. Whether they exist is known only once the omics files have been read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ingest.documents import Document, KeyPath
from py_models.cohort import Variable

FeatureLocations = dict[str, tuple[Document, KeyPath]]


@dataclass(frozen=True)
class FeatureRequests:
    """Collects requested features.

    In a study with omics, an unknown name is assumed to be one, and added to `variables`.
    """

    variables: dict[str, Variable]
    has_omics: bool
    locations: FeatureLocations = field(default_factory=dict)

    def add_feature(self, name: str, document: Document, parent_key: KeyPath) -> None:
        if name in self.variables or not self.has_omics or '"' in name:
            return
        if case_variants := [other for other in self.locations if other.lower() == name.lower()]:
            raise ValueError(f"'{name}' is written '{case_variants[0]}' elsewhere; use one capitalisation")
        data = document.data
        for part in parent_key:
            data = data[part]
        occurrences = [(text != name, key) for text, key in _iterate_texts(data, parent_key) if name in text]
        self.locations[name] = document, min(occurrences, key=lambda item: item[0], default=(False, parent_key))[1]
        self.variables[name] = Variable("number")


def _iterate_texts(data: Any, key: KeyPath) -> Iterator[tuple[str, KeyPath]]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield str(name), (*key, name)
            yield from _iterate_texts(value, (*key, name))
    elif isinstance(data, list):
        for i, value in enumerate(data):
            yield from _iterate_texts(value, (*key, i))
    else:
        yield str(data), key
