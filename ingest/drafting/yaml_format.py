"""Writes a draft as YAML with comments: a table in block style, and each of its columns on one line."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from ingest.drafting.draft import RECORD_KINDS, DisabledEntry

_BLOCKS = ("datasets", "sources", "patients", "variables", "names", "outcomes", "analyses")
_COMMENT_WIDTH = 118


def format_block(mapping: Mapping[str, Any], depth: int = 0, parent: str = "") -> Iterator[str]:
    indent, has_entries = "  " * depth, parent in ("sources", "variables", "names")
    for name, value in mapping.items() if has_entries else _list_nonempty_items(mapping):
        key = format_flow(name)
        if isinstance(value, DisabledEntry):
            reason = f"  # {_flatten_text(value.reason)}" if value.reason else ""
            yield f"{indent}# {key}: {format_flow(value.entry)}{reason}"
        elif has_entries:
            yield f"{indent}{key}: {format_flow(value)}"
        elif name == "query" and isinstance(value, str):
            yield from (f"{indent}{key}: |", *(f"{indent}  {line}" for line in value.splitlines()))
        elif isinstance(value, dict) and (parent in ("datasets", "analyses") or name in _BLOCKS):
            is_disabled = all(isinstance(item, DisabledEntry) for item in value.values())
            yield f"{indent}{'# ' * is_disabled}{key}:"
            yield from format_block(value, depth + 1, "entry" if parent == "datasets" else name)
        elif isinstance(value, list) and name in RECORD_KINDS:
            yield f"{indent}{key}:"
            for table in value:
                first, *others = format_block(table, depth + 2)
                yield from (f"{indent}  - {first.lstrip()}", *others)
        elif isinstance(value, list) and name in ("file", "unit"):
            yield from (f"{indent}{key}:", *(f"{indent}  - {format_flow(item)}" for item in value))
        else:
            yield f"{indent}{key}: {format_flow(value)}"


def format_flow(value: Any) -> str:
    if isinstance(value, dict):
        nonempty = dict(_list_nonempty_items(value))
        # An entry with `type: None` is a variable's, which has a short form; `only_rows: {column: x}` has none.
        if list(nonempty) in (["column"], ["variable"]) and "type" in value:
            return format_flow(*nonempty.values())
        return "{" + ", ".join(f"{format_flow(name)}: {format_flow(item)}" for name, item in nonempty.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"[\w./]([\w ./^-]*[\w./])?", value) and value not in ("null", "true", "false")
    return value if is_plain else json.dumps(value, ensure_ascii=not value.isprintable())


def format_comment(text: str) -> str:
    lines = textwrap.wrap(_flatten_text(text), _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "# " + "\n#   ".join(lines)


def _list_nonempty_items(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return the non-empty items of `mapping`, with a table's long blocks and an entry's question last."""
    nonempty = [(name, value) for name, value in mapping.items() if value not in (None, {}, [])]
    return sorted(nonempty, key=lambda pair: {"confirm": 1, "variables": 2, "names": 2}.get(pair[0], 0))


def _flatten_text(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
