"""What every kind of analysis says of its inputs: the declared defaults in use, and what a prediction is."""

from collections.abc import Iterable

import polars as pl

from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.cohort import Cohort
from py_models.tables.messages import Constant, Count, Message
from py_models.tables.results import Results

_ANNOTATED_TABLES = ("metrics", "threshold_metrics", "alert_metrics", "treatment_effects")


def describe_assumptions(inputs: AnalysisInput) -> Results:
    results, counts = Results(), {name: n for uses in inputs.default_uses.values() for name, n in uses.items()}
    for name, count in sorted(counts.items()):
        template = "Where {name} has no record, it is the study's declared default: for {n_patients:,} patients."
        results.add_finding("default values", Message("default_value", template, name=name, n_patients=Count(count)))
    if times := inputs.settings.prediction_times:
        hours = ", ".join(f"{hour:g}" for hour in sorted(times.hours or ()))
        template = "Predictions are made " + (f"at hour {hours}" if hours else "every {interval:g} hours")
        template += ", for those then at risk. Estimates are over all predictions; each patient is counted once."
        values = {"interval": Constant(times.interval_hours)} if times.interval_hours else {}
        results.add_finding("prediction times", Message("prediction_times", template, **values))
        _add_level_counts(results, inputs.main_cohort)
    return results


def _add_level_counts(results: Results, cohort: Cohort) -> None:
    for name in (name for name, variable in cohort.variables.items() if variable.type != "number"):
        levels = cohort.patients.select("patient_id", level=pl.col(name).cast(pl.String)).drop_nulls().unique()
        for level, patient_count in sorted(levels["level"].value_counts().rows()):
            results.add_row("level_counts", variable=name, level=level, n_patients=patient_count)


def name_defaults(inputs: AnalysisInput, tables: Frames) -> Frames:
    """Return `tables`, with the `reason` of each estimate naming the defaults that its model may have read."""
    if not inputs.default_uses:
        return tables

    def format_note(names: Iterable[str]) -> str | None:
        defaults = sorted({default for name in names for default in inputs.default_uses.get(name, ())})
        return f"uses the declared default of {', '.join(defaults)} where it has no record" if defaults else None

    notes = {name: format_note([name]) for name in inputs.settings.get_variable_names()}
    notes |= {name: format_note(model.inputs) for name, model in inputs.models.items()}
    # A model that the analysis fits may read any of its variables.
    note = pl.col("model").replace_strict(notes, default=format_note(inputs.default_uses), return_dtype=pl.String)
    joined = pl.concat_str("reason", note, separator="; ", ignore_nulls=True)
    annotated = {}
    for name in (name for name in _ANNOTATED_TABLES if name in tables):
        estimate = pl.col("estimate" if "estimate" in tables[name].columns else "odds_ratio")
        is_noted = estimate.is_not_null() & note.is_not_null()
        annotated[name] = tables[name].with_columns(reason=pl.when(is_noted).then(joined).otherwise("reason"))
    return {**tables, **annotated}
