"""Finds the columns of a query that come straight from a source, and makes the query return their rows too.

A row is returned as a locator: the number of the table reference, shifted by `ROW_BITS`, plus the row's `rowid`.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from duckdb import DuckDBPyConnection

from ingest.queries.syntax import Node, has_row_expressions, list_table_names, parse_query
from py_models.model.sql import quote_identifier

ROW_BITS = 40


@dataclass(frozen=True)
class Lineage:
    """`columns` is the (source, heading) under each table reference's number: several after a `union all`."""

    columns: Mapping[int, tuple[str, str]]
    # Given a name, edits the tree so that the locator is in scope, and returns SQL for it.
    expose_locator: Callable[[str], str]


@dataclass(frozen=True)
class _Column:
    name: str
    lineage: Lineage | None = None
    relation: str = ""
    is_merged: bool = False  # the right side's copy of a `using` column, which an unqualified star omits


class _UntraceableError(Exception):
    """The query has a construct whose columns are not known here."""


def trace_columns(
    connection: DuckDBPyConnection, tree: Node, headers: Mapping[str, Sequence[str]], header: Sequence[str]
) -> tuple[Node, list[Lineage | None]]:
    """Return a copy of `tree` for the lineages to edit, and the lineage of each column of its `header`, if any.

    `headers` has each source's columns, by its name in lower case.
    """
    tree = copy.deepcopy(tree)
    try:
        columns = [] if has_row_expressions(tree) else _Tracer(connection, tree, headers).trace_query(tree, {})
    except _UntraceableError:
        columns = []
    # DuckDB numbers the repeated names of a subquery, as in id_1.
    if len(columns) != len(header) or not all(
        name.lower().startswith(column.name) for name, column in zip(header, columns, strict=True)
    ):
        return tree, [None] * len(header)
    return tree, [column.lineage for column in columns]


class _Tracer:
    def __init__(self, connection: DuckDBPyConnection, tree: Node, headers: Mapping[str, Sequence[str]]) -> None:
        self._connection = connection
        self._headers = headers
        self._table_names = list_table_names(tree)
        self._reference_numbers = count()

    def trace_query(self, node: Node, ctes: Mapping[str, list[_Column]]) -> list[_Column]:
        ctes = dict(ctes)
        for cte in node["cte_map"]["map"]:
            name, query = cte["key"].lower(), cte["value"]["query"]["node"]
            columns = _rename_columns(self.trace_query(query, ctes), cte["value"]["aliases"])
            # A locator that is added for one reference would change what another returns.
            is_shared = self._table_names.count(name) - list_table_names(query).count(name) > 1
            ctes[name] = _drop_lineages(columns) if is_shared else columns
        if node["type"] == "SELECT_NODE":
            columns = self._trace_select(node, ctes)
            merges_rows = bool(node["group_expressions"]) or node["aggregate_handling"] != "STANDARD_HANDLING"
        elif node["type"] == "SET_OPERATION_NODE" and node["setop_type"] != "UNION_BY_NAME":
            columns = self._trace_union(node, ctes)
            merges_rows = node["setop_type"] != "UNION" or not node["setop_all"]
        else:
            raise _UntraceableError
        merges_rows |= any(item.get("distinct_on_targets") == [] for item in node["modifiers"])
        return _drop_lineages(columns) if merges_rows else columns

    def _trace_select(self, node: Node, ctes: Mapping[str, list[_Column]]) -> list[_Column]:
        scope, selected = self._trace_from(node["from_table"], ctes), []
        for item in node["select_list"]:
            if item["type"] == "STAR":
                excluded = set(map(str.lower, item["exclude_list"]))
                replaced = {entry["key"].lower() for entry in item["replace_list"]}
                selected += [
                    _Column(column.name) if column.name in replaced else column
                    for column in _filter_scope(scope, item["relation_name"].lower())
                    if column.name not in excluded
                ]
                continue
            *qualifiers, name = map(str.lower, item.get("column_names", [""]))
            found = (column for column in _filter_scope(scope, ".".join(qualifiers)) if name and column.name == name)
            selected.append(replace(next(found, _Column(name)), name=item["alias"].lower() or name))
        return [
            _Column(
                column.name, column.lineage and Lineage(column.lineage.columns, partial(self._select, node, column))
            )
            for column in selected
        ]

    def _select(self, node: Node, column: _Column, name: str) -> str:
        """Append the locator of `column`, which is in the scope of `node`, to the select list of `node`."""
        assert column.lineage
        locator = column.lineage.expose_locator(name)
        if locator == name:  # it is now a column of a subquery
            for item in node["select_list"]:
                if item["type"] == "STAR" and item["relation_name"].lower() in ("", column.relation):
                    item["exclude_list"].append(name)
        self._append_expression(node, f"{locator} as {name}")
        return name

    def _append_expression(self, node: Node, expression: str) -> None:
        if node["type"] == "SELECT_NODE":
            node["select_list"] += parse_query(self._connection, f"select {expression}")["select_list"]
        else:
            self._append_expression(node["left"], expression)
            self._append_expression(node["right"], expression)

    def _trace_union(self, node: Node, ctes: Mapping[str, list[_Column]]) -> list[_Column]:
        branches = node["left"], node["right"]

        def select_in_branches(pair: Sequence[_Column], name: str) -> str:
            for branch, column in zip(branches, pair, strict=True):
                if column.lineage:
                    column.lineage.expose_locator(name)
                else:
                    self._append_expression(branch, f"null::bigint as {name}")
            return name

        columns = []
        for pair in zip(*(self.trace_query(branch, ctes) for branch in branches), strict=False):
            merged = {number: item for side in pair if side.lineage for number, item in side.lineage.columns.items()}
            columns.append(
                _Column(pair[0].name, Lineage(merged, partial(select_in_branches, pair)) if merged else None)
            )
        return columns

    def _trace_from(self, node: Node, ctes: Mapping[str, list[_Column]]) -> list[_Column]:
        if node["type"] == "JOIN" and not node["alias"]:
            return self._trace_join(node, ctes)
        name = node.get("table_name", "").lower()
        relation = node["alias"].lower() or name
        if node["type"] == "EMPTY":
            columns = []
        elif node["type"] == "EXPRESSION_LIST":
            columns = [_Column(f"col{index}") for index in range(len(node["values"][0]))]
        elif node["type"] == "SUBQUERY":
            columns = self.trace_query(node["subquery"]["node"], ctes)
        elif name in ctes and not node["schema_name"]:
            columns = ctes[name]
        elif name in self._headers and "rowid" not in map(str.lower, self._headers[name]):
            number = next(self._reference_numbers)
            locator = f"{quote_identifier(relation)}.rowid + {number << ROW_BITS}"
            columns = [
                _Column(heading.lower(), Lineage({number: (name, heading)}, lambda _: locator))
                for heading in self._headers[name]
            ]
        else:
            raise _UntraceableError
        columns = _rename_columns(columns, node.get("column_name_alias", []))
        return [replace(column, relation=relation) for column in columns]

    def _trace_join(self, node: Node, ctes: Mapping[str, list[_Column]]) -> list[_Column]:
        left = self._trace_from(node["left"], ctes)
        if node["join_type"] in ("SEMI", "ANTI"):
            return left
        keys = set(map(str.lower, node["using_columns"]))
        keys |= {column.name for column in left} if node["ref_type"] == "NATURAL" else set()
        right = self._trace_from(node["right"], ctes)
        return left + [replace(column, is_merged=column.is_merged or column.name in keys) for column in right]


def _filter_scope(scope: list[_Column], relation: str) -> list[_Column]:
    return [column for column in scope if (column.relation == relation if relation else not column.is_merged)]


def _rename_columns(columns: list[_Column], names: list[str]) -> list[_Column]:
    renamed = [replace(column, name=name.lower()) for column, name in zip(columns, names, strict=False)]
    return renamed + columns[len(renamed) :]


def _drop_lineages(columns: list[_Column]) -> list[_Column]:
    return [_Column(column.name) for column in columns]
