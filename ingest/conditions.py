"""Checks a study file's SQL conditions and expressions against the columns of the patient table."""

import json
import re
from collections.abc import Iterable, Mapping

import duckdb

from ingest.errors import format_suggestion
from ingest.mappings import PATIENT_COLUMNS
from py_models.cohort import Variable, VariableType
from py_models.model.sql import quote_identifier

SQL_TYPES = {"number": "double", "boolean": "boolean", "category": "varchar"}
_OTHER_COLUMNS = {
    **dict.fromkeys(("dataset", "patient_id", "person_id", *PATIENT_COLUMNS), "varchar"),
    "index_at": "timestamp",
    "hours_from_index": "double",
    "ranges": "map(varchar, double[])",
}
_CLOCK_FUNCTION = re.compile(
    r"(?i)\b((get_)?current_(local)?(date|time|timestamp)\b|localtime(stamp)?\b|(now|today)\()"
)
_TYPE_PATTERNS: dict[VariableType, str] = {
    "boolean": "BOOLEAN",
    "category": "VARCHAR",
    "number": r"DOUBLE|FLOAT|DECIMAL\([\d,]+\)|U?(INTEGER|(TINY|SMALL|BIG|HUGE)INT)",
}


class UnknownVariableError(ValueError):
    def __init__(self, name: str, known: Iterable[str]) -> None:
        super().__init__(f"there is no variable '{name}'. {format_suggestion(name, known)}")
        self.name = name


def check_condition(condition: str, variables: Mapping[str, Variable]) -> str:
    """Return `condition` in DuckDB's canonical form: one expression, with no comment or second statement."""
    expression = normalize_expression(condition, "condition")
    if _get_result_type(expression, variables, "condition") != "BOOLEAN":
        raise ValueError(f"'{condition}' must be true or false for each patient")
    return expression


def check_expression(text: str, variables: Mapping[str, Variable]) -> VariableType:
    """Return the type of the expression `text`. `try` refuses subqueries, and volatile functions such as random()."""
    if _CLOCK_FUNCTION.search(normalize_expression(text)):
        raise ValueError(f"'{text}' reads the clock, so its value would change from one build to the next")
    result_type = _get_result_type(f"try({normalize_expression(text)})", variables, "expression")
    for variable_type, pattern in _TYPE_PATTERNS.items():
        if re.fullmatch(pattern, result_type):
            return variable_type
    raise ValueError(f"'{text}' must be a number, true or false, or text, but it is of type {result_type}")


def normalize_expression(text: str, noun: str = "expression") -> str:
    """Return `text` in DuckDB's canonical form. `noun` is what an error message calls it."""
    try:
        return str(duckdb.SQLExpression(text))
    except duckdb.Error as error:
        raise ValueError(f"this is not a SQL {noun}: {str(error).splitlines()[0]}") from None


def list_column_names(text: str) -> list[str]:
    """Return the names of the columns that the expression `text` reads, as it spells them."""
    names = []

    def collect_name(node: dict[str, list[str]]) -> None:
        names.extend(node.get("column_names", [])[-1:])

    with duckdb.connect(config={"enable_external_access": False}) as connection:
        query = f"select {normalize_expression(text)}"
        [(tree,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=collect_name)
    return list(dict.fromkeys(names))


def _get_result_type(expression: str, variables: Mapping[str, Variable], noun: str) -> str:
    columns = _OTHER_COLUMNS | {name: SQL_TYPES[variable.type] for name, variable in variables.items()}
    nulls = ", ".join(f"null::{sql_type} as {quote_identifier(name)}" for name, sql_type in columns.items())
    # The `where` clause refuses aggregates and window functions, which would read other patients.
    query = f"describe select {expression} from (select {nulls}) where ({expression}) is null"
    with duckdb.connect(config={"enable_external_access": False, "errors_as_json": True}) as connection:
        try:
            [(_, result_type, *_)] = connection.execute(query).fetchall()
        except duckdb.Error as error:
            category, _, body = str(error).partition(": ")
            details = json.loads(body) if body.startswith("{") else {"exception_message": body}
            if details.get("error_subtype") == "COLUMN_NOT_FOUND":
                raise UnknownVariableError(details["name"], columns) from None
            message = f"{category}: {details['exception_message']}"
            raise ValueError(f"this is not a SQL {noun}: {message.splitlines()[0]}") from None
    return str(result_type)
