"""No small count can be read from a masked table, or worked back from it."""

import json
import random
from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest

from ingest.errors import InputError
from py_models.model.model import Model
from tests.masked_tables import EVALUATION_LABELS, build_auc_row, read_masked_table
from wardhouse.masking.suppression import CountRegistry, Population, Priority
from wardhouse.privacy import is_patient_level, list_aggregate_tables
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.catalog import read_catalog


def is_small(counts):
    return any(0.001 < count < 4.999 for count in counts if count is not None)


def test_every_column_of_the_demo_is_classified_and_no_aggregate_table_holds_a_list(warehouse):
    tables = read_catalog(warehouse)
    assert {"marts.metrics", "audit.attrition", "core.dictionary"} <= set(list_aggregate_tables(warehouse))
    private = set(tables) - set(list_aggregate_tables(warehouse))
    assert {"marts.predictions", "audit.rejected_values", "audit.notes", "audit.messages", "core.patients"} <= private
    for name in list_aggregate_tables(warehouse):
        assert warehouse.table(name).columns == PUBLISHED_TABLES[name].list_columns(), name
        assert not any(dtype.id in ("list", "struct", "map") for dtype in warehouse.table(name).types), name
    assert {name for name in private if name.startswith("marts.") and "patient_id" not in tables[name]} == set()


def test_an_unclassified_column_is_exported_as_null():
    [row] = read_masked_table(
        "marts.metrics", [build_auc_row(100, 40) | {"highest_risk": 0.93, "remark": "MRN7"}]
    ).to_dicts()
    assert (row["estimate"], row["highest_risk"], row["remark"], row["is_masked"]) == (0.7, None, None, True)


def test_tables_that_are_not_wardhouses_own_are_patient_level():
    assert is_patient_level("marts.my_list")
    assert is_patient_level("core.omics_features")
    with pytest.raises(ValueError, match="patient-level"):
        read_masked_table("marts.predictions", [{"patient_id": "1"}])


def test_min_count_is_configurable():
    assert [
        read_masked_table("marts.metrics", [build_auc_row(50, 7)], min_count)["n_events"][0] for min_count in (1, 7, 8)
    ] == [7, 7, None]
    with pytest.raises(InputError, match="1 or more"):
        read_masked_table("marts.metrics", [build_auc_row(50, 7)], 0)


@pytest.mark.parametrize("seed", range(20))
def test_a_site_cannot_be_found_by_subtraction(seed):
    rng = random.Random(seed)
    events = [rng.choice([0, 1, 2, 3, 4, 9, 30]) for _ in range(4)] + [20]
    rows = [
        build_auc_row(500, sum(events)),
        *(build_auc_row(100, count, f"site={i}") for i, count in enumerate(events)),
    ]
    sites = read_masked_table("marts.metrics", rows).filter(pl.col("subgroup") != "all")
    assert not is_small([*sites["n_events"], sum(events) - sites["n_events"].sum()])
    assert sites["n_events"].null_count() != 1
    assert sites["is_masked"].any() == is_small(events)


@pytest.mark.parametrize("seed", range(20))
def test_an_exclusion_cannot_be_found_from_the_running_total(seed):
    excluded = [0, *random.Random(seed).choices([0, 1, 3, 20, 60], k=3)]
    steps = {"step": range(4), "n_excluded": excluded, "n_remaining": 400 - np.cumsum(excluded)}
    rows = read_masked_table("audit.attrition", {"analysis": "a", "cohort": "main", **steps}).sort("step")
    shown = rows.drop_nulls("n_remaining").rows(named=True)
    assert not is_small(rows["n_excluded"]) and shown[-1]["step"] == 3
    for before, after in pairwise(shown):
        between = rows["n_excluded"][before["step"] + 1 : after["step"] + 1]
        assert not is_small([before["n_remaining"] - after["n_remaining"] - between.sum()])


def test_a_share_or_a_remainder_goes_with_its_count():
    counts = {"n_patients": 100, "n_available": [98, 3, 50], "n_derived": 0, "n_ranges": 0}
    rows = read_masked_table(
        "marts.missingness", {"variable": ["a", "b", "c"], **counts, "share_missing": [0.02, 0.97, 0.5]}
    )
    assert rows.select("n_available", "share_missing").rows() == [(None, None), (None, None), (50, 0.5)]
    assert read_masked_table("marts.metrics", [build_auc_row(100, 98)]).select("estimate", "n_events").row(0) == (
        None,
        None,
    )


def test_a_cut_off_with_a_small_cell_loses_every_metric_and_roc_points_lose_their_values():
    rates = {1.0: (0.95, 0.5), 2.0: (0.75, 0.75)}  # of 40 events, 2 and 10 are missed
    rows = [
        {**EVALUATION_LABELS, "subgroup": "all", "cutoff": cutoff, "metric": metric, "estimate": rate}
        for cutoff, pair in rates.items()
        for metric, rate in zip(("sensitivity", "specificity", "ppv"), (*pair, 0.6), strict=True)
    ]
    actual = read_masked_table("marts.threshold_metrics", rows, metrics=[build_auc_row(100, 40)])
    assert actual["estimate"].is_null().to_list() == [True] * 3 + [False] * 3
    points = [(1.0, 0.0), (0.95, 0.3), (0.5, 0.5), (0.475, 0.8), (0.25, 0.9), (0.0, 1.0)]
    curve = [
        {**EVALUATION_LABELS, "subgroup": "all", "point": i, "cutoff": 97.3 + i, "sensitivity": y, "specificity": x}
        for i, (y, x) in enumerate(points)
    ]
    actual = read_masked_table("marts.roc_curves", curve, metrics=[build_auc_row(100, 40)])
    assert actual.select("sensitivity", "specificity").rows() == [points[i] for i in (0, 2, 4, 5)]
    assert actual["cutoff"].is_null().all() and actual["point"].to_list() == [1, 2, 3, 4]


def test_an_incidence_curve_shows_no_step_of_a_few_events():
    events = np.cumsum([0, 1, 0, 7, 2, 2, 0, 9, 1, 0, 1])
    curve = {
        "analysis": "a",
        "days": np.arange(11.0),
        "estimate": events / 80,
        "n_at_risk": 80 - np.append(0, events[:-1]),
    }
    rows = read_masked_table("marts.incidence_curves", curve)
    shown = rows["estimate"].drop_nulls() * 80
    assert len(shown) > 2 and shown[-1] == events[-1]
    assert not is_small(shown.diff()) and not is_small(-rows["n_at_risk"].drop_nulls().diff())


@pytest.mark.parametrize(
    ("event_count", "censored_count", "expected"),
    [(30, 40, (30, 40, 0.45)), (3, 40, (None,) * 3), (30, 2, (None, None, 0.44))],
)
def test_an_effect_is_masked_by_its_observed_events_and_not_by_its_weighted_risk(event_count, censored_count, expected):
    row = {**EVALUATION_LABELS, "risk_level": "1", "n_treated": 200, "n_control": 300, "risk_treated": 0.45}
    row |= {"n_events_treated": event_count, "n_censored_treated": censored_count, "n_events_control": 90}
    rows = read_masked_table("marts.treatment_effects", [row | {"risk_control": 0.3}])
    assert rows.select("n_events_treated", "n_censored_treated", "risk_treated").row(0) == expected


def test_a_median_over_splits_is_masked_where_its_risk_implies_a_few_events():
    row = {**EVALUATION_LABELS, "evaluation": "split_sample", "risk_level": "1", "odds_ratio": 0.5}
    row |= {"n_treated": 100, "n_events_treated": 5, "n_control": 100, "n_events_control": 20, "risk_control": 0.2}
    rows = [row | {"model": model, "risk_treated": risk} for model, risk in {"few": 0.046, "many": 0.05}.items()]
    shown = read_masked_table("marts.treatment_effects", rows).select("risk_treated", "n_events_treated", "odds_ratio")
    assert shown.rows() == [(None, None, None), (0.05, 5, 0.5)]


def test_counts_that_differ_by_a_few_lose_one_and_its_statistics_are_rounded():
    rows = [
        build_auc_row(411, 100) | {"estimate": 0.71234},
        build_auc_row(409, 100) | {"model": "other", "estimate": 0.71234},
    ]
    actual = read_masked_table("marts.metrics", rows).select("n_patients", "n_events", "estimate")
    assert actual.rows() == [(411, 100, 0.71234), (None, 100, 0.712)]


@pytest.mark.parametrize(("first_patient", "expected"), [(0, [None, 42]), (50, [40, 42])])
def test_event_counts_conflict_only_where_one_outcome_contains_the_other(first_patient, expected):
    events = {"early": range(40), "late": range(first_patient, first_patient + 42)}
    outcomes = [
        {"dataset": "d", "patient_id": str(index), "outcome": name, "value": float(index in indices)}
        for name, indices in events.items()
        for index in range(200)
    ]
    rows = [build_auc_row(200, len(indices)) | {"outcome": name} for name, indices in events.items()]
    assert read_masked_table("marts.metrics", rows, **{"core.outcomes": outcomes})["n_events"].to_list() == expected


@pytest.mark.parametrize("seed", range(30))
def test_the_solver_publishes_no_cell_that_determines_a_masked_one(seed):
    cells = np.random.default_rng(seed).choice([0, 1, 3, 8, 20, 45, 70], (4, 3, 2))
    registry, population = CountRegistry(5, lambda *_: True), Population(("a",))
    counts, designs = [], []
    for kept in product([True, False], repeat=3):
        for index in np.ndindex(*(size if is_kept else 1 for size, is_kept in zip(cells.shape, kept, strict=True))):
            design = np.zeros(cells.shape)
            design[tuple(i if is_kept else slice(None) for i, is_kept in zip(index, kept, strict=True))] = 1
            conditions = tuple((str(axis), str(i)) for axis, i in enumerate(index) if kept[axis])
            value, partition = int((design * cells).sum()), "cells" if all(kept) else None
            counts.append(registry.add_count("d", conditions, value, population, Priority.DETAIL, partition))
            designs.append(design.ravel())
    registry.solve_suppression()
    is_masked = np.array([registry.is_masked(count) for count in counts])
    published = np.array(designs)[~is_masked]
    assert not is_masked[-1] and not is_small(published @ cells.ravel())
    rank = np.linalg.matrix_rank(published)
    for count, design in zip(counts, designs, strict=True):
        if registry.is_masked(count) and count.value:  # a part of a total of zero is known to be zero
            assert np.linalg.matrix_rank(np.vstack([published, design])) > rank, count


def test_a_model_with_a_coefficient_for_each_cell_does_not_give_a_small_one():
    def get_estimates(sensitivity):
        apparent = {**EVALUATION_LABELS, "evaluation": "apparent", "subgroup": "all"}
        points = [(1.0, 0.0), (sensitivity, 0.5), (0.0, 1.0)]
        curve = [{**apparent, "point": i, "sensitivity": y, "specificity": x} for i, (y, x) in enumerate(points)]
        terms = [{"analysis": "a", "model": "m", "outcome": "o", "term": term, "estimate": 1.0} for term in "ix"]
        return read_masked_table(
            "marts.coefficients", terms, metrics=[build_auc_row(100, 40) | apparent], roc_curves=curve
        )["estimate"]

    assert get_estimates(30 / 40).null_count() == 0 and get_estimates(38 / 40).null_count() == 2


def test_a_frozen_index_with_exact_limits_is_rounded():
    index = {"title": "t", "status": "fitted", "output": "index", "inputs": {"age": "years"}, "intercept": -0.2537313}
    index |= {"terms": {"age": {"linear": "age", "coefficient": 0.0149254}}}  # exactly 0 at age 17, and 1 at 84
    index |= {"benefit": {"intercept": 0.4, "slope": -1.1, "b2_from": 0.3134328, "b1_from": 0.6119403}}
    row = {"model": "m", "origin": "workspace", "definition": Model.model_validate(index).model_dump_json()}
    shared = Model.model_validate_json(read_masked_table("marts.model_catalog", [row])["definition"][0])
    assert (shared.intercept, shared.terms["age"].coefficient, shared.benefit.b2_from) == (-0.25, 0.015, 0.313)
    assert "rounded for sharing" in shared.notes


def test_a_condition_on_ids_is_withheld():
    condition = """"Patient_ID" not in ('MRN7')"""
    entry = {"eligibility": condition, "settings": json.dumps({"dataset": "d", "where": condition})}
    rows = read_masked_table("marts.analyses", [entry], min_count=1)
    assert "MRN7" not in str(rows.rows()) and json.loads(rows["settings"][0])["dataset"] == "d"


def test_a_frozen_model_does_not_disclose_its_last_index_time():
    frozen = {"trained_where": "(age > 18) AND COALESCE((index_at <= '2020-11-03 14:32:00'), true)", "analysis": "a"}
    definition = json.dumps({"frozen": frozen}, separators=(",", ":"))
    [shown] = read_masked_table("marts.model_catalog", [{"definition": definition}], min_count=1)["definition"]
    assert json.loads(shown) == {"frozen": {"trained_where": "withheld", "analysis": "a"}}


def test_a_change_shows_nothing_that_either_build_masks():
    events = {"rare_before": (2, 30), "rare_now": (30, 2), "common": (40, 41)}
    history = [
        build_auc_row(100, counts[build]) | {"model": model, "build_id": str(build), "built_at": build}
        for model, counts in events.items()
        for build in (0, 1)
    ]
    change = {
        **EVALUATION_LABELS,
        "subgroup": "all",
        "metric": "auc",
        "previous_estimate": 0.6,
        "estimate": 0.7,
        "n_patients": 100,
    }
    changes = [change | {"model": model} for model in events]
    shown = read_masked_table("audit.metric_changes", changes, **{"audit.metric_history": history})
    assert (
        shown.drop_nulls("previous_estimate")["model"].to_list()
        == shown.drop_nulls("estimate")["model"].to_list()
        == ["common"]
    )
