"""Drafts a numeric variable's unit and missing codes from its cells."""

import math
import re
from collections.abc import Iterable, Mapping

import polars as pl

from ingest import dictionary
from ingest.drafting.draft import DisabledEntry, DraftEntry, add_question
from ingest.drafting.recognition import get_typical_value, is_unknown

# The build stops at 5% rejected values. The remaining margin is for rows without a usable time.
MAX_REJECTED_FRACTION = 0.04
_MAX_MISSING_CODES = 5
_MAX_CODE_LENGTH = 20
_NUMBER = r"^[<>=≤≥(\[ ]*([-+]?\d*\.?\d+\.?(?:[eE][-+]?\d+)?)( ?([,;\u2013-]|to) ?([\d.,]+|[iI]nf))?[+ )\]]*$"
_SPACED_THOUSANDS = r"(\d)[ '\x{a0}\x{202f}](\d{3})\b"
_PLAIN_NUMBER = r"^[-+]?[\d.,][\d., '\x{a0}\x{202f}]*([eE][-+]?\d+)?$"
_DECIMAL_COMMA = r"^[<>=≤≥ +-]*([\d.]*,(\d{1,2}|\d{4,})|0,\d+)([eE][-+]?\d+)?$"


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Parse `cells` as numbers, with null for non-numeric text. A range gives its first bound."""
    cell = pl.col("cell").str.replace("\u2212", "-", literal=True).str.replace_all(_SPACED_THOUSANDS, "${1}${2}")
    with_point = (
        pl.when(cell.str.contains(r"^[(\[]"))
        .then(cell)
        .when(cell.str.contains(_DECIMAL_COMMA).any())
        .then(cell.str.replace_all(r"\.(\d{3})\b", "${1}").str.replace_all(",", ".", literal=True))
        .otherwise(cell.str.replace_all(r",(\d{3})\b", "${1}"))
    )
    return cells.to_frame("cell").select(with_point.str.extract(_NUMBER).cast(pl.Float64, strict=False)).to_series()


def is_numeric(cells: pl.Series, min_fraction: float = 0.9) -> bool:
    return len(cells) > 0 and parse_numbers(cells).count() >= min_fraction * len(cells)


def draft_label_codes(cells: pl.Series, labels: Mapping[str, str]) -> DraftEntry:
    """Draft `codes` for values labelled with a number or a range, and `missing` for those labelled as unknown."""
    label_numbers = parse_numbers(pl.Series(list(labels.values()), dtype=pl.String)) if labels else pl.Series()
    codes = {
        value: label
        for (value, label), number in zip(labels.items(), label_numbers, strict=True)
        if number is not None and label != value
    }
    words = cells.filter(parse_numbers(cells).is_null()).unique().sort()
    meanings = {word: word for word in words} | dict(labels)
    return {"codes": codes, "missing": [value for value, meaning in meanings.items() if is_unknown(meaning)]}


def decode_cells(cells: pl.Series, entry: DraftEntry) -> pl.Series:
    """Applies the entry's `codes` and `missing`."""
    codes = {code: str(meaning) for code, meaning in entry.get("codes", {}).items()}
    keys = cells.str.to_lowercase().str.replace(r"^([-+]?\d+)[.,]0*$", "${1}")
    meanings = {**codes, **dict.fromkeys(entry.get("missing", []))}
    meanings = {re.sub(r"^([-+]?\d+)[.,]0*$", r"\1", code.lower()): meaning for code, meaning in meanings.items()}
    return keys.replace_strict(meanings, default=cells, return_dtype=pl.String) if meanings else cells


def strip_unit(name: str, cells: pl.Series) -> tuple[pl.Series, str | None]:
    """Remove a unit of `name` that most `cells` end with, as in 95%. Return the cells and that unit."""
    for unit in sorted(dictionary.get_units(name).values(), key=len, reverse=True):
        if cells.str.ends_with(unit).sum() > len(cells) / 2 and is_numeric(
            bare := cells.str.strip_suffix(unit).str.strip_chars(), 0.5
        ):
            return bare, unit
    return cells, None


def compute_median(name: str, cells: pl.Series) -> float | None:
    """Return the median of `cells`, excluding evident placeholders."""
    values, row = parse_numbers(cells), _get_seed_row(name)
    if row["lowest"]:
        values = values.filter(values > 0 if row["zero_is_placeholder"] == "true" else values >= 0)
    return values.median()  # type: ignore[return-value]


def choose_unit(name: str, median: float, units: Iterable[str]) -> str | None:
    """Return the one of `units` in which `median` is most typical of `name`; None if it is out of range in all."""
    row, typical = _get_seed_row(name), get_typical_value(name)
    values = {unit: median * factor + shift for unit in units for factor, shift in [_get_conversion(name, unit)]}
    possible = [unit for unit, value in values.items() if float(row["lowest"]) <= value <= float(row["highest"])]
    if not typical:
        return next(iter(possible), None)
    # The dictionary lists the commoner units first, which settles a near tie.
    distances = {unit: abs(math.log(max(values[unit], 1e-9) / typical)) + 0.1 * i for i, unit in enumerate(possible)}
    return min(distances, key=distances.__getitem__, default=None)


def find_other_usual_unit(name: str, cells: pl.Series) -> str | None:
    """Return another unit in which `cells` are typical, if they are atypical in the dictionary's unit."""
    values = parse_numbers(cells.filter(cells.str.contains(_PLAIN_NUMBER)))
    values = values.filter((values != 0) & ~find_rejected(name, values.cast(pl.String), None))
    for row in dictionary.read_seed("ambiguous_units"):
        if row["variable"] == name and len(values) >= int(row["min_value_count"]):
            is_suspect = values.is_between(float(row["value_above"]), float(row["value_below"]), closed="none")
            if is_suspect.sum() > float(row["tolerated_share"]) * len(values):
                return row["unit"]
    return None


def list_plausible_units(name: str, cells: pl.Series, units: Iterable[str]) -> list[str]:
    """Return those of `units` in which about as many `cells` are in range as in the best-fitting unit."""
    counts = {unit: int(find_rejected(name, cells, unit).sum()) for unit in units}
    return [
        unit for unit, count in counts.items() if count <= min(counts.values()) + MAX_REJECTED_FRACTION * len(cells)
    ]


def find_rejected(name: str, cells: pl.Series, unit: str | None) -> pl.Series:
    """Return a mask of the `cells` that the build would reject as the variable `name` in `unit`."""
    row, values = _get_seed_row(name), parse_numbers(cells)
    if not row["lowest"]:
        return values.is_null()
    factor, shift = _get_conversion(name, unit or row["unit"])
    converted = (values * factor + shift).round(9)
    is_plain, is_upper_bound = cells.str.contains(_PLAIN_NUMBER), cells.str.contains("^[<≤]")
    rejected = (converted < float(row["lowest"])) & (is_plain | is_upper_bound)
    rejected |= (converted > float(row["highest"])) & ~is_upper_bound
    if row["zero_is_placeholder"] == "true":
        rejected |= is_plain & (values == 0)
    if row["unit"] in ("points", "count"):
        rejected |= is_plain & (values % 1 != 0)
    return values.is_null() | rejected.fill_null(True)


def draft_missing_codes(
    name: str, entry: DraftEntry, rejected: pl.Series, value_count: int
) -> DraftEntry | DisabledEntry:
    """Add a question if the `rejected` cells would stop the build; disable `entry` if too many are distinct."""
    if len(rejected) <= MAX_REJECTED_FRACTION * value_count:
        return entry
    codes = rejected.str.replace(r"^([-+]?\d+)[.,]0*$", "${1}").unique().sort().to_list()
    problem = f"{len(rejected):,} of {value_count:,} values cannot be {name}"
    if len(codes) > _MAX_MISSING_CODES or max(map(len, codes)) > _MAX_CODE_LENGTH:
        return DisabledEntry(entry, f"{problem}; check the unit")
    entry["missing"] = [*entry.get("missing", []), *codes]
    add_question(entry, f"{problem}: {', '.join(codes)}. Does that mean not measured? If not, use 'codes'.")
    return entry


def _get_seed_row(name: str) -> dict[str, str]:
    return next(row for row in dictionary.read_seed("variables") if row["variable"] == dictionary.resolve_alias(name))


def _get_conversion(name: str, unit: str) -> dictionary.Conversion:
    return dictionary.get_conversions(dictionary.resolve_alias(name))[dictionary.find_unit(name, unit) or unit]
