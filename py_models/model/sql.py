"""Formats expression trees as DuckDB SQL.

The table has a column for each variable, in the dictionary's units. `low` and `high` also read `ranges`, a map from
each variable that is known only as a range to its closed bounds.
"""

from py_models.model.expressions import Expression

_INFIX_OPERATORS = ("+", "-", "*", "/", "=", "<", "<=", ">", ">=", "and", "or", "||")
_TEMPLATES = {
    "low": "ranges[{}][1]",
    "high": "ranges[{}][2]",
    "not": "(not {})",
    "is_null": "({} is null)",
    "number": "{}::double",
    "positive_cube": "pow(greatest({}, 0), 3)",
    "list": "[{}]::double[]",
    "join": "nullif(concat_ws(', ', {}), '')",
}


def format_literal(value: bool | float | str) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    # An exponent makes it a double; DuckDB would read 0.1 as a decimal.
    text = repr(float(value))
    return f"({text})" if "e" in text else f"({text}e0)"


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def format_sql(expression: Expression) -> str:
    if not isinstance(expression, tuple):
        return "null" if expression is None else format_literal(expression)
    operator, *operands = expression
    if operator == "column":
        return quote_identifier(operands[0])
    if operator == "lookup":
        cases = (f"when {format_literal(key)} then {format_literal(value)}" for key, value in operands[1].items())
        return f"(case {format_sql(operands[0])} {' '.join(cases)} end)"
    parts = [format_sql(operand) for operand in operands]
    if operator == "case":
        cases = (f"when {test} then {result}" for test, result in zip(parts[:-1:2], parts[1::2], strict=True))
        return f"(case {' '.join(cases)} else {parts[-1]} end)"
    if operator in _INFIX_OPERATORS:
        return f"({f' {operator} '.join(parts)})"
    return _TEMPLATES.get(operator, operator + "({})").format(", ".join(parts))
