"""Runs the dbt models' unit tests, which a user's build leaves out, and checks that contracts are enforced."""

import json

import pytest

from ingest.study import load_study
from tests.studies import write_study
from wardhouse.failures import CommandError
from wardhouse.steps import run_dbt, run_ingest
from wardhouse.workspace import Workspace

MIN_UNIT_TEST_COUNT = 70
CONTRACT = """
models:
  - name: violation
    config: {materialized: replaced_table, contract: {enforced: true}}
    columns: [{name: narrow, data_type: bigint}, {name: valid, data_type: text}, {name: omitted, data_type: double}]
"""

pytestmark = pytest.mark.xdist_group("dbt_unit_tests")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The tests share it, so that dbt parses the project once."""
    study = "datasets: {ward: {patients: {file: patients.csv, id: id, variables: {age: age}}}}"
    workspace = Workspace(write_study(tmp_path_factory.mktemp("dbt"), study, patients_csv="id,age\n1,60\n"))
    workspace.private_directory.mkdir()
    models = workspace.directory / "models"
    models.mkdir()
    (models / "violation.sql").write_text("select 1 as narrow, 'x' as valid, 2 as extra")
    (models / "violation.yml").write_text(CONTRACT)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARDHOUSE_UNIT_TESTS", "1")
        run_ingest(workspace, load_study(workspace.directory), 1, lambda _: None)
        yield workspace


def test_every_dbt_unit_test_passes(workspace):
    run_dbt(workspace, 1, lambda _: None, ["build", "--select", "+test_type:unit", "--indirect-selection", "empty"])

    results = json.loads((workspace.private_directory / "target" / "run_results.json").read_text())["results"]
    statuses = [result["status"] for result in results if result["unique_id"].startswith("unit_test.")]
    assert set(statuses) == {"pass"}
    assert len(statuses) >= MIN_UNIT_TEST_COUNT


def test_a_contract_violation_names_each_column(workspace):
    expected = (
        "contract: extra is INTEGER in the query and absent in the contract; "
        "narrow is INTEGER in the query and BIGINT in the contract; "
        "omitted is absent in the query and DOUBLE in the contract\n"
    )
    with pytest.raises(CommandError, match=expected):
        run_dbt(workspace, 1, lambda _: None, ["run", "--select", "violation"])
