"""Resampling on a real Dask cluster: the same results, no identifiers, and a clear error for each fault."""

import operator
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from py_models.cohort import Variable
from py_models.stats.resampling import map_parallel
from tests.cluster.loopback import LoopbackCluster, wait_until
from tests.commands.ward import simulate_patients, write_ward
from tests.py_models import benefit_cohorts, biomarker_cohorts, development_cohorts, validation_cohorts
from tests.py_models.omics_cohorts import simulate_omics_cohort
from tests.studies import ROOT, query_warehouse, run_wardhouse
from wardhouse.bridge import cluster as bridge
from wardhouse.bridge.cluster import use_configured_cluster
from wardhouse.bridge.serialization import ClusterError, SerializedPayload

pytestmark = pytest.mark.xdist_group("cluster")

SECRET = "SECRET"
WHERE = f"patient_id <> '{SECRET}-7'"
TASK = b"compute-task"


def add_sentinel_labels(cohort):
    """Every id and name holds SECRET, and so does each level of a new category, `clinic`."""
    row = pl.int_range(pl.len())
    numbers = {"patient_id": row, "person_id": row // 2, "site": row % 3, "trial": row // 2 % 3, "clinic": row % 5 // 2}
    numbers["enrollment_quarter"] = row // 2 % 2
    texts = {name: SECRET + "-" + number.cast(pl.String).str.zfill(5) for name, number in numbers.items()}
    variables = {**cohort.variables, "clinic": Variable("category")}
    return replace(cohort, dataset=SECRET, patients=cohort.patients.with_columns(**texts), variables=variables)


OMICS = add_sentinel_labels(simulate_omics_cohort(200, has_missing=True))


def run_development():
    counts = {"bootstraps": 6, "imputation_bootstraps": 2, "imputations": 1, "repeats": 2, "outer_folds": 3}
    return development_cohorts.run_development_analysis(
        OMICS, where=WHERE, omics={"assays": ["olink"]}, leave_one_site_out=True, **counts
    )


def run_benefit():
    cohort = add_sentinel_labels(
        benefit_cohorts.simulate_plasma_cohorts(1)["plasma_trials"].take(np.arange(0, 2000, 4))
    )
    candidates = {"first": ["age", f"clinic = {SECRET}-00001"], "second": ["who_score", "clinic"]}
    adjust = ["site", "enrollment_quarter", f"clinic = {SECRET}-00002"]
    comparator_settings = {"comparators": ["naive_rule", "q_regression"], "naive_rule": [f"clinic = {SECRET}-00001"]}
    return benefit_cohorts.run_benefit_analysis(
        cohort, where=WHERE, candidates=candidates, adjust=adjust, **comparator_settings
    )


def run_validation():
    cohort, models = (
        add_sentinel_labels(validation_cohorts.simulate_cohort(200)),
        {"old": validation_cohorts.build_logit_model()},
    )
    return validation_cohorts.run_validation_analysis(cohort, models, where=WHERE, recalibrate=["old"], bootstraps=6)


def run_biomarker():
    cohort = add_sentinel_labels(biomarker_cohorts.simulate_cohort(200))
    return biomarker_cohorts.run_biomarker_analysis(cohort, where=WHERE, predictors=["age", "clinic"], bootstraps=6)


def assert_results_equal(results, expected):
    for table, frame in expected.items():
        assert_frame_equal(results[table], frame, rel_tol=1e-9, abs_tol=1e-9)


def run_on_cluster(run_analysis):
    with use_configured_cluster():
        return run_analysis()


@pytest.fixture(scope="module")
def loopback(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(loopback, monkeypatch):
    loopback.add_workers(*{"first", "second"} - set(loopback.workers))
    loopback.clear_received_bytes()
    monkeypatch.setenv("WARDHOUSE_SCHEDULER", loopback.address)
    return loopback


@pytest.mark.parametrize("analyse", [run_development, run_benefit, run_validation, run_biomarker])
def test_results_equal_the_local_ones_and_no_worker_receives_an_id_or_a_name(cluster, analyse):
    assert_results_equal(run_on_cluster(analyse), analyse())
    for worker in cluster.workers:
        assert TASK in cluster.read_received_bytes(worker)
        assert SECRET.encode() not in cluster.read_received_bytes(worker)


def test_the_build_sends_the_data_once(cluster, monkeypatch):
    """The analysis resamples three times: folds, bootstraps and sites."""
    payloads, serialize = [], SerializedPayload.from_object

    def record_payload(contents):
        payloads.append(serialize(contents))
        return payloads[-1]

    monkeypatch.setattr(SerializedPayload, "from_object", record_payload)
    run_on_cluster(run_development)
    for column in (OMICS.patients["oxygen"].to_numpy(), OMICS.assays["olink"].values[:, 0]):
        assert sum(payload.pickled.count(column.tobytes()) for payload in payloads) == 1


@pytest.mark.slow
def test_the_command_builds_on_the_cluster(cluster, tmp_path, monkeypatch):
    monkeypatch.delenv("WARDHOUSE_SCHEDULER")
    study = "analyses: {new: {kind: develop, dataset: ward, outcome: died, predictors: [age], bootstraps: 8}}"
    write_ward(tmp_path, study, simulate_patients().with_columns(SECRET + pl.col("ID"), Site=pl.lit(SECRET)))
    run_wardhouse("build", tmp_path, "--scheduler", cluster.address)
    assert query_warehouse(tmp_path, "select n_bootstraps from marts.fit_summaries") == [(8,)]
    for worker in cluster.workers:
        assert TASK in cluster.read_received_bytes(worker)
        assert SECRET.encode() not in cluster.read_received_bytes(worker)


def test_a_worker_killed_in_the_middle_changes_nothing(cluster):
    def run_analysis():
        return development_cohorts.run_development_analysis(OMICS, bootstraps=64, repeats=0)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_on_cluster, run_analysis)
        wait_until(lambda: cluster.read_received_bytes("second").count(TASK) >= 2)
        assert not future.done()
        cluster.kill("second")
        assert_results_equal(future.result(timeout=120), run_analysis())


def test_the_data_is_restored_when_its_only_holder_is_killed(cluster):
    data = np.arange(3.0) + 0.123
    with use_configured_cluster():
        assert map_parallel(operator.getitem, data, 1, workers=1) == [data[0]]
        cluster.kill(next(name for name in cluster.workers if data.tobytes() in cluster.read_received_bytes(name)))
        assert map_parallel(operator.getitem, data, 3, workers=1) == list(data)


def test_losing_every_worker_having_none_other_code_and_no_scheduler_are_errors(cluster, tmp_path, monkeypatch):
    """One test, since each step takes more of the cluster away."""
    monkeypatch.setattr(bridge, "TIMEOUT_SECONDS", 1)
    with use_configured_cluster():
        cluster.kill("second")
        assert map_parallel(pow, 2, 4, workers=1) == [1, 2, 4, 8]
        cluster.kill("first")
        with pytest.raises(ClusterError, match="or every worker, was lost"):
            map_parallel(pow, 2, 4, workers=1)
    with pytest.raises(ClusterError, match="has no workers"):
        run_on_cluster(run_development)

    for package in ("py_models", "dbt_project"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "py_models" / "learners" / "lasso.py").open("a") as source:
        source.write("_TIE = 0.1\n")
    cluster.add_workers("edited", source_root=tmp_path)
    with pytest.raises(ClusterError, match=r"could give other results: it has wardhouse \w+ where this build has"):
        run_on_cluster(run_development)

    cluster.scheduler.kill()
    result = run_wardhouse("build", write_ward(tmp_path / "study"), expect_success=False)
    assert (result.returncode, result.stderr.startswith("Error: Cannot reach a Dask scheduler")) == (1, True)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setenv("WARDHOUSE_SCHEDULER", "never tried")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ClusterError, match=r"\.\[cluster\]"):
        run_on_cluster(run_development)


@pytest.mark.parametrize(
    "contents",
    [
        OMICS,
        OMICS.patients["patient_id"],
        OMICS.patients["site"].to_numpy(),
        OMICS.get_labels("site"),
        np.array(["2020-03-01"], dtype="datetime64[D]"),
        date(2020, 3, 1),
        validation_cohorts.build_settings(predictors={"age": "higher"}, where=WHERE),
    ],
    ids=lambda contents: type(contents).__name__,
)
def test_what_could_identify_a_patient_cannot_be_serialized(contents):
    with pytest.raises(TypeError, match="could identify patients"):
        SerializedPayload.from_object({"deep": [contents]})


def test_a_payload_from_another_version_is_rejected():
    payload = SerializedPayload.from_object([1, 2])
    assert payload.contents == [1, 2]
    with pytest.raises(ClusterError, match="numpy"):
        _ = replace(payload, versions=payload.versions | {"numpy": "1.0"}).contents


def test_a_forwarded_payload_is_checked_again(monkeypatch):
    payload = SerializedPayload.from_object([1, 2])
    assert payload.contents == [1, 2]
    monkeypatch.setattr("wardhouse.bridge.serialization.get_versions", lambda: payload.versions | {"numpy": "1.0"})
    with pytest.raises(ClusterError, match="numpy"):
        _ = pickle.loads(pickle.dumps(payload)).contents
