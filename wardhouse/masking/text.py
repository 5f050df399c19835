"""Rules for findings, reasons and model notes. No text says more than the masked rows that it quotes.

A text is rendered again from its `Message`. One that has no message cannot be checked, so it loses every number, and
a finding is withheld.
"""

import json
import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import polars as pl
from polars import col

from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.settings import MAIN_COHORT
from py_models.tables.messages import Constant, Count, Message, Number, Source, Statistic
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.evaluations import IS_WHOLE_COHORT
from wardhouse.masking.table import IS_SUPPRESSED, MaskedTable, Row

MASKED_FINDING = "A finding is masked, as it rests on too few patients or events."
UNCHECKED_FINDING = "A finding is masked, as the warehouse does not record what it rests on. Build again to show it."
MASKED_CLAUSE = "(masked)"

# Digits that are part of an identifier, as in `gene_102` or `IL-6`, are no number.
_NUMBER = r"(?<![\w.])(?<![^\W\d]-)[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)"
_ID = r"(?i)\b(?:patient|person)_id\b"
_JSON_TEXT = r'(?:[^"\\]|\\.)*'
# A frozen model records the index time of the last patient whom it learned from.
_LAST_ENROLLED = f'"trained_where":"{_JSON_TEXT}index_at{_JSON_TEXT}"'
_WITHHELD = "a condition on patients' ids"


class _MaskedNumber(Number):
    def __format__(self, spec: str) -> str:
        return "masked"


_MASKED = _MaskedNumber(math.nan)


class _Cell(NamedTuple):
    """A count or statistic of a source row. `shown` is None if it is hidden, and may be rounded."""

    value: float
    shown: float | None
    is_count: bool


class CountMasker:
    """Decides which counts in a text are, or would give, a masked count of its scope: an analysis or a dataset."""

    def __init__(self, context: MaskingContext) -> None:
        self._min_count = context.min_count
        self._shown: dict[str, set[int]] = defaultdict(set)
        self._masked: dict[str, set[int]] = defaultdict(set)
        for scope, value, is_shown in (*_list_table_counts(context), *_list_trial_totals(context)):
            (self._shown if is_shown else self._masked)[scope].add(value)
        # A text about a dataset is checked against all of its analyses.
        for analysis, cohorts in list(context.cohorts.items()):
            for counts, (dataset, _) in product((self._shown, self._masked), cohorts.values()):
                counts[_get_dataset_scope(dataset)] |= counts[analysis or ""]
        self._sorted = {name: sorted(self._shown[name] | self._masked[name]) for name in {*self._shown, *self._masked}}

    def is_masked(self, count: float, totals: Iterable[float], scope: str) -> bool:
        """`totals` are the other counts of the same clause. Any of them may be a total that `count` is part of."""
        if 0 < count < self._min_count or count in self._masked[scope]:
            return True
        if any(0 < total - count < self._min_count for total in totals):
            return True
        if not count or count in self._shown[scope]:
            return False
        known = self._sorted.get(scope, [])
        start, end = (bisect_right(known, count + offset) for offset in (-self._min_count, self._min_count - 1))
        return any(known[start:end])


def _get_dataset_scope(dataset: str) -> str:
    return f"dataset {dataset}"


def _list_table_counts(context: MaskingContext) -> Iterator[tuple[str, int, bool]]:
    """Yield the analysis and value of each count of a whole cohort, and whether its table shows it."""
    filters = {"marts.metrics": IS_WHOLE_COHORT, "audit.attrition": pl.lit(True), "marts.fit_summaries": pl.lit(True)}
    for name, where in filters.items():
        if table := context.tables.get(name):
            for count in table.counts:
                rows = table.source.with_columns(_is_shown=table.get_output(count).is_not_null()).filter(where)
                yield from rows.select("analysis", count, "_is_shown").drop_nulls().unique().rows()


def _list_trial_totals(context: MaskingContext) -> list[tuple[str, int, bool]]:
    """Return the same for the totals of both arms: of everyone, and of the groups B and NB together."""
    if not (effects := context.tables.get("marts.treatment_effects")):
        return []
    is_shown = effects.get_output("n_treated").is_not_null() & effects.get_output("n_control").is_not_null()
    return (
        effects.source.with_columns(_total=col("n_treated") + col("n_control"), _is_shown=is_shown)
        .filter(col("evaluation") != "split_sample", col("benefit_group").is_in([WHOLE_COHORT, "B", "NB"]))
        .group_by("analysis", "model", "cohort", "outcome", "evaluation", col("benefit_group") == WHOLE_COHORT)
        .agg(col("_total").sum(), col("_is_shown").all())
        .select("analysis", "_total", "_is_shown")
        .rows()
    )


class TextMasker:
    """Renders texts for sharing. The tables of `context` must be masked already."""

    def __init__(self, context: MaskingContext) -> None:
        self._context = context
        self._counts = CountMasker(context)
        self._names = {name for name in _list_study_names(context) if re.search(_NUMBER, name)}
        # Inside a longer text, a name that is only a number cannot be told from a count.
        phrases = sorted((name for name in self._names if not re.fullmatch(_NUMBER, name)), key=len, reverse=True)
        self._name_or_number = re.compile("|".join([*(rf"{re.escape(name)}(?!\d)" for name in phrases), _NUMBER]))
        is_small = (col("cohort") == MAIN_COHORT) & col("_size").is_between(1, context.min_count - 1)
        self._small_analyses = {row["analysis"] for row in context.get_rows("audit.attrition", is_small).to_dicts()}

    def mask_finding(self, text: str, analysis: str) -> str:
        if analysis in self._small_analyses:
            return MASKED_FINDING
        if not self._context.messages.find_messages(text, analysis):
            return UNCHECKED_FINDING
        return self._render_text(text, analysis, analysis) or MASKED_FINDING

    def mask_text(self, text: str, analysis: str | None, dataset: str | None = None) -> str:
        """Mask a reason or a note of `analysis`, or else of `dataset`."""
        rendered = self._render_text(text, analysis, analysis or _get_dataset_scope(dataset or ""))
        return MASKED_CLAUSE if rendered is None else rendered

    def _render_text(self, text: str, analysis: str | None, scope: str) -> str | None:
        """Return None if `text` is withheld. Where several messages read as `text`, they must render alike."""
        if messages := self._context.messages.find_messages(text, analysis):
            renderings = {self._render_message(message, analysis, scope, []) for message in messages}
            return renderings.pop() if len(renderings) == 1 else None
        return self._mask_numbers(text)

    def _mask_numbers(self, text: str) -> str:
        if text in self._names:
            return text
        return self._name_or_number.sub(lambda match: "masked" if re.fullmatch(_NUMBER, match[0]) else match[0], text)

    def _render_message(self, message: Message, analysis: str | None, scope: str, cells: list[_Cell]) -> str | None:
        """`cells` are those of the sources of the messages that `message` is nested in."""
        for source in message.sources:
            if (source_cells := self._read_cells(source, analysis)) is None:
                return None
            cells = cells + source_cells
        counts = [value.value for value in message.values.values() if isinstance(value, Count)]

        def mask_value(value: Number | str) -> Number | str | None:
            match value:
                case Message():
                    return self._render_message(value, analysis, scope, cells)
                case str():  # a name, or a reason that was read from a table. `message` must not find itself
                    return self._render_text(value, None if value == message else analysis, scope)
                case Count():
                    is_masked = _may_give_hidden_count(value, cells) or self._counts.is_masked(
                        value.value, counts, scope
                    )
                    return _MASKED if is_masked else value
                case Statistic():
                    return _get_shown_statistic(value, cells)
            return value if isinstance(value, Constant) else _MASKED

        values = {name: mask_value(value) for name, value in message.values.items()}
        if values and all(value is None for value in values.values()):
            return None
        return message.template.format(
            **{name: MASKED_CLAUSE if value is None else value for name, value in values.items()}
        )

    def _read_cells(self, source: Source, analysis: str | None) -> list[_Cell] | None:
        """Return the cells of the rows of `source`; None if there are no rows, or if one is suppressed."""
        table = self._context.tables.get(f"marts.{source.table}")
        if not table or not (rows := find_source_rows(table.source, source, analysis)).height:
            return None
        if rows.select(IS_SUPPRESSED | col("_is_dropped")).to_series().any():
            return None
        return [
            _Cell(value, shown, name in table.counts)
            for name in (*table.counts, *table.statistics)
            if rows.schema[name].is_numeric()
            for value, shown in zip(rows[name], table.get_output(name)[rows["_index"]], strict=True)
            if value is not None
        ]


def find_source_rows(rows: pl.DataFrame, source: Source, analysis: str | None) -> pl.DataFrame:
    """Return those of `rows` that `source` of `analysis` names, with their row numbers as the column `_index`."""
    key = {"analysis": analysis, **source.key}
    if not set(key) <= set(rows.columns):
        return rows.clear()
    return rows.with_row_index("_index").filter(
        pl.any_horizontal(False, *map(col(name).eq_missing, value if isinstance(value, list) else [value]))
        for name, value in key.items()
    )


def _may_give_hidden_count(count: Count, cells: list[_Cell]) -> bool:
    """Return whether `count` is a hidden one of `cells`, or is in none and so may be a sum that includes one."""
    hidden = {cell.value for cell in cells if cell.is_count and cell.shown is None}
    shown = {cell.shown for cell in cells if cell.is_count}
    return count.value in hidden or (bool(hidden) and count.value not in shown)


def _get_shown_statistic(statistic: Statistic, cells: list[_Cell]) -> Number:
    """Return `statistic` as the `cells` that hold it are shown. It is masked unless there are some, and they agree."""
    shown = {
        None if cell.shown is None else statistic.value if cell.shown == cell.value else scale * cell.shown
        for cell, scale in product(cells, (1, 100))
        if math.isclose(scale * cell.value, statistic.value, rel_tol=1e-12)
    }
    value = shown.pop() if len(shown) == 1 else None
    is_inexact_integer = isinstance(value, int) and value != statistic.value  # a reader would take it for exact
    return _MASKED if value is None or is_inexact_integer else Statistic(value)


def _list_study_names(context: MaskingContext) -> Iterator[str]:
    """Yield the user's own text, whose digits are no result: settings, variables, levels and terms."""
    yield from _list_strings(context.settings)
    yield from context.variable_types
    for grouping, level in context.level_sizes:
        yield from (level, f"{grouping}={level}")
    if coefficients := context.tables.get("marts.coefficients"):
        yield from coefficients.source["term"].drop_nulls()


def _list_strings(document: Any) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list | tuple):
        for item in document.items() if isinstance(document, dict) else document:
            yield from _list_strings(item)


def mask_sentences(context: MaskingContext) -> None:
    """Mask every finding, reason and model note."""
    masker = TextMasker(context)
    if findings := context.tables.get("marts.findings"):
        findings.map_text("finding", masker.mask_finding, "analysis")
    for table in context.tables.values():
        table.add_columns(_analysis=col("analysis") if table.get_present_columns("analysis") else pl.lit(None))
        table.map_text("reason", masker.mask_text, "_analysis")
        if table.get_present_columns("outcome_reason"):
            table.map_text("outcome_reason", masker.mask_text, "_analysis", "dataset")
    if catalog := context.tables.get("marts.model_catalog"):
        _mask_model_notes(catalog, masker)


def _mask_model_notes(catalog: MaskedTable, masker: TextMasker) -> None:
    """Mask the notes of each fitted model, in the column `notes` and in every definition that holds the model."""

    def mask_notes(notes: str, analysis: str | None, definition: str) -> str:
        # The rule of the catalog may have added sentences after the model's own notes.
        for model in _list_fitted_models(json.loads(definition)):
            if model.get("notes") and notes.startswith(model["notes"]):
                owner = (model.get("frozen") or {}).get("analysis", analysis)
                return masker.mask_text(model["notes"], owner) + notes.removeprefix(model["notes"])
        return notes

    def mask_definition(shared: str, analysis: str | None, definition: str) -> str:
        document = json.loads(shared)
        for model in _list_fitted_models(document):
            if model.get("notes"):
                model["notes"] = mask_notes(model["notes"], analysis, definition)
        is_changed = document != json.loads(shared)
        return json.dumps(document, separators=(",", ":"), ensure_ascii=False) if is_changed else shared

    catalog.map_text("notes", mask_notes, "analysis", "definition")
    catalog.map_text("definition", mask_definition, "analysis", "definition")


def _list_fitted_models(model: Row) -> Iterator[Row]:
    """Yield `model`, and the models whose scores are its inputs, if they were fitted to a warehouse's patients."""
    if model.get("status") == "fitted" or model.get("frozen"):
        yield model
    for declared in model.get("inputs", {}).values():
        if isinstance(declared, dict) and isinstance(declared.get("score_of"), dict):
            yield from _list_fitted_models(declared["score_of"])


def mask_identifiers(frame: pl.DataFrame) -> pl.DataFrame:
    """Withhold text that may hold patients' ids, at any minimum count: a study may say `patient_id not in (...)`."""
    conditions = pl.selectors.by_name("reason", "eligibility", require_all=False)
    documents = pl.selectors.by_name("settings", "definition", require_all=False)
    return frame.with_columns(
        conditions.str.replace(rf"(?s)^([a-z ]+: )?.*{_ID}.*", f"${{1}}{_WITHHELD}"),  # keeps a leading label
        documents.str.replace_all(f'"{_JSON_TEXT}{_ID}{_JSON_TEXT}"', f'"{_WITHHELD}"').str.replace_all(
            _LAST_ENROLLED, '"trained_where":"withheld"'
        ),
        pl.selectors.by_name("study_file", require_all=False).str.replace("(?s).*", "withheld"),
    )
