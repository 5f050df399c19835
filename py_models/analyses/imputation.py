"""The impute step of any analysis that pools over imputed sets: completed copies of a cohort, and their diagnostics."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.cohort_description import WHOLE_VARIABLE, list_categories
from py_models.settings import ImputingAnalysis
from py_models.stats.arrays import Bools, Floats
from py_models.stats.chained_equations import ImputedSets, impute_by_chained_equations
from py_models.stats.resampling import create_rng, map_threads
from py_models.tables.results import Results

MAX_GROUP_INDICATORS = 30


def impute_variables(
    settings: ImputingAnalysis,
    cohort: Cohort,
    names: Sequence[str],
    is_excluded: Bools | None = None,
    *,
    seed: int,
    workers: int,
) -> tuple[pl.DataFrame, Results]:
    """Return stacked sets with the columns `imputation` (1..m), `row` and `names`; no rows if nothing is imputed.

    Every variable and outcome of `cohort` is in the imputation model, which is not fitted to the `is_excluded` rows.
    A variable that cannot be imputed keeps its nulls, so its ranges still apply.
    """
    names = [name for name in cohort.variables if name in names]
    incomplete = [name for name in names if cohort.patients[name].has_nulls()]
    results = Results()
    frames = []
    if settings.missing == "impute" and incomplete:
        sets = impute_by_chained_equations(
            cohort.patients.select(sorted(cohort.variables)),
            [create_rng(seed, "imputation", index) for index in range(settings.imputations)],
            settings.imputation_iterations,
            ranges=cohort.ranges,
            auxiliary=_build_auxiliary_matrix(cohort),
            weights=None if is_excluded is None else np.where(is_excluded, 0.0, 1.0),
            map_chains=partial(map_threads, workers=workers),
        )
        frames = sets.frames
        for name in incomplete:
            _add_diagnostics(results, cohort, name, sets)
    numbered = [
        frame.select(*names, imputation=pl.repeat(number, pl.len(), dtype=pl.Int64), row=pl.int_range(pl.len()))
        for number, frame in enumerate(frames or [cohort.patients.clear()], 1)
    ]
    return pl.concat(numbered, rechunk=False).select("imputation", "row", *names), results


def _build_auxiliary_matrix(cohort: Cohort) -> Floats:
    """(n, k) distinct columns: each outcome, its missingness, and indicators of the largest sites and quarters."""
    columns = [np.zeros(len(cohort))]
    for _, outcome in sorted(cohort.outcomes.items()):
        if outcome.reason is None:
            columns += [outcome.value, np.isnan(outcome.value).astype(float)]
    for name in ("site", "enrollment_quarter"):
        groups = cohort.patients[name]
        largest = groups.drop_nulls().value_counts().sort(["count", name], descending=True)[name]
        columns += [groups.eq_missing(level).cast(pl.Float64).to_numpy() for level in largest[:MAX_GROUP_INDICATORS]]
    return np.column_stack(list({column.tobytes(): column for column in columns}.values()))


def _add_diagnostics(results: Results, cohort: Cohort, name: str, sets: ImputedSets) -> None:
    """Compare the imputed values of the variable `name` with the observed ones."""
    column = cohort.patients[name]
    is_null = column.is_null()
    is_range = ~np.isnan(cohort.ranges[name][:, 0]) if name in cohort.ranges else np.zeros(len(cohort), bool)
    # With prediction times, a patient counts by their least complete value.
    missing_count = cohort.count_patients(is_null.to_numpy() & ~is_range)
    incomplete_count = cohort.count_patients(is_null.to_numpy())
    add_row = partial(
        results.add_row,
        "imputation_diagnostics",
        dataset=cohort.dataset,
        variable=name,
        n_observed=cohort.count_patients(np.ones(len(cohort), bool)) - incomplete_count,
        n_ranges=incomplete_count - missing_count,
        n_missing=missing_count,
        is_imputed=name not in sets.skip_reasons,
    )
    if name in sets.skip_reasons:
        add_row(category=WHOLE_VARIABLE, reason=sets.skip_reasons[name])
        return
    imputed_column = pl.concat([frame[name].filter(is_null) for frame in sets.frames])
    for category, level in list_categories(column).items():
        observed, imputed = (values if level is None else values == level for values in (column, imputed_column))
        means = {"observed_mean": observed.mean(), "imputed_mean": imputed.mean()}
        std_devs = {"observed_sd": observed.std(), "imputed_sd": imputed.std()} if level is None else {}
        add_row(category=category, r_hat=sets.compute_r_hat(name), **means, **std_devs)
