"""Parses YAML files, and keeps the line number of every key for error messages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ingest.errors import InputError, format_suggestion
from ingest.size_limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES

KeyPath = tuple[str | int, ...]
Parsed = TypeVar("Parsed", bound=BaseModel)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_KEYWORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    data: Any
    lines: Mapping[KeyPath, int]

    def create_error(self, key: KeyPath, message: str) -> InputError:
        """Create an error located at `key`, or at its nearest ancestor if the file lacks `key`."""
        found: KeyPath = ()
        for part in key:
            found = next((found + (p,) for p in (part, str(part)) if found + (p,) in self.lines), found)  # noqa: RUF005
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in found).lstrip(".")
        return InputError(f"{self.name}, line {self.lines.get(found, 1)}{f', {path}' if path else ''}: {message}")

    def parse_section(self, schema: type[Parsed], data: Any, key: KeyPath = (), context: Any = None) -> Parsed:
        try:
            return schema.model_validate(data, context=context)
        except ValidationError as validation_error:
            messages = [
                str(self.create_error((*key, *e["loc"]), _format_error(e, schema)))
                for e in _select_primary_errors(validation_error.errors())
            ]
            raise InputError("\n".join(dict.fromkeys(messages))) from None


def read_document(path: Path, name: str, *, preserve_text: bool) -> Document:
    """Parse the YAML file at `path`.

    With `preserve_text`, a number that does not round-trip (`007`, `1E5`) stays a string.
    """
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_YAML_BYTES + 1)
        _check_size(content, name)
        root = yaml.compose(content, Loader=_LOADER)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{name}, line {line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{name} is empty, or is not a mapping of keys to values.")
    lines: dict[KeyPath, int] = {}

    def convert_node(node: yaml.Node, key: KeyPath, line: int) -> Any:
        lines[key] = line + 1
        if isinstance(node, yaml.SequenceNode):
            return [convert_node(item, (*key, i), item.start_mark.line) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return {k.value: convert_node(v, (*key, k.value), k.start_mark.line) for k, v in _list_entries(node, name)}
        return node.value if getattr(node, "style", None) else _parse_scalar(node.value, preserve_text)

    return Document(name, content.decode("utf-8-sig", errors="replace"), convert_node(root, (), 0), lines)


def _check_size(content: bytes, name: str) -> None:
    """Limit the size that `content` would have with its aliases expanded, without expanding them."""
    if len(content) > MAX_YAML_BYTES:
        raise InputError(f"{name} is larger than {MAX_YAML_BYTES >> 20} MB.")
    total = 0
    stack: list[tuple[str | None, int, int]] = [(None, 0, 0)]  # anchor, running total at its start, and depth so far
    anchors: dict[str | None, tuple[int, int]] = {}  # size and depth
    for event in yaml.parse(content, Loader=_LOADER):
        size, height = 1, 0
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event.anchor, total, 0))
            anchors[event.anchor] = (MAX_YAML_VALUES, 0)  # a recursive alias expands infinitely
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_total, child_height = stack.pop()
            size, height = 0, child_height + 1
            anchors[anchor] = (total - start_total, height)
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
        total += size
        stack[-1] = (*stack[-1][:2], max(stack[-1][2], height))
        if total > MAX_YAML_VALUES or len(stack) + height > MAX_YAML_DEPTH:
            raise InputError(
                f"{name} expands to more than {MAX_YAML_VALUES:,} values, or nests more than {MAX_YAML_DEPTH} deep."
            )


def _list_entries(node: yaml.MappingNode, name: str) -> list[tuple[yaml.Node, yaml.Node]]:
    seen = set()
    for key, _ in node.value:
        location = f"{name}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{location}: a key must be plain text; put it in quotes.")
        if key.value in seen:
            raise InputError(f"{location}: '{key.value}' is given twice.")
        seen.add(key.value)
    merged = yaml.MappingNode(node.tag, list(node.value))
    try:
        yaml.constructor.SafeConstructor().flatten_mapping(merged)
    except yaml.YAMLError:
        raise InputError(f"{name}, line {node.start_mark.line + 1}: '<<' must point at a mapping.") from None
    return merged.value


def _parse_scalar(text: str, preserve_text: bool) -> Any:
    if text in _KEYWORDS or (not preserve_text and text.lower() in _KEYWORDS):
        return _KEYWORDS[text.lower()]
    if not _NUMBER.fullmatch(text):
        return text
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    return text if preserve_text and str(number) != text else number


def _select_primary_errors(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Drop secondary validation errors: a misspelt key is also reported missing, and each union branch fails."""
    for kinds in (("extra_forbidden",), ("value_error",)):
        if selected := [error for error in errors if error["type"] in kinds]:
            return selected
    return errors


def _format_error(error: ErrorDetails, schema: type[BaseModel]) -> str:
    if error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        return f"unknown key '{key}'. {format_suggestion(key, dict.fromkeys(_iterate_keys(schema, set())))}"
    if error["type"] == "missing":
        return f"the key '{error['loc'][-1]}' is missing."
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ")
    message = re.sub(r"valid dictionary( or instance of \w+)?", "mapping of keys to values", error["msg"])
    actual = error["input"]
    return message.replace("Input", "this") + ("." if isinstance(actual, dict | list) else f", not '{actual}'.")


def _iterate_keys(annotation: Any, seen: set[type]) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in seen:
            seen.add(annotation)
            yield from annotation.model_fields
            for field in annotation.model_fields.values():
                yield from _iterate_keys(field.annotation, seen)
    else:
        for argument in get_args(annotation):
            yield from _iterate_keys(argument, seen)
