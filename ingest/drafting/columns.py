"""Drafts the mapping of a column from its name and its values."""

import re
from collections.abc import Collection, Mapping
from itertools import count

import polars as pl

from ingest import dictionary
from ingest.drafting.draft import DisabledEntry, DraftEntry, add_question
from ingest.drafting.numbers import (
    choose_unit,
    compute_median,
    decode_cells,
    draft_label_codes,
    draft_missing_codes,
    find_other_usual_unit,
    find_rejected,
    is_numeric,
    list_plausible_units,
    parse_numbers,
    strip_unit,
)
from ingest.drafting.recognition import VariableMatch, match_level, match_variables, split_words
from ingest.drafting.samples import TableSample
from ingest.heading_units import find_heading_unit, match_unit
from ingest.mappings import RESERVED_NAMES

MAX_DISABLED_ENTRIES = 200
_POST_BASELINE_VARIABLES = ("ventilated", "on_vasopressors", "steroid", "pneumonia", "who_score")
_MAX_LEVELS = 12


def draft_variables(
    sample: TableSample, used_columns: Collection[str | None], used_names: Collection[str] = ()
) -> dict[str, DraftEntry | DisabledEntry]:
    """Draft entries for dictionary variables, and disabled entries for other columns. Skip `used_columns`."""
    known: dict[str, DraftEntry | DisabledEntry] = {}
    others: dict[str, DraftEntry | DisabledEntry] = {}
    for column in (column for column in sample.columns if column not in used_columns):
        if found := _draft_column(sample, column, set(map(dictionary.resolve_alias, known))):
            known[found[0]] = found[1]
        elif len(others) < MAX_DISABLED_ENTRIES and (
            entry := draft_custom_variable(sample.get_cells(column), sample.labels.get(column, {}))
        ):
            unit = sample.units.get(column) if entry["type"] == "number" else None
            others[make_name(column, {*others, *used_names})] = DisabledEntry({"column": column, **entry, "unit": unit})
    return known | others


def _draft_column(
    sample: TableSample, column: str, mapped: Collection[str]
) -> tuple[str, DraftEntry | DisabledEntry] | None:
    title, labels = sample.titles.get(column, ""), sample.labels.get(column, {})
    matches, title_matches = match_variables(column), match_variables(title)
    # A description may state the unit that a short name leaves out, or spell out an abbreviation.
    consistent = [m for m in title_matches if (m.unit or m.is_exact) and m.name in [item.name for item in matches]]
    unit_in_name = next((match.unit for match in matches), None)
    for match in consistent or matches or title_matches:
        if dictionary.resolve_alias(match.name) in mapped:
            continue
        stated = sample.units.get(column) or find_heading_unit(column, match.name) or unit_in_name
        stated = stated or find_heading_unit(title, match.name)
        entry = draft_variable(match, sample.get_cells(column), labels, f"{column} {title}", stated)
        if isinstance(entry, DisabledEntry):
            return match.name, DisabledEntry({"column": column, **entry.entry}, entry.reason)
        if entry is not None:
            return match.name, {"column": column, **entry}
    return None


def draft_variable(
    match: VariableMatch, cells: pl.Series, labels: Mapping[str, str], heading: str, stated_unit: str | None = None
) -> DraftEntry | DisabledEntry | None:
    """Draft the entry for `match`, or return None if `cells` do not fit it. `stated_unit` is the file's, verbatim."""
    variable = dictionary.get_variables()[dictionary.resolve_alias(match.name)]
    if variable.type != "number":
        entry = _draft_levels("boolean" if variable.type == "boolean" else match.name, _get_meanings(cells, labels))
        return None if entry is None else finalize_entry(match, entry)
    coding = draft_label_codes(cells, labels)
    values, unit_in_cells = strip_unit(match.name, decode_cells(cells, coding).drop_nulls())
    is_coded = variable.unit != "points" and values.is_in([v for v, label in labels.items() if label != v]).all()
    if (
        is_coded
        or (entry := draft_unit(match.name, values, heading, stated_unit or unit_in_cells or match.unit)) is None
    ):
        return None
    entry = finalize_entry(match, entry | coding)
    rejected = values.filter(find_rejected(match.name, values, entry.get("unit")))
    return draft_missing_codes(match.name, entry, rejected, len(values))


def finalize_entry(match: VariableMatch, entry: DraftEntry) -> DraftEntry:
    """Add a question to `entry` if the heading is ambiguous."""
    unit = entry.get("unit") or dictionary.get_variables()[dictionary.resolve_alias(match.name)].unit
    if match.other_meaning:
        add_question(entry, f"Is this {match.name}, and not {match.other_meaning}?")
    elif not match.is_exact:
        entry.setdefault("confirm", f"Is this {match.name}{f', in {unit}' if unit else ''}?")
    if match.name in _POST_BASELINE_VARIABLES:
        entry.setdefault("confirm", f"Is this {match.name} at baseline? Anything later would leak the outcome.")
    return {**entry, "type": None}


def draft_unit(name: str, cells: pl.Series, heading: str, stated_unit: str | None) -> DraftEntry | None:
    """Draft the `unit` of a numeric variable, with a question if it is a guess. Return None if no unit fits `cells`."""
    base_unit, units = dictionary.get_variables()[dictionary.resolve_alias(name)].unit, list(dictionary.get_units(name))
    if not is_numeric(cells, 0.5) or (median := compute_median(name, cells)) is None:
        return None
    is_flag = parse_numbers(cells).drop_nulls().is_in([0.0, 1.0]).all()  # such as "over 65"
    if is_flag and base_unit not in ("count", "days", "L/min", "ug/kg/min"):
        return None
    if not units:
        return {}
    # Columns of fractions often have a percent sign in the heading, so it is no evidence of the unit.
    if stated_unit and not (stated_unit == base_unit == "%" and find_other_usual_unit(name, cells)):
        stated = match_unit(name, stated_unit)
        candidates = [unit for unit in units if dictionary.get_units(name)[unit] in stated]
        if len(stated) == 1 and choose_unit(name, median, candidates):
            return {"unit": candidates[0]}
        # Ingest refuses a unit that contradicts the file, except for fractions under a percent sign.
        units = candidates + [unit for unit in units if (unit, stated_unit) == ("fraction", "%")]
    elif not dictionary.needs_unit(name) and choose_unit(name, median, [str(base_unit)]):
        if (other := find_other_usual_unit(name, cells)) is None:
            return {}
        best = choose_unit(name, median, [unit for unit in units if unit in (base_unit, other)])
        return {"unit": best, "confirm": f"Is {name} in {best}? Its values could be in {base_unit} or in {other}."}
    named = [unit for unit in units if set(split_words(unit)) & set(split_words(heading)) & {"ddu", "feu"}]
    if (best := choose_unit(name, median, list_plausible_units(name, cells, named or units))) is None:
        return None
    return {"unit": best, "confirm": f"Is {name} in {best}? That is a guess from its median, {median:.4g}."}


def draft_codes(vocabulary: str, meanings: Mapping[str, str]) -> DraftEntry | None:
    """Draft `codes` and `missing`, if every value is recognised."""
    if len(set(meanings.values())) > _MAX_LEVELS:
        return None
    levels = {value: match_level(vocabulary, re.sub(r"^([01])\.0+$", r"\1", text)) for value, text in meanings.items()}
    if None in levels.values() or not any(levels.values()):
        return None
    codes = {
        value.lower(): {"true": True, "false": False}.get(level, level) for value, level in levels.items() if level
    }
    return {"codes": codes, "missing": [value for value, level in levels.items() if not level]}


def draft_custom_variable(cells: pl.Series, labels: Mapping[str, str]) -> DraftEntry | None:
    """Draft a variable outside the dictionary. Return None for free text, which may contain personal data."""
    if (coding := _draft_levels("boolean", _get_meanings(cells, labels))) is not None:
        return {"type": "boolean", **coding}
    coding = draft_label_codes(cells, labels)
    values = decode_cells(cells, coding).drop_nulls()
    if not set(labels) - {*coding["codes"], *coding["missing"]} and is_numeric(values):
        return {"type": "number", **coding}
    if labels or values.n_unique() <= min(_MAX_LEVELS, len(values) / 2):
        return {"type": "category", "missing": coding["missing"]}
    return None


def make_name(heading: str, used_names: Collection[str] = ()) -> str:
    """Return a variable name for `heading` that is neither in the dictionary nor in `used_names`."""
    name = "_".join(re.findall(r"[a-z0-9]+", heading.lower()))[:50].strip("_")
    if not name[:1].isalpha() or name in RESERVED_NAMES or dictionary.is_known(name):
        name = f"my_{name or 'column'}"
    return make_unique(name, used_names)


def make_unique(name: str, used_names: Collection[str]) -> str:
    return next(item for i in count(1) if (item := f"{name}_{i}" if i > 1 else name) not in used_names)


def _get_meanings(cells: pl.Series, labels: Mapping[str, str]) -> dict[str, str]:
    return {value: value for value in cells.unique().sort()} | dict(labels)


def _draft_levels(vocabulary: str, meanings: Mapping[str, str]) -> DraftEntry | None:
    entry = draft_codes(vocabulary, meanings)
    if entry is None:
        if vocabulary != "sex" or set(meanings) not in ({"1", "2"}, {"0", "1"}):
            return None
        other = "2" if "2" in meanings else "0"
        return {"codes": {"1": "male", other: "female"}, "confirm": f"Is 1 male and {other} female?"}
    is_plain = all(dictionary.find_level(vocabulary, v) == match_level(vocabulary, m) for v, m in meanings.items())
    return {} if is_plain else entry
