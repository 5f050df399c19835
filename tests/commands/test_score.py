import json
import math

import pandas as pd
import pytest
import rdata

from tests.studies import InlineStudy, query_warehouse, run_wardhouse, write_study


def run_score(file, text, *arguments):
    file.write_text(text, encoding="utf-8")
    rows = json.loads(run_wardhouse("score", file, *arguments, "--format", "json").stdout)
    return {(row["patient_id"], row["model"]): row for row in rows}


def test_published_models_need_no_study_file(tmp_path):
    text = 'id,Age,CRP (mg/dL),ldh,lymphocytes (K/uL),spo2\n007,66,9.67,395,0.9,91\n8,"(59,74]",<0.5,395,0.9,91\n'
    actual = run_score(tmp_path / "new.csv", text, tmp_path)
    assert actual["007", "xie"]["risk"] == pytest.approx(0.5108, abs=5e-5)
    assert (actual["007", "lu"]["score"], actual["8", "lu"]["score"]) == (3, 2)
    assert actual["8", "xie"]["reason"] == "known only as a range: age"
    assert ("007", "news2") not in actual


def test_a_unit_is_never_assumed(tmp_path):
    (tmp_path / "new.csv").write_text("age,crp\n66,9\n")
    assert (
        "head it like 'crp (mg/L)'"
        in run_wardhouse("score", tmp_path / "new.csv", tmp_path, expect_success=False).stderr
    )


def test_a_study_s_own_headers_and_a_model_with_omics_features(demo, tmp_path):
    model = "severity_olink_alone"
    text = (demo / "omics_cohort_olink.csv").read_text()
    actual = run_score(tmp_path / "new.csv", text, demo, "--model", model, "--dataset", "omics_cohort")
    expected = query_warehouse(
        demo, f"select patient_id, risk from marts.predictions where model = '{model}' and risk >= 0"
    )
    assert len(expected) > 500
    assert [actual[patient, model]["risk"] for patient, _ in expected] == pytest.approx(
        [risk for _, risk in expected], abs=1e-5
    )
    ward = run_score(
        tmp_path / "ward.csv", "Hospital number,Age,CRP (mg/L)\nx,70,50\n", demo, "--dataset", "admissions"
    )
    assert ward["x", "lu"]["score"] == 3


def test_a_feature_is_not_taken_for_normalised_unless_it_says_so(demo, tmp_path):
    (tmp_path / "new.csv").write_text("age,IFI27\n66,24.5\n")
    result = run_wardhouse("score", tmp_path / "new.csv", demo, "--model", "clinical_plus_IFI27", expect_success=False)
    assert "head it 'IFI27 (-delta Cq)'" in result.stderr


def test_a_long_file_s_code_for_missing_holds_for_new_patients(tmp_path):
    study = """
    datasets:
      ward:
        patients: {file: p.csv, id: ID}
        measurements:
          {file: l.csv, id: ID, variable: Test, value: {column: Result, missing: ["99"]}, names: {Years: age}}
    """
    actual = run_score(
        tmp_path / "new.csv", "ID,Years,crp (mg/L)\na,99,50\n", write_study(tmp_path, study), "--model", "lu"
    )
    assert actual["a", "lu"]["reason"] == "missing: age"


def test_an_r_file_is_scored(tmp_path):
    rdata.write_rds(tmp_path / "new.rds", pd.DataFrame({"age": [66.0], "crp (mg/L)": [96.7]}))
    [row] = json.loads(
        run_wardhouse("score", tmp_path / "new.rds", tmp_path, "--model", "lu", "--format", "json").stdout
    )
    assert row["score"] == 3


def test_a_fill_value_is_reported_and_never_fills_a_whole_input(tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "mine.yml").write_text("""
        title: Mine
        output: points
        inputs:
          age: {unit: years, if_missing: 60}
          crp: {unit: mg/L, if_missing: 5}
          site: {type: category, if_missing: North}
        terms:
          age: {linear: age, coefficient: 1}
          crp: {linear: crp, coefficient: 1}
          site: {category: site, points: {North: 0, South: 1}}
    """)
    file, arguments = tmp_path / "new.csv", (tmp_path, "--model", "mine")
    actual = run_score(file, "id,age,crp (mg/L),site\na,70,9,South\nb,70,,North\nc,,,\n", *arguments)
    assert [(row["score"], row["imputed_inputs"], row["reason"]) for row in actual.values()] == [
        (80, None, None),
        (75, "crp", None),
        (None, None, "missing: age, crp, site"),
    ]
    file.write_text("id,age,CRP level,site\na,70,9,South\n")
    assert "no column gives a value of crp" in run_wardhouse("score", file, *arguments, expect_success=False).stderr

    write_study(tmp_path, "datasets: {ward: {patients: {file: new.csv, variables: {age: age}}}}")
    reasons = InlineStudy(tmp_path).fetch_rows("select reason from {int_absent_inputs} where model = 'mine'")
    assert reasons == [("not computable: the dataset has no crp",)]


def test_a_unit_that_depends_on_the_site_needs_the_site(tmp_path):
    study = """
    datasets:
      ward:
        patients:
          {file: p.csv, site: Centre, variables: {crp: {column: CRP, unit: mg/L, site_units: {East: mg/dL}}}}
    """
    file, arguments = tmp_path / "new.csv", (write_study(tmp_path, study), "--model", "lu")
    actual = run_score(file, "id,age,CRP,Centre\na,50,9,East\nb,50,9,West\n", *arguments)
    assert [row["score"] for row in actual.values()] == [2, 1]
    file.write_text("id,age,CRP\na,50,9\n")
    assert "no column of sites" in run_wardhouse("score", file, *arguments, expect_success=False).stderr


def test_a_fitted_index_falls_back_as_in_the_build(demo, tmp_path):
    text = (demo / "plasma_trials.csv").read_text()
    actual = run_score(tmp_path / "new.csv", text, demo, "--model", "expanded", "--dataset", "plasma_trials")
    columns = ("score", "odds_ratio", "benefit_group", "scored_by", "reason")
    expected = query_warehouse(
        demo,
        "select patient_id, benefit_index, odds_ratio, benefit_group, scored_by, reason from marts.benefit_scores "
        "where model = 'expanded' and dataset = 'plasma_trials'",
    )
    assert len(actual) == len(expected)
    assert {row["scored_by"] for row in actual.values()} == {"expanded", "basic"}
    for patient_id, *values in expected:
        assert [actual[patient_id, "expanded"][column] for column in columns] == pytest.approx(values, abs=1e-9)


def test_a_library_index_uses_its_fallback_s_scale_and_fill_values(tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "full.yml").write_text("""
        title: Full
        output: index
        inputs: {crp: mg/L}
        terms: {crp: {linear: crp, coefficient: 0.01}}
        benefit: {benefit_from: 0.5, fallback: simple}
    """)
    (tmp_path / "library" / "simple.yml").write_text("""
        title: Simple
        output: index
        inputs: {age: years, heart_rate: {if_missing: 80}}
        terms: {age: {linear: age, coefficient: 0.01}, heart_rate: {linear: heart_rate, coefficient: 0.001}}
        benefit: {intercept: 0.28, slope: -1}
    """)
    file, arguments = tmp_path / "new.csv", (tmp_path, "--model", "full")
    actual = run_score(file, "id,age,crp (mg/L),heart_rate\na,30,40,70\nb,30,,\nc,,,70\n", *arguments)
    columns = ("score", "odds_ratio", "benefit_group", "scored_by", "reason", "imputed_inputs")
    assert [[row[column] for column in columns] for row in actual.values()] == [
        [pytest.approx(0.4), None, "NB", "full", None, None],
        [pytest.approx(0.38), pytest.approx(math.exp(-0.1)), "B", "simple", "missing: crp", "heart_rate"],
        [None, None, None, None, "missing: crp", None],
    ]
    # With no heart_rate column, if_missing would fill the fallback's input for every patient.
    actual = run_score(file, "id,age,crp (mg/L)\na,30,40\nb,30,\n", *arguments)
    assert [row["scored_by"] for row in actual.values()] == ["full", None]
