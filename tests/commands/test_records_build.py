"""One build of records over time, through every kind of analysis that takes prediction times, and its sharing."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.studies import query_warehouse, run_wardhouse, write_study
from wardhouse.query import load_ready_queries, open_warehouse
from wardhouse.report.alerts import build_alert_blocks
from wardhouse.report.masked_warehouse import MaskedWarehouse

pytestmark = pytest.mark.xdist_group("records")

STUDY = """
datasets:
  ward:
    patients: {file: patients.csv, id: id, person: person, site: site, follow_up: complete, variables: {age: age}}
    measurements:
      - {file: vitals.csv, id: id, hours: hour, variables: {heart_rate: pulse}}
      - {file: drips.csv, id: id, hours: hour, variables: {norepinephrine: {column: rate, unit: ug/kg/min}}}
    events: [{file: events.csv, id: id, hours: hour, event: what}]
    default_values: {norepinephrine: 0}
features:
  peak_pulse: {variable: heart_rate, aggregate: max, window_hours: [-8, 0]}
outcomes:
  ventilated: {event: ventilation, within_hours: 12, in_hospital: true}
analyses:
  alerts:
    kind: validate
    dataset: ward
    outcome: ventilated
    predictors: {heart_rate: higher, norepinephrine: higher}
    cutoffs: {heart_rate: [90, 100]}
    where: heart_rate > 60
    prediction_times: {interval_hours: 4}
  fitted:
    kind: develop
    dataset: ward
    outcome: ventilated
    predictors: [age, peak_pulse]
    where: site = 'A'
    validate_on: {other: {dataset: ward, where: site = 'B'}}
    split: {test_share: 0.3}
    bootstraps: 5
    repeats: 1
    outer_folds: 3
    prediction_times: {hours: [4, 12, 20]}
  marker:
    kind: biomarker
    dataset: ward
    outcome: ventilated
    markers: {peak_pulse: {direction: higher, cutoff: 100}}
    prediction_times: {interval_hours: 8, until_hours: 24}
  admission: {kind: validate, dataset: ward, outcome: ventilated, predictors: {heart_rate: higher}}
"""
PATIENT_COUNT = 240


@pytest.fixture(scope="module")
def records():
    """Return the stays, each `end` hours long, and a pulse every 4 hours from hour 3, which rises near an event."""
    rng, ids = np.random.default_rng(0), np.arange(PATIENT_COUNT)
    stays = pl.DataFrame({"id": ids, "person": ids // 2, "site": np.where(ids < 160, "A", "B")}).with_columns(
        age=rng.integers(30, 90, PATIENT_COUNT),
        end=rng.integers(0, 40, PATIENT_COUNT) + 0.5,
        is_event=rng.random(PATIENT_COUNT) < 0.4,
    )
    vitals = stays.join(pl.DataFrame({"hour": range(3, 48, 4)}), how="cross")
    rise = 15 * (pl.col("is_event") & (pl.col("end") - pl.col("hour") < 12))
    return stays, vitals.with_columns(pulse=pl.lit(rng.integers(55, 105, vitals.height)) + rise)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, records):
    stays, vitals = records
    discharges = stays.select("id", hour=pl.col("end") + 30 * pl.col("is_event"), what=pl.lit("discharge"))
    files = {
        "patients_csv": stays,
        "vitals_csv": vitals,
        "drips_csv": stays.head(30).select("id", hour=2, rate=0.1),
        "events_csv": pl.concat(
            [stays.filter("is_event").select("id", hour="end", what=pl.lit("ventilation")), discharges]
        ),
    }
    directory = write_study(tmp_path_factory.mktemp("records"), STUDY, **{k: v.write_csv() for k, v in files.items()})
    run_wardhouse("build", directory)
    return directory


@pytest.fixture(scope="module")
def points(records):
    """The predictions of `alerts`: each pulse is the last one an hour later."""
    points = records[1].with_columns(pl.col("hour") + 1).filter(pl.col("hour") < pl.col("end"), pl.col("pulse") > 60)
    return points.with_columns(y=pl.col("is_event") & (pl.col("end") - pl.col("hour") <= 12))


def read_metric(workspace, analysis, model, columns="estimate, n_patients, n_events"):
    condition = f"analysis = '{analysis}' and model = '{model}' and metric = 'auc' and subgroup = 'all'"
    [row] = query_warehouse(workspace, f"select {columns} from marts.metrics where {condition}")
    return row


def test_predictions_are_made_at_each_time_at_which_a_patient_is_at_risk_and_eligible(workspace, points):
    query = "select patient_id::int, hours_from_index, score from marts.dynamic_predictions where model = 'heart_rate'"
    assert sorted(query_warehouse(workspace, query)) == sorted(points.select("id", "hour", "pulse").rows())
    expected = roc_auc_score(points["y"], points["pulse"]), points["id"].n_unique(), points.filter("y")["id"].n_unique()
    assert read_metric(workspace, "alerts", "heart_rate") == pytest.approx(expected)
    last_step = "select min(n_remaining) from audit.attrition where analysis = 'alerts'"
    assert query_warehouse(workspace, last_step) == [(expected[1],)]


def test_the_ready_query_gives_the_alerts_of_an_independent_computation(workspace, points):
    alerts, left = points.filter(pl.col("pulse") >= 100), pl.col("end") - pl.col("hour")
    leads = alerts.filter("y").group_by("id").agg(lead=left.max())["lead"]
    expected = {
        "events_caught": len(leads) / points.filter("y")["id"].n_unique(),
        "lead_time_hours": leads.median(),
        "alerts_per_100_patient_days": 2400 * alerts.height / points.select(left.clip(0, 4).sum()).item(),
        "number_needed_to_evaluate": 1 / alerts["y"].mean(),
    }
    with open_warehouse(workspace) as connection:
        rows = connection.sql(load_ready_queries()["alerts"]).pl().filter(model="heart_rate", cutoff=100)
    assert rows.select(list(expected)).row(0, named=True) == pytest.approx(expected)


def test_a_developed_model_keeps_persons_together_and_is_evaluated_at_each_hour(workspace):
    sides = """
        select max(n) from (
            select count(distinct patient_group) as n from marts.patient_assignments group by patient_id::int // 2
        )
    """
    assert query_warehouse(workspace, sides) == [(1,)]
    other_site = "select n_excluded from audit.attrition where analysis = 'fitted' and cohort = 'main' and step = 1"
    assert query_warehouse(workspace, other_site) == [(80,)]
    hourly = """
        select evaluation, count(estimate) from marts.metrics
        where analysis = 'fitted' and metric = 'auc' and subgroup like 'hours_from_index=%' group by 1
    """
    evaluations = ("apparent", "cross_validated", "split_sample", "holdout")
    assert dict(query_warehouse(workspace, hourly)) == dict.fromkeys(evaluations, 3)


def test_patient_level_tables_keep_their_grain(workspace):
    assert query_warehouse(workspace, "select distinct analysis from marts.predictions") == [("admission",)]
    assert query_warehouse(workspace, "select count(*) from marts.scored_cohort") == [(PATIENT_COUNT,)]


def test_patients_whose_first_value_follows_their_event_are_counted_out_at_baseline(workspace, records):
    query = "select n_excluded from audit.attrition where analysis = 'admission' and reason like 'not at risk%'"
    assert query_warehouse(workspace, query) == [(records[0].filter("is_event", pl.col("end") < 3).height,)]


def test_a_default_is_counted_and_named_beside_the_results_that_rest_on_it(workspace):
    assert "declared default of norepinephrine" in read_metric(workspace, "alerts", "norepinephrine", "reason")[0]
    assert read_metric(workspace, "alerts", "heart_rate", "reason") == (None,)
    [(analysis, finding)] = query_warehouse(
        workspace, "select analysis, finding from marts.findings where topic = 'default values'"
    )
    [(count,)] = query_warehouse(
        workspace,
        "select count(distinct patient_id) from marts.dynamic_predictions where model = 'norepinephrine' and score = 0",
    )
    assert analysis == "alerts"
    assert f"for {count} patients" in finding


def test_the_report_shows_masked_alerts_and_each_hour(workspace):
    with open_warehouse(workspace) as connection:
        warehouse = MaskedWarehouse(connection, 5)
        titles = {each.name: [table.title for table in build_alert_blocks(each)] for each in warehouse.list_analyses()}
        assert not warehouse.get_rows("alert_counts")
        assert {row["observed_risk"] for row in warehouse.get_rows("calibration_curves", analysis="fitted")} == {None}
    alerts = "Alerts at each cut-off"
    assert titles == {
        "alerts": [alerts],
        "fitted": ["AUC at each prediction time", alerts],
        "marker": [alerts],
        "admission": [],
    }
