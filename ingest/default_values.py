"""Validates the values that a dataset declares for a variable that is missing."""

import math
from collections.abc import Iterator
from typing import Any

from ingest import dictionary
from ingest.datasets import Dataset
from ingest.documents import KeyPath
from ingest.errors import check_known
from ingest.mappings import VariableMapping
from ingest.study import Study


def collect_default_values(study: Study) -> list[dict[str, Any]]:
    """Return the rows of `raw.default_values`, from `default_values` and from each variable's `default_value`."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for name, dataset in study.datasets.items():
        for key, variable, text, unit in _iterate_declarations(dataset):
            try:
                row = {"dataset": name, "variable": dictionary.resolve_alias(variable)}
                row |= _parse_default(study, variable, text, unit)
                if rows.setdefault((name, row["variable"]), row) != row:
                    raise ValueError(f"{variable} has another default value elsewhere in this dataset")
            except ValueError as error:
                raise study.document.create_error(("datasets", name, *key), str(error)) from None
    return list(rows.values())


def _iterate_declarations(dataset: Dataset) -> Iterator[tuple[KeyPath, str, str, str | None]]:
    """Yield (key path, variable, default value, its unit)."""
    mappings: list[tuple[KeyPath, str, VariableMapping]] = [
        (("patients", "variables", name), name, column) for name, column in dataset.patients.variables.items()
    ]
    for i, table in enumerate(dataset.measurements):
        mappings += [(("measurements", i, "variables", name), name, item) for name, item in table.variables.items()]
        mappings += [(("measurements", i, "names", name), test.variable, test) for name, test in table.names.items()]
    for key, name, mapping in mappings:
        if mapping.default_value is not None:
            yield (*key, "default_value"), name, mapping.default_value, mapping.unit
    for name, text in dataset.default_values.items():
        yield ("default_values", name), name, text, None


def _parse_default(study: Study, name: str, text: str, unit: str | None) -> dict[str, Any]:
    variable = study.variables[check_known("variable", dictionary.resolve_alias(name), study.variables)]
    if variable.type == "boolean":
        if (level := dictionary.find_level("boolean", text)) not in ("true", "false"):
            raise ValueError(f"{name} is a boolean, so its default value is true or false")
        return {"value": float(level == "true")}
    if variable.type == "category":
        vocabulary = name if dictionary.is_known(name) else ""
        dictionary.check_level(vocabulary, text)
        if not (label := dictionary.find_level(vocabulary, text) if dictionary.list_levels(vocabulary) else text):
            raise ValueError(f"'{text}' stands for a missing {name}, and cannot be its default value")
        return {"label": label}
    number_text, _, stated_unit = text.partition(" ")
    try:
        number = float(number_text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the default value of {name} must be a number, with or without a unit, not '{text}'")
    if dictionary.is_known(name):
        return {"value": _convert_number(name, number, stated_unit or unit)}
    if stated_unit and dictionary.normalize_unit(stated_unit) != dictionary.normalize_unit(variable.unit or ""):
        raise ValueError(f"give the default value of {name} in the unit that it is mapped in")
    return {"value": number}


def _convert_number(name: str, number: float, unit: str | None) -> float:
    """Convert `number` from `unit` to the dictionary's unit of the variable or alias `name`, and check its limits."""
    variable = dictionary.resolve_alias(name)
    if unit:
        factor, shift = dictionary.get_conversions(variable)[dictionary.check_unit(name, unit)]
        number = round(number * factor + shift, 9)
    elif number and dictionary.needs_unit(name):
        example = f"{number:g} {next(iter(dictionary.get_units(name)))}"
        raise ValueError(f"{name} is reported in several units; write its default value like '{example}'")
    row = next(row for row in dictionary.read_seed("variables") if row["variable"] == variable)
    if not float(row["lowest"] or "-inf") <= number <= float(row["highest"] or "inf"):
        raise ValueError(f"the default value is outside the possible {row['lowest']} to {row['highest']} {row['unit']}")
    return number
