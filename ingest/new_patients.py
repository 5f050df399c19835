"""Maps a file of patients to be scored, from its headers alone."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ingest import dictionary
from ingest.datasets import Dataset
from ingest.default_values import collect_default_values
from ingest.errors import InputError, format_suggestion, wrap_read_errors
from ingest.files import SourceFile, open_source
from ingest.mappings import MeasurementMapping, PatientMapping, TableMapping, VariableColumn
from ingest.readers.source import Source, normalize_heading
from ingest.study import Study
from py_models.cohort import Variable

DATASET = "new_patients"
_ID_HEADERS = ("patient_id", "patient id", "id")
_TABLE_KEYS = ("decimal", "heading_units", "summary_rows", "value_labels")
_NAME_AND_UNIT = re.compile(r"(.+?)\s*(?:[(\[](.+)[)\]])?")


def create_scoring_study(study: Study, file: Path, dataset: str | None, features: Mapping[str, Variable]) -> Study:
    """Return a study that maps `file`, by the datasets' mappings or else by variable names: `age`, `crp (mg/L)`.

    `features` are those that the models read and the file gives as ordinary columns, which must state their unit.
    """
    study = replace(study, variables={**study.variables, **features}, features={})
    if dataset is not None and dataset not in study.datasets:
        raise InputError(f"There is no dataset '{dataset}'. {format_suggestion(dataset, study.datasets)}")
    datasets = [item for name, item in study.datasets.items() if dataset in (None, name)]
    mapped = [pair for item in datasets for pair in _list_variable_columns(item)]
    ids = [*filter(None, (item.patients.id for item in datasets)), *_ID_HEADERS]
    source = _open_file(file, [*(column.column for _, column in mapped), *ids, *study.variables])
    header = source.header
    opened = SourceFile(str(file), file, source, {heading: i for i, heading in enumerate(header)})

    variables: dict[str, VariableColumn] = {}
    for heading in filter(None, header):
        matches = [
            (name, column) for name, column in mapped if normalize_heading(column.column) == normalize_heading(heading)
        ]
        for name, column in matches or _map_heading_by_name(heading, study, features):
            column = column.model_copy(update={"column": heading})
            try:
                if dictionary.is_known(name):
                    column.check_variable(name, has_unit_column=bool(opened.find_stated_unit(heading, name)))
            except ValueError as error:
                hint = str(error).replace(
                    "add 'unit:'", f"head it like '{heading} ({next(iter(dictionary.get_units(name)), '')})'"
                )
                raise InputError(f"{file}, column '{heading}': {hint}") from None
            if variables.setdefault(name, column) != column:
                raise InputError(f"{file}: {name} has two columns, or the datasets map it differently; use --dataset.")
    if not variables:
        raise InputError(
            f"{file}: no column is named as a variable, such as age or crp (mg/L), or as the study maps one."
        )
    headings = {normalize_heading(heading): heading for heading in header}
    mapping: dict[str, Any] = {"file": str(file.resolve()), "variables": variables}
    mapping["id"] = next(
        (headings[normalize_heading(item)] for item in ids if normalize_heading(item) in headings), None
    )
    for key in ("site", "trial"):
        candidates = [*filter(None, (getattr(item.patients, key) for item in datasets)), key]
        mapping[key] = next(
            (headings[normalize_heading(item)] for item in candidates if normalize_heading(item) in headings), None
        )
    for arm in filter(None, (item.patients.arm for item in datasets)):
        if normalize_heading(arm.column) in headings:
            mapping["arm"] = arm.model_copy(update={"column": headings[normalize_heading(arm.column)]})
    for table in (item.patients for item in datasets):
        if table.variables and all(normalize_heading(item.column) in headings for item in table.variables.values()):
            # The file is another export of that table, so it needs the same parsing options.
            mapping |= {key: value for key in _TABLE_KEYS if (value := getattr(table, key))}
    has_sites = any(item.patients.site or item.patients.trial for item in datasets)
    if has_sites and not (mapping["site"] or mapping["trial"]):
        _check_site_units(file, variables)
    patients = Dataset(patients=PatientMapping.model_validate(mapping), default_values=_list_defaults(study, dataset))
    return replace(study, datasets={DATASET: patients}, outcomes={}, analyses={}, models={})


def find_named_columns(file: Path, names: Collection[str]) -> set[str]:
    """Return those of `names` that head a column of `file`, with or without a unit."""
    keys = {_get_name_key(heading) for heading in _open_file(file, sorted(names)).header if heading.strip()}
    return {name for name in names if _get_name_key(name) in keys}


def _list_defaults(study: Study, dataset: str | None) -> dict[str, str]:
    """Return the default values of `dataset`, or if it is None, those on which all of the study's datasets agree."""
    texts: dict[str, dict[str, str]] = {name: {} for name in study.datasets if dataset in (None, name)}
    for row in collect_default_values(study):
        variable = study.variables[row["variable"]]
        if variable.type == "boolean":
            text = "true" if row["value"] else "false"
        else:
            text = row.get("label") or f"{row['value']!r} {variable.unit or ''}".strip()
        texts.get(row["dataset"], {})[row["variable"]] = text
    first = next(iter(texts.values()), {})
    return {name: text for name, text in first.items() if all(each.get(name) == text for each in texts.values())}


def _open_file(file: Path, expected_headings: list[str]) -> Source:
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    with wrap_read_errors(str(file)):
        return open_source(file, TableMapping(file=[]), expected_headings)


def _get_name_key(heading: str) -> str:
    parts = _NAME_AND_UNIT.fullmatch(heading.strip())
    return normalize_heading(parts[1].replace("_", " ")) if parts else ""


def _check_site_units(file: Path, variables: Mapping[str, VariableColumn]) -> None:
    for name, column in variables.items():
        default_unit = column.unit or (next(iter(dictionary.get_units(name))) if column.site_units else "")
        if any(
            dictionary.normalize_unit(unit) != dictionary.normalize_unit(default_unit)
            for unit in column.site_units.values()
        ):
            raise InputError(
                f"{file}, column '{column.column}': the study's site_units give {name} a unit that depends on the "
                f"site, and the file has no column of sites. Add one, or head this one like '{name} ({default_unit})'."
            )


def _list_variable_columns(dataset: Dataset) -> list[tuple[str, VariableColumn]]:
    tables: list[PatientMapping | MeasurementMapping] = [dataset.patients, *dataset.measurements]
    columns = [pair for table in tables for pair in table.variables.items()]
    mapped_keys = {normalize_heading(column.column) for _, column in columns}
    for table in dataset.measurements:
        for test, test_mapping in table.get_coded_tests().items():
            if normalize_heading(test) not in mapped_keys:
                settings = test_mapping.model_dump(exclude_unset=True, exclude={"variable"})
                columns.append((test_mapping.variable, VariableColumn(column=test, **settings)))
    return columns


def _map_heading_by_name(
    heading: str, study: Study, features: Mapping[str, Variable]
) -> list[tuple[str, VariableColumn]]:
    parts = _NAME_AND_UNIT.fullmatch(heading.strip())
    names = {normalize_heading(name.replace("_", " ")): name for name in [*study.variables, *dictionary.get_aliases()]}
    if not parts or not (name := names.get(_get_name_key(heading))):
        return []
    custom = None if name in dictionary.get_variables() else study.variables.get(name)
    if custom and custom.unit and name in features and not parts[2]:  # it may well hold raw counts or Cq values
        raise InputError(
            f"{name} must be in {custom.unit}, and nothing here converts it; head it '{name} ({custom.unit})'."
        )
    if (
        custom
        and parts[2]
        and dictionary.normalize_unit(parts[2]) != dictionary.normalize_unit(custom.unit or parts[2])
    ):
        raise InputError(f"The column '{heading}' must be in {custom.unit}, as the study has {name}.")
    return [(name, VariableColumn(column=heading, unit=parts[2], type=custom.type if custom else None))]
