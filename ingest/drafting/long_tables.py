"""Drafts the tests of a long table, which has a row for each result."""

from collections.abc import Mapping, Sequence

import polars as pl

from ingest import dictionary
from ingest.drafting.columns import (
    MAX_DISABLED_ENTRIES,
    draft_custom_variable,
    draft_unit,
    draft_variable,
    finalize_entry,
    make_name,
)
from ingest.drafting.draft import DisabledEntry, DraftEntry, TableDraft, add_question
from ingest.drafting.numbers import (
    MAX_REJECTED_FRACTION,
    decode_cells,
    draft_label_codes,
    draft_missing_codes,
    find_rejected,
    is_numeric,
)
from ingest.drafting.recognition import VariableMatch, match_variables
from ingest.fields import find_dictionary_field
from ingest.heading_units import find_heading_unit, is_unit, match_unit
from ingest.mappings import MeasurementMapping
from ingest.readers.source import normalize_heading


def draft_tests(
    table: TableDraft, unit_columns: list[DraftEntry], descriptions: Mapping[str, Sequence[str]] = {}
) -> None:
    """Adds `names` and `unit` to `table`, which has `variable` and `value`.

    `unit_columns` are mappings with `column`, `codes` and `missing`; the first that has a value is a row's unit.
    `descriptions` gives the texts that a coded test is recognised by, the most readable last.
    """
    sample, labels = table.sample, table.sample.labels.get(table["variable"], {})
    units = [decode_cells(sample.rows[unit["column"]], unit) for unit in unit_columns]
    tests = sample.rows[table["variable"]]
    # Ingest matches test names ignoring case and whitespace, so one entry covers all spellings.
    first_variants = {normalize_heading(test): test for test in reversed(sample.list_values(table["variable"]))}
    canonical_names = {test: first_variants[normalize_heading(test)] for test in tests.drop_nulls().unique()}
    results = pl.DataFrame({"test": tests.replace(canonical_names), "value": sample.rows[table["value"]]}).with_columns(
        unit=pl.coalesce(*units, pl.lit("")).replace("-", "")
    )
    known: dict[str, DraftEntry | DisabledEntry] = {}
    others: dict[str, DraftEntry | DisabledEntry] = {}
    custom_names: set[str] = set()
    unit_aliases: dict[str, str] = {}
    for (test,), rows in results.drop_nulls("test").sort("test").group_by("test", maintain_order=True):
        texts, rows = descriptions.get(test) or [labels.get(test, test)], rows.drop_nulls("value")
        if len(rows) and (entry := _draft_test(texts, rows, unit_aliases)):
            known[test] = entry
        elif len(rows) and len(others) < MAX_DISABLED_ENTRIES and (custom := draft_custom_variable(rows["value"], {})):
            custom_names.add(name := make_name(texts[-1], custom_names))
            others[test] = DisabledEntry({"variable": name, **custom})
        else:
            table.omitted_tests.append(test)
    table["names"] = known | others
    mappings = [_recode_units(sample.list_values(unit["column"]), unit, unit_aliases) for unit in unit_columns]
    table["unit"] = mappings[0] if len(mappings) == 1 else mappings


def is_loaded_implicitly(table: TableDraft, test: str) -> bool:
    """Return whether ingest stores `test` although `names` lacks it, because it has a dictionary name."""
    mapping = MeasurementMapping.model_validate({"file": [], "variable": table["variable"], "value": table["value"]})
    name = table.sample.labels.get(table["variable"], {}).get(test, test)
    return find_dictionary_field(mapping, name, dictionary.get_variables()) is not None


def exclude_disabled_tests(table: TableDraft) -> None:
    """Filters out the tests that the draft does not map, but that ingest would store."""
    disabled = {test: entry for test, entry in table["names"].items() if isinstance(entry, DisabledEntry)}
    if not (tests := [test for test in [*disabled, *table.omitted_tests] if is_loaded_implicitly(table, test)]):
        return
    table.exclude_rows(table["variable"], tests)
    for test in disabled.keys() & tests:
        reasons = filter(None, [disabled[test].reason, "to enable it, also remove it from 'except_rows'"])
        table["names"][test] = DisabledEntry(disabled[test].entry, "; ".join(reasons))


def _draft_test(
    texts: Sequence[str], rows: pl.DataFrame, unit_aliases: dict[str, str]
) -> DraftEntry | DisabledEntry | None:
    is_percentage = bool((rows["unit"] == "%").all())
    headings = [*(f"{text} %" for text in texts if is_percentage), *texts]
    for heading, match in ((text, found) for text in headings for found in match_variables(text)):
        if dictionary.get_variables()[dictionary.resolve_alias(match.name)].type == "number":
            entry = _draft_numeric_test(match, rows, heading, unit_aliases)
        else:
            entry = draft_variable(match, rows["value"], {}, heading)
        if isinstance(entry, DisabledEntry):
            return DisabledEntry({"variable": match.name, **entry.entry}, entry.reason)
        if entry is not None:
            return {"variable": match.name, **entry}
    return None


def _draft_numeric_test(
    match: VariableMatch, rows: pl.DataFrame, heading: str, unit_aliases: dict[str, str]
) -> DraftEntry | DisabledEntry | None:
    """Draft a numeric test's entry. Add each unrecognised unit to `unit_aliases`, with its assumed equivalent."""
    name, entry = match.name, draft_label_codes(rows["value"], {})
    rows = rows.with_columns(value=decode_cells(rows["value"], entry)).drop_nulls("value")
    if not is_numeric(rows["value"], 0.5):
        return None
    rejected, unusable_units, guesses = [rows["value"].clear()], {}, {}
    # Blank units sort last, because the entry's single `unit` must also qualify units that lack FEU, DDU or BUN.
    for (raw_unit,), group in rows.sort("unit", descending=True).group_by("unit", maintain_order=True):
        cells, unit_text = group["value"], unit_aliases.get(raw_unit, raw_unit)
        unit = dictionary.find_unit(name, unit_text) if unit_text else entry.get("unit")
        is_incomplete = not unit_text or bool(match_unit(name, unit_text))
        is_unknown_unit = not is_incomplete and raw_unit not in unit_aliases and not _is_known_unit(raw_unit)
        if unit is None and (is_incomplete or is_unknown_unit):
            stated = unit_text or find_heading_unit(heading, name) or match.unit
            guess = draft_unit(name, cells, heading, stated if is_incomplete else None)
            if guess is not None:
                unit = guess.get("unit", dictionary.get_variables()[dictionary.resolve_alias(name)].unit)
                if is_unknown_unit and unit:
                    guesses[raw_unit] = dictionary.find_unit(name, unit) or unit
                    add_question(entry, f"The file gives '{raw_unit}' for {name}; is that {unit}?")
                elif entry.get("unit") is None:
                    entry |= {"unit": guess.get("unit")}
                    add_question(entry, guess.get("confirm", ""))
                elif entry["unit"] != unit:
                    unit = None
        if unit is None and dictionary.get_units(name):
            unusable_units[raw_unit or "no unit"] = len(cells)
        else:
            rejected.append(cells.filter(find_rejected(name, cells, unit)))
    entry = finalize_entry(match, {key: value for key, value in entry.items() if value})
    if (unusable_count := sum(unusable_units.values())) == len(rows):
        return None
    if unusable_count > MAX_REJECTED_FRACTION * len(rows):
        return DisabledEntry(entry, f"{unusable_count:,} values in {', '.join(unusable_units)} cannot be {name}")
    unit_aliases |= guesses
    return draft_missing_codes(name, entry, pl.concat(rejected), len(rows))


def _is_known_unit(raw_unit: str) -> bool:
    """Return whether `raw_unit` is a recognised unit, which is never aliased to another."""
    return is_unit(raw_unit) or any(dictionary.find_unit(name, raw_unit) for name in dictionary.get_variables())


def _recode_units(values: list[str], mapping: DraftEntry, unit_aliases: Mapping[str, str]) -> DraftEntry:
    codes = {code: unit_aliases.get(unit, unit) for code, unit in mapping.get("codes", {}).items()}
    codes |= {value: unit_aliases[value] for value in values if value in unit_aliases and value not in codes}
    return {"column": mapping["column"], "codes": codes, "missing": mapping.get("missing"), "type": None}
