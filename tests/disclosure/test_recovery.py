"""From a default export and a report alone, `recovery` finds no patient's value and no masked count."""

import json

import duckdb
import numpy as np
import polars as pl
import pytest

from tests.disclosure import recovery
from tests.disclosure.study import MEASURED, RARE_NAMES, write_disclosure_study
from tests.studies import query_warehouse, run_wardhouse
from wardhouse.reading_commands import export
from wardhouse.report.page import write_report
from wardhouse.workspace import Workspace

pytestmark = pytest.mark.xdist_group("disclosure")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("disclosure")
    write_disclosure_study(directory)
    run_wardhouse("build", directory)
    export(directory)
    return directory


@pytest.fixture(scope="module")
def tables(workspace):
    return recovery.read_export(workspace / "export" / "parquet")


@pytest.fixture(scope="module")
def page_text(workspace):
    return recovery.read_report(write_report(Workspace(workspace)))


@pytest.fixture(scope="module")
def unmasked_tables(workspace):
    export(workspace, to=str(workspace / "unmasked"), min_count=1)
    return recovery.read_export(workspace / "unmasked")


def get_disclosed_values(workspace, numbers):
    """Return the patients' measured values and risks that are among `numbers`."""
    measured = pl.read_csv(workspace / "patients.csv").select(MEASURED).unpivot()["value"].drop_nulls()
    risks = [
        risk for (risk,) in query_warehouse(workspace, "select risk from marts.predictions where risk is not null")
    ]
    risks = [risk for risk in risks if not np.isclose(risk, round(risk, 3), rtol=1e-9)]  # Firth gives exactly 0.25
    return [value for value in (*measured, *risks) if np.isclose(numbers, value, rtol=1e-9, atol=0).any()]


def test_no_number_is_a_patients_own(workspace, tables, page_text, unmasked_tables):
    assert get_disclosed_values(workspace, recovery.get_numbers(tables, page_text)) == []
    assert len(get_disclosed_values(workspace, recovery.get_numbers(unmasked_tables, ""))) > 400


def test_no_masked_count_follows_from_the_others(tables, unmasked_tables):
    system = recovery.CountSystem(tables)
    assert len(system.masked) > 200 and system.get_recovered_counts() == {}
    assert recovery.CountSystem(unmasked_tables).get_false_equations() == []


def test_the_script_recovers_a_count_that_is_masked_on_its_own(unmasked_tables):
    metrics = unmasked_tables["metrics"].with_columns(is_masked=pl.col("n_patients") < 5)
    metrics = metrics.with_columns(pl.when(~pl.col("is_masked")).then("n_patients"))
    recovered = recovery.CountSystem(unmasked_tables | {"metrics": metrics}).get_recovered_counts()
    assert recovered["n_patients", "scores", "age", "ward", "death_30d", "external", "site=Islet"] == 1


def test_no_two_points_models_or_horizons_differ_by_a_few_patients(tables, unmasked_tables):
    assert recovery.get_small_differences(tables) == []
    kinds = {kind for kind, *_ in recovery.get_small_differences(unmasked_tables)}
    assert kinds == {"curve", "evaluations", "incidence"}


def test_calibration_points_have_enough_patients_between_them(workspace, tables):
    query = "select risk from marts.predictions where analysis = 'risk' and model = 'risk'"
    risks = np.array(query_warehouse(workspace, query)).ravel()
    points = tables["calibration_curves"].filter(model="risk", evaluation="apparent")["predicted_risk"]
    assert len(points) > 10 and np.histogram(risks, [0, *points, 1])[0].min() >= 5


def test_no_text_says_more_than_its_row(tables, page_text, unmasked_tables):
    assert recovery.get_revealing_texts(tables, page_text) == []
    assert "3 persons" in recovery.get_revealing_texts(unmasked_tables, "")
    assert [name for name in RARE_NAMES if any(name in text for text in recovery.get_texts(tables, page_text))] == []
    rare_site = tables["metrics"].filter(pl.col("subgroup").str.contains("masked"))
    assert (
        rare_site.height and rare_site.select("estimate", "n_patients", "n_events", "reason").count().row(0) == (0,) * 4
    )
    assert tables["metrics"].filter(model="hiv")["estimate"].count() == 0  # one patient has it


def test_what_rests_on_enough_patients_is_exact(tables, unmasked_tables):
    shown, exact = (
        each["metrics"].filter(analysis="scores", model="age", outcome="death_30d", subgroup="all", metric="auc")
        for each in (tables, unmasked_tables)
    )
    assert shown.equals(exact) and shown["n_events"].item() == 62
    curve = tables["roc_curves"].filter(analysis="scores", model="age", outcome="death_30d")
    assert curve.height >= 10
    assert -np.trapezoid(curve["sensitivity"], 1 - curve["specificity"]) == pytest.approx(
        shown["estimate"].item(), abs=0.02
    )


def score_patients(workspace, catalog, model):
    """Return each patient's score by the SQL of `catalog`, with NaN where it gives none."""
    sql = catalog.filter(model=model)["score_sql"].item()
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(f"select {sql} from marts.scored_cohort order by patient_id").pl().to_series().to_numpy()


def test_the_shared_equation_is_the_evaluated_one_except_at_rare_levels(workspace, tables, unmasked_tables):
    shared, evaluated = (score_patients(workspace, each["model_catalog"], "risk") for each in (tables, unmasked_tables))
    is_scored = ~np.isnan(shared)
    assert (~is_scored).sum() == 2 and shared[is_scored] == pytest.approx(evaluated[is_scored], abs=1e-12)
    hidden = tables["coefficients"].filter(pl.col("estimate").is_null(), model="risk")["term"]
    assert set(hidden) == {"hiv", "consultant=(masked 1)"}


def test_a_model_frozen_with_exact_knots_scores_alike_and_is_shared_rounded(workspace, tables, unmasked_tables):
    exact = json.loads(unmasked_tables["model_catalog"].filter(model="earlier_v1")["definition"].item())
    knots = np.array([float(knot) for knot in exact["terms"]["age"]["cubes"]])
    assert len(get_disclosed_values(workspace, knots)) == 3
    shared, evaluated = (
        score_patients(workspace, each["model_catalog"], "earlier_v1") for each in (tables, unmasked_tables)
    )
    assert 0 < np.abs(shared - evaluated).max() < 0.05
    assert "rounded for sharing" in tables["model_catalog"].filter(model="earlier_v1")["notes"].item()
    assert '"age" not between' in tables["model_catalog"].filter(model="earlier_v1")["score_sql"].item()
