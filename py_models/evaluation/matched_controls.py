"""Matches a cohort in which every patient was treated to the controls of the trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.treatment_effect_evaluator import TreatmentEffectEvaluator
from py_models.model.design import Design
from py_models.stats import matching
from py_models.stats.arrays import Bools, Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import compute_kish_size

QUARTER = "enrollment_quarter"


def stack_cohorts(treated: Cohort, controls: Cohort) -> Cohort:
    """Return `treated` and then `controls` as one cohort. The column `_dataset` names each patient's dataset."""
    parts = (replace(treated, patients=treated.patients.with_columns(arm=pl.lit("treated"))), controls)
    frames = [
        part.patients.with_columns(_dataset=pl.lit(part.dataset), person_id=f"{index} " + part.person_ids)
        for index, part in enumerate(parts)  # two datasets may give different persons the same id
    ]
    outcomes = {}
    for name, first in treated.outcomes.items():
        second, fields = controls.outcomes[name], ("value", "low", "high", "ending", "days")
        arrays: dict[str, Any] = {field: np.append(getattr(first, field), getattr(second, field)) for field in fields}
        is_binary, reason = first.is_binary and second.is_binary, first.reason or second.reason
        outcomes[name] = replace(first, **arrays, is_binary=is_binary, reason=reason)
    ranges = {
        name: np.vstack([part.ranges.get(name, np.full((len(part), 2), np.nan)) for part in parts])
        for name in {*treated.ranges, *controls.ranges}
    }
    variables = {**controls.variables, **treated.variables}
    return Cohort(treated.dataset, pl.concat(frames, how="diagonal_relaxed"), variables, outcomes, ranges)


def match_controls(
    stacked: TreatmentEffectEvaluator,
    methods: Sequence[str],
    terms: Sequence[str],
    bin_widths: Mapping[str, float],
    *,
    concurrent: bool,
) -> dict[str, Floats]:
    """Return each method's weights (n,), 0 for the unmatched, and write the matches, exclusions and balance.

    With `concurrent`, only quarters that have both arms are eligible, and the quarter is matched on too.
    """
    results, label = stacked.results, stacked.label
    terms = [*terms, QUARTER] if concurrent else terms
    is_eligible = _select_eligible(stacked, terms, concurrent)
    cohort, treated = stacked.cohort.take(is_eligible), stacked.arms.treated[is_eligible]
    weights: dict[str, Floats] = {method: np.zeros(len(is_eligible)) for method in methods}
    if treated.all() or not treated.any():
        results.add_exclusion(label, "nobody in the other arm could be matched", len(cohort))
        return weights
    design = Design.from_terms(terms, cohort, with_reference=True)
    x = design.build_matrix(cohort)

    def add_balance(method: str, weights: Floats) -> None:
        row = {"n_treated": np.count_nonzero(weights[treated]), "n_control": np.count_nonzero(weights[~treated])}
        key = {"cohort": label, "matching": method}
        effective_size = compute_kish_size(weights[~treated])
        for term, values in zip(design.names, x.T, strict=True):
            balance = matching.compute_balance(values, treated, weights)._asdict()
            results.add_row("matching_balance", **key, term=term, **balance, **row, effective_controls=effective_size)

    add_balance("none", np.ones(len(x)))
    widths = {name: bin_widths.get(name) for name, declared in design.inputs.items() if declared.type == "number"}
    bins = np.column_stack([matching.coarsen_values(x[:, j], widths.get(name)) for j, name in enumerate(design.names)])
    for method in weights:
        try:
            matches = matching.match_exactly(bins, treated) if method == "exact" else matching.match_nearest(x, treated)
        except NotComputable as error:
            results.add_exclusion(label, f"{method} matching: {error}", len(cohort))
            continue
        weights[method][is_eligible], is_matched = matches.weights, matches.weights > 0
        for arm, is_member in (("treated patient", treated), ("trial control", ~treated)):
            results.add_exclusion(label, f"{arm} left unmatched by {method} matching", is_member & ~is_matched)
        add_balance(method, matches.weights)
        columns = {"subclass": matches.subclass, "weight": matches.weights}
        matched = cohort.patients.select("patient_id", patient_group="arm", dataset="_dataset", **columns)
        rows = matched.filter(is_matched).to_dict()
        results.add_rows("patient_assignments", cohort=label, design=f"{method}_matching", **rows)
    return weights


def _select_eligible(stacked: TreatmentEffectEvaluator, terms: Sequence[str], concurrent: bool) -> Bools:
    cohort, is_eligible = stacked.cohort, np.ones(len(stacked.cohort), bool)
    if cohort.patients["arm"].n_unique() < 2:
        raise NotComputable("matching needs treated patients here and controls in the main cohort")
    if concurrent:
        if cohort.patients.drop_nulls(QUARTER)["arm"].n_unique() < 2:
            raise NotComputable("concurrent controls need enrollment dates in both cohorts; or say 'concurrent: false'")
        is_shared = pl.col(QUARTER).is_not_null() & (pl.col("arm").n_unique().over(QUARTER) == 2)
        is_eligible = cohort.patients.select(is_shared).to_series().to_numpy()
        stacked.results.add_exclusion(stacked.label, "not enrolled in a quarter that has both arms", ~is_eligible)
    is_missing = np.isnan(Design.from_terms(terms, cohort).build_matrix(cohort)).any(axis=1)
    stacked.results.add_exclusion(stacked.label, "a term under match_on is missing", is_eligible & is_missing)
    return is_eligible & ~is_missing
