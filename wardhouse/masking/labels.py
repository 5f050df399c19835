"""Replaces the name of each site, batch or level that too few patients have, in every table."""

import re
from collections import Counter

import polars as pl

from py_models.cohort import HOURS_GROUPING
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.table import MaskedTable

# Each column that holds a level, with the expressions that may give its grouping.
_LEVEL_COLUMNS = {
    "category": ("characteristic", "variable"),
    "patient_group": ("grouped_by",),
    "reference_group": ("grouped_by",),
    "batch": ("_batch_grouping",),
}
# These may hold `grouping=level`.
_TEXT_COLUMNS = (
    "subgroup",
    "reference",
    "term",
    "subject",
    "finding",
    "reason",
    "main_effects",
    "definition",
    "score_sql",
)
# An earlier build's band of a number, whose limits are patients' own values.
_UNROUNDED_BAND = re.compile(r"\[[-\d.e+]+, [-\d.e+]+[\])]")
_TIME_GROUPINGS = ("day", "timepoint", HOURS_GROUPING)
_STANDARD_LEVELS = {"true", "false", "missing", "exact values"}


def mask_rare_labels(context: MaskingContext) -> None:
    sizes, numbers = context.level_sizes, Counter[str]()
    aliases: dict[str, str] = {}
    for (grouping, level), size in sorted(sizes.items()):
        is_rare = size < context.min_count and level not in _STANDARD_LEVELS and grouping not in _TIME_GROUPINGS
        if is_rare or _UNROUNDED_BAND.fullmatch(level):
            numbers[grouping] += 1
            aliases[f"{grouping}={level}"] = f"(masked {numbers[grouping]})"
    # Common levels take part in the match, so that `site=A` is not found in `site=AB`.
    labels = [f"{grouping}={level}" for grouping, level in sizes if grouping in numbers]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(labels, key=len, reverse=True)))})")

    def mask_text(text: str) -> str:
        return pattern.sub(
            lambda match: f"{match[0].partition('=')[0]}={aliases[match[0]]}" if match[0] in aliases else match[0], text
        )

    for table in context.tables.values() if aliases else ():
        _mask_level_columns(table, aliases)
        for name in table.get_present_columns(*_TEXT_COLUMNS):
            table.map_text(name, mask_text)


def _mask_level_columns(table: MaskedTable, aliases: dict[str, str]) -> None:
    table.add_columns(_batch_grouping=pl.lit("batch"))
    for name in table.get_present_columns(*_LEVEL_COLUMNS):
        for grouping in table.get_present_columns(*_LEVEL_COLUMNS[name]):
            alias = pl.format("{}={}", grouping, name).replace_strict(aliases, default=None, return_dtype=pl.String)
            table.replace_cells(alias.is_not_null(), **{name: alias})
