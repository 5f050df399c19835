"""The demo's qPCR study, from its files to the simulated markers."""

import pytest

from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from tests.py_models.biomarker_cohorts import get_single_row
from tests.studies import InlineStudy
from wardhouse.bridge.cohorts import CohortReader
from wardhouse.demo.study import write_demo

COHORT_MODELS = ("analyses", "cohort_values", "dataset_variables", "analysis_outcomes", "outcomes")
COHORT_MODELS += ("point_outcomes", "analysis_points")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("gene_markers")
    write_demo(directory, ["gene_markers"])
    study = InlineStudy(directory)
    study.run_check("chk_outcomes")
    cohorts = CohortReader(*(study.connection.sql(f"from {study[f'int_{name}']}") for name in COHORT_MODELS))
    [entry] = cohorts.iter_entries()
    cohort = cohorts.read_cohort(entry, "main", entry.settings.get_variable_names())
    joined = "from {int_repeated_values} inner join {stg_patients} using (patient_key)".format_map(study)
    samples = study.connection.sql(f"select patient_id, variable, days, timepoint, value {joined}").pl()
    return run_analysis(
        AnalysisInput(entry.name, entry.settings, entry.seed, {"main": cohort}, repeated_samples=samples)
    )


def test_the_study_has_the_protocols_size(results):
    row = get_single_row(results, "sample_sizes", model="IFI27", criterion="sensitivity")
    assert (row["n_required"], row["n_patients"], row["n_events"]) == (350, 350, 70)


def test_the_simulated_markers_add_value_and_the_correlate_of_crp_does_not(results):
    tests = results["model_comparisons"].filter(metric="odds_ratio")
    assert {model for model, p_value in tests.select("model", "p_value").rows() if p_value < 0.05} == {
        "IFI27",
        "six_gene",
    }
    assert get_single_row(results, "auxiliary_coefficients", model="IFI27", term="days*event")["ci_lower"] > 0


def test_secondary_outcomes_point_the_same_way(results):
    key = {"model": "IFI27", "subgroup": "all"}
    assert get_single_row(results, "metrics", **key, outcome="icu_days")["ci_lower"] > 0
    assert get_single_row(results, "metrics", **key, outcome="death_in_hospital_28d", metric="auc")["ci_lower"] > 0.5
