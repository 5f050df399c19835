"""Findings and reasons as a code, a template and typed values, so that they can be masked without being parsed."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Number:
    value: float

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)


class Count(Number):
    """A number of patients, persons or events."""


class Statistic(Number):
    """The unrounded value of a cell in a `Source` row, or 100 times it. It is masked unless such a cell is shown."""


class PrivateValue(Number):
    """A value that no table shares, such as a marker's maximum, which is one patient's. It is always masked."""


class Constant(Number):
    """A setting, or a number of things other than patients, such as terms or resamples. It is never masked."""


_NUMBER_TYPES = {cls.__name__.lower(): cls for cls in (Count, Statistic, PrivateValue, Constant)}


@dataclass(frozen=True)
class Source:
    """The rows of the analysis's `table` whose columns equal `key`, where a list stands for any of its items.

    The message is withheld if one of the rows is suppressed, or if there are none.
    """

    table: str
    key: Mapping[str, Any]


class Message(str):
    """`template.format(**values)`. A value is a `Number`, a nested `Message`, or text such as a name.

    A nested message may quote the cells of its parents' `sources`.
    """

    code: str
    template: str
    sources: tuple[Source, ...]
    values: Mapping[str, Number | str]

    def __new__(cls, code: str, template: str, /, *sources: Source, **values: Number | str) -> Self:
        if untyped := [name for name, value in values.items() if not isinstance(value, Number | str)]:
            raise TypeError(f"message {code}: {', '.join(untyped)} must be a Count, Statistic, Constant or text")
        message = super().__new__(cls, template.format(**values))
        message.code, message.template, message.sources, message.values = code, template, sources, values
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the typed values

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.code, self.template, *self.sources), dict(self.values)

    def to_document(self) -> dict[str, Any]:
        """Return the form that `audit.messages` stores as JSON."""
        return {
            "code": self.code,
            "template": self.template,
            "sources": [vars(source) for source in self.sources],
            "values": {name: _to_typed_value(value) for name, value in self.values.items()},
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        sources = [Source(**source) for source in document["sources"]]
        values = {name: _from_typed_value(value) for name, value in document["values"].items()}
        return cls(document["code"], document["template"], *sources, **values)


def join_messages(separator: str, parts: Iterable[str | None]) -> Message:
    """Like `separator.join` of the `parts` that are not empty, which keep their typed values."""
    values = {f"part_{index}": part for index, part in enumerate(filter(None, parts))}
    return Message("joined", separator.join(f"{{{name}}}" for name in values), **values)


def _to_typed_value(value: Number | str) -> dict[str, Any]:
    if isinstance(value, Number):
        return {"type": type(value).__name__.lower(), "value": value.value}
    if isinstance(value, Message):
        return {"type": "message", "value": value.to_document()}
    return {"type": "text", "value": value}


def _from_typed_value(typed: Mapping[str, Any]) -> Number | str:
    value = typed["value"]
    if typed["type"] in _NUMBER_TYPES:
        return _NUMBER_TYPES[typed["type"]](math.nan if value is None else value)
    return Message.from_document(value) if typed["type"] == "message" else value
