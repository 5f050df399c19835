"""Parses a query into DuckDB's syntax tree, and finds what it reads."""

import json
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from ingest.errors import InputError
from ingest.raw import fetch_scalar

Node = dict[str, Any]

_ORDER_FREE_AGGREGATES = ("min", "max", "count", "count_star", "bool_and", "bool_or")
_CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}


def parse_query(connection: DuckDBPyConnection, query: str) -> Node:
    """Return the tree of `query`. Raises `InputError` unless it is one select statement."""
    parsed = json.loads(fetch_scalar(connection, "select json_serialize_sql(?)", query))
    if parsed["error"] and parsed["error_type"] == "parser":
        raise InputError(f"it is not valid SQL: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise InputError("it must be one select statement")
    tree: Node = parsed["statements"][0]["node"]
    return tree


def format_query(connection: DuckDBPyConnection, tree: Node) -> str:
    document = json.dumps({"error": False, "statements": [{"node": tree}]})
    return str(fetch_scalar(connection, "select json_deserialize_sql(?)", document))


def iterate_nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from iterate_nodes(child)


def find_nodes(tree: Any, *types: str) -> list[Node]:
    return [node for node in iterate_nodes(tree) if node.get("type") in types]


def list_table_names(tree: Any) -> list[str]:
    """Return, in lower case, the name in each reference to a table or a common table expression."""
    return [node["table_name"].lower() for node in find_nodes(tree, "BASE_TABLE")]


def list_cte_names(tree: Node) -> list[str]:
    return [cte["key"].lower() for node in iterate_nodes(tree) for cte in node.get("cte_map", {}).get("map", [])]


def list_identifiers(tree: Node) -> set[str]:
    """Return, in lower case, every name in `tree` that may be a column's."""
    names = (
        name for node in iterate_nodes(tree) for key in ("column_names", "using_columns") for name in node.get(key, [])
    )
    return set(map(str.lower, names))


def has_row_expressions(tree: Node) -> bool:
    """Return whether `tree` takes a row's columns as a group: by COLUMNS(), a nested star, or a table's name."""
    stars = [item for node in find_nodes(tree, "SELECT_NODE") for item in node["select_list"] if item["type"] == "STAR"]
    relations = find_nodes(tree, "BASE_TABLE", "SUBQUERY")
    aliases = {(node["alias"] or node.get("table_name", "")).lower() for node in relations}
    return (
        len(stars) < len(find_nodes(tree, "STAR"))
        or any(star["columns"] or star["rename_list"] or star["qualified_exclude_list"] for star in stars)
        or any(node["column_names"][-1].lower() in aliases for node in find_nodes(tree, "COLUMN_REF"))
        or bool(find_nodes(tree, "POSITIONAL_REFERENCE"))
    )


def reads_unnamed_columns(tree: Node) -> bool:
    """Return whether a column that `tree` neither names nor returns can affect its result."""
    return (
        has_row_expressions(tree)
        or bool(find_nodes(tree, "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "PIVOT", "SHOW_REF"))
        or any(
            node.get("modifiers")
            or node.get("column_name_alias")
            or node.get("aliases")
            or node.get("group_expressions")
            or node.get("subquery_type")
            or node.get("ref_type") == "NATURAL"
            or node.get("aggregate_handling", "STANDARD_HANDLING") != "STANDARD_HANDLING"
            for node in iterate_nodes(tree)
        )
    )


def is_order_sensitive(connection: DuckDBPyConnection, tree: Node) -> bool:
    """Return whether the result of `tree` may depend on the order of its tables' rows."""
    # A macro may expand to an aggregate.
    functions = _list_functions(connection, tree, "function_type in ('aggregate', 'macro')")
    return (
        bool(functions.difference(_ORDER_FREE_AGGREGATES, ["nullif"]))
        or "rowid" in list_identifiers(tree)
        or bool(find_nodes(tree, "LIMIT_MODIFIER", "LIMIT_PERCENT_MODIFIER", "PIVOT"))
        or any(
            node.get("class") == "WINDOW"
            or node.get("distinct_on_targets")
            or node.get("ref_type") in ("ASOF", "POSITIONAL")
            for node in iterate_nodes(tree)
        )
    )


def check_deterministic(connection: DuckDBPyConnection, tree: Node) -> None:
    """Raise `InputError` if `tree` reads the clock or random numbers, which would make a build unrepeatable."""
    names = _list_functions(connection, tree, "stability <> 'CONSISTENT'") - {"error"}
    names |= list_identifiers(tree) & _CLOCK_KEYWORDS
    if names or any(node.get("sample") for node in iterate_nodes(tree)):
        raise InputError(f"it uses {min(names, default='a sample')}, so its result would change from build to build")


def _list_functions(connection: DuckDBPyConnection, tree: Node, condition: str) -> set[str]:
    """Return the functions that `tree` calls, other than operators, whose row in the catalog meets `condition`."""
    called = {node["function_name"].lower() for node in find_nodes(tree, "FUNCTION") if not node["is_operator"]}
    if not called:
        return set()
    rows = connection.sql(f"select function_name from duckdb_functions() where {condition}").fetchall()
    return called & {name for (name,) in rows}
