"""Alert metrics against plain loops, and counts of patients where each has many predictions."""

from dataclasses import replace
from statistics import median

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from py_models.cohort import HOURS_COLUMN, EventStatus
from py_models.settings import PredictionTimes
from tests.masked_tables import read_masked_table
from tests.py_models.validation_cohorts import (
    build_cohort,
    build_timed_outcome,
    get_metric_row,
    run_validation_analysis,
)
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.rules import mask_tables
from wardhouse.masking.table import MaskedTable
from wardhouse.tables import PUBLISHED_TABLES

INTERVAL, WINDOW, CUTOFF = 4, 12, 1.5


def simulate_stays(patient_count):
    """Return each stay's end in hours, its cause and its scores by hour. Scores rise before an event."""
    rng, stays = np.random.default_rng(0), []
    for _ in range(patient_count):
        end, cause, level = rng.uniform(1, 60), rng.choice([1, 2], p=[0.3, 0.7]), rng.normal(0, 0.7)
        hours = range(0, int(end) + 1, INTERVAL)
        scores = {hour: level + rng.normal() + 1.5 * (cause == 1 and end - hour < 20) for hour in hours}
        stays.append((end, cause, {hour: score for hour, score in scores.items() if hour < end}))
    return stays


def evaluate_stays(stays, cutoffs=(CUTOFF,), times=None, *, is_boolean=False):
    rows = [(f"{i:05}", *item, end, cause) for i, (end, cause, scores) in enumerate(stays) for item in scores.items()]
    ids, hours, scores, ends, causes = map(np.array, zip(*rows, strict=True))
    days = (ends - hours) / 24
    outcome = replace(build_timed_outcome("o", days, causes, WINDOW / 24), days_left=days)
    cohort = build_cohort({"m": scores.astype(bool if is_boolean else float)}, [outcome])
    patients = cohort.patients.with_columns(pl.Series(HOURS_COLUMN, hours), patient_id=ids, person_id=ids)
    times = times or PredictionTimes(interval_hours=INTERVAL)
    cohort = replace(cohort, patients=patients, prediction_times=times)
    keys = {"predictors": {"m": "higher"}, "cutoffs": {"m": list(cutoffs)}, "prediction_times": times}
    return run_validation_analysis(cohort, outcome="o", **keys)


def read_alert_metrics(results):
    rows = results["alert_metrics"].filter(subgroup="all").select("metric", "estimate", "ci_lower", "ci_upper")
    return {metric: values for metric, *values in rows.iter_rows()}


def compute_by_loops(stays):
    leads, alert_count, true_count = [], 0, 0
    for end, cause, scores in stays:
        alerts = [hour for hour, score in scores.items() if score >= CUTOFF]
        true_alerts = [hour for hour in alerts if cause == 1 and end - hour <= WINDOW]
        leads += [end - true_alerts[0]] if true_alerts else []
        alert_count, true_count = alert_count + len(alerts), true_count + len(true_alerts)
    return {
        "events_caught": len(leads) / sum(cause == 1 for _, cause, _ in stays),
        "lead_time_hours": median(leads),
        "number_needed_to_evaluate": alert_count / true_count,
        "alerts_per_100_patient_days": 100 * alert_count / sum(end / 24 for end, _, _ in stays),
    }


def test_the_metrics_are_those_of_plain_loops_and_the_intervals_those_of_a_bootstrap_of_patients():
    stays, rng = simulate_stays(600), np.random.default_rng(1)
    metrics, event_count = read_alert_metrics(evaluate_stays(stays)), sum(cause == 1 for _, cause, _ in stays)
    assert {name: values[0] for name, values in metrics.items()} == pytest.approx(compute_by_loops(stays), abs=1e-5)
    exact = binomtest(round(metrics["events_caught"][0] * event_count), event_count).proportion_ci()
    assert metrics["events_caught"][1:] == pytest.approx(list(exact))
    draws = pl.DataFrame(compute_by_loops([stays[i] for i in rng.integers(600, size=600)]) for _ in range(200))
    for name, (_, lower, upper) in metrics.items():
        assert upper - lower == pytest.approx(np.ptp(np.quantile(draws[name], [0.025, 0.975])), rel=0.3), name


def test_no_share_of_events_is_given_where_some_fall_between_the_windows():
    metrics = read_alert_metrics(evaluate_stays(simulate_stays(30), times=PredictionTimes(interval_hours=2 * WINDOW)))
    assert metrics["events_caught"][0] is None
    assert metrics["number_needed_to_evaluate"][0] > 1


def test_censored_windows_are_weighted_for_and_not_dropped():
    """Every second patient has a twin who is lost an hour after their one prediction, whatever would have followed."""
    complete = [(10.0, cause, {0: score}) for cause, score in [(1, 2), (1, 0), (2, 2), (2, 2), (2, 0)] * 4]
    early = [(0.5, 1, {0: 2})] * 4
    lost = [(1.0, 0, scores) for _, _, scores in complete]
    expected, actual = (
        compute_by_loops(early + 2 * complete),
        read_alert_metrics(evaluate_stays(early + complete + lost)),
    )
    for name in ("events_caught", "lead_time_hours", "number_needed_to_evaluate"):
        assert actual[name][0] == pytest.approx(expected[name]), name
    assert actual["alerts_per_100_patient_days"][0] == pytest.approx(100 * 28 / ((4 * 0.5 + 20 * 4 + 20 * 1) / 24))


def test_sample_sizes_count_patients_and_each_fixed_hour_has_its_own_results():
    stays = [(end, cause, {h: s for h, s in scores.items() if h < 12}) for end, cause, scores in simulate_stays(80)]
    results = evaluate_stays(stays, times=PredictionTimes(hours=[0, 4, 8]))
    overall, last = (get_metric_row(results, "m", "auc", subgroup=name) for name in ("all", "hours_from_index=8"))
    event_count = sum(cause == EventStatus.EVENT and end <= 8 + WINDOW for end, cause, _ in stays)
    assert (overall["n_patients"], overall["n_events"]) == (80, event_count)
    assert last["n_patients"] == sum(end > 8 for end, _, _ in stays)
    assert set(results["sample_sizes"]["n_patients"]) == set(results["variable_summaries"]["n_patients"]) == {80}
    assert read_alert_metrics(results)["alerts_per_100_patient_days"][0] is None


@pytest.mark.parametrize("table", ["alert_metrics", "threshold_metrics"])
def test_one_patients_many_predictions_do_not_pass_for_many_patients(table):
    """Only one long stay, with 50 predictions, scores 3; the cut-offs 1 and 2 differ by that stay's neighbour alone."""
    stays = [(6.0, cause, {0: score, 4: score}) for cause in (1, 2) for score in (0, 2) for _ in range(10)]
    stays += [(200.0, 2, dict.fromkeys(range(0, 200, 4), score)) for score in (1, 3)]
    results = evaluate_stays(stays, cutoffs=(1, 2, 3))
    names = ("metrics", "alert_counts", "alert_metrics", "threshold_metrics")
    tables = {name: results[name].with_columns(analysis=pl.lit("a")) for name in names}
    analyses = [{"analysis": "a", "settings": '{"prediction_times": {"interval_hours": 4}}'}]
    masked = read_masked_table(f"marts.{table}", tables.pop(table), analyses=analyses, **tables)
    assert set(masked.drop_nulls("estimate")["cutoff"]) == {1}


def test_a_level_that_few_patients_reach_is_rare_however_many_predictions_have_it():
    stays = [(6.0, cause, {0: 0, 4: 0}) for cause in (1, 2) * 10] + [(200.0, 2, dict.fromkeys(range(0, 200, 4), 1))]
    counts = evaluate_stays(stays, is_boolean=True)["level_counts"].with_columns(analysis=pl.lit("a"))
    assert counts.select("level", "n_patients").rows() == [("false", 20), ("true", 1)]
    table = MaskedTable(counts, PUBLISHED_TABLES["marts.level_counts"], 5)
    with duckdb.connect() as connection:
        context = MaskingContext(connection, {"marts.level_counts": table}, {}, 5)
        mask_tables(context)
        assert (context.get_rare_levels("a"), context.get_rare_levels(None)) == ({("m", "true")}, set())
    assert table.get_result().is_empty()
