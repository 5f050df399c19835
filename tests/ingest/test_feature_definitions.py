"""Features in the study file and in model files: what is refused, what is added, and what `score` needs."""

import json

import numpy as np
import pytest

from ingest.errors import InputError
from ingest.study import load_study
from py_models.cohort import Variable
from py_models.learners.aggregate_candidates import clip_candidates, find_rare_candidates
from py_models.model.design import Design
from py_models.model.predictors import Predictors
from tests.studies import InlineStudy, write_study
from wardhouse.output import Format
from wardhouse.score import score_file

DATASET = """
datasets:
  d:
    patients: {file: p.csv, id: Id, follow_up: complete, variables: {age: Age, died: {column: Died, type: boolean}}}
    measurements: {file: v.csv, id: Id, hours: Hours, variables: {heart_rate: HR}}
    coded_records: {file: v.csv, id: Id, hours: Hours, code: Code, code_system: icd10}
    default_values: {age: 40}
outcomes: {death: {variable: died}}
"""
MODEL = """
title: Kidney
output: points
features:
  max_creatinine: {variable: creatinine, aggregate: max, window_hours: [-24, 0]}
  hiv_code: {codes: [042], code_system: icd9}
  decades: {sql: age / 10}
inputs: {max_creatinine: mg/dL, decades: number}
terms:
  creatinine: {linear: max_creatinine, coefficient: 1}
  age: {linear: decades, coefficient: 1}
"""
VALIDATE = "analyses: {a: {kind: validate, dataset: d, outcome: death, models: [kidney]}}"


def write(directory, *sections, **files):
    (directory / "library").mkdir()
    (directory / "library" / "kidney.yml").write_text(MODEL)
    return write_study(directory, "\n".join([DATASET, *sections]), **files)


def develop(keys):
    return f"analyses: {{a: {{kind: develop, dataset: d, outcome: death, {keys}}}}}"


@pytest.mark.parametrize(
    ("features", "analyses", "expected"),
    [
        ("a: {sql: b + 1}, b: {sql: A * 2}", "", "cannot depend on itself: a reads b reads a"),
        ("a: {sql: heart_rat / 2}", "", "features.a: there is no variable 'heart_rat'"),
        ("a: {sql: avg(age) over ()}", "", "not a SQL expression"),
        ("a: {sql: (select 1)}", "", "not a SQL expression"),
        ("crp: {sql: age}", "", "already the name of a variable"),
        ("a: {variable: sex, aggregate: mean}", "", "sex is a category, which has no mean"),
        ("a: {variable: crp, aggregate: max, window_hours: [24, 0]}", "", "starts after it ends"),
        ("a: {variable: crp, aggregate: max}, b: {variable: a, aggregate: min}", "", "a has a window of its own"),
        ("a: {codes: [I50]}", "", "with its code_system"),
        (
            "a: {variable: crp, aggregate: max, window_hours: [0, 1]}, b: {sql: a > 5}",
            develop("predictors: [age], where: b, prediction_times: {hours: [24]}"),
            "the feature a .* reads records from after the prediction time",
        ),
        ("a: {sql: not died}", develop("predictors: [a]"), "a is computed from died, which is the outcome"),
        ("max_creatinine: {variable: creatinine, aggregate: max}", VALIDATE, "defines max_creatinine differently"),
        ("a: {variable: crp, aggregate: max, since_index: true}", develop("predictors: [a]"), "an empty window"),
        ("a: {sql: year(current_date)}", "", "reads the clock"),
        ("old: {sql: age > 80}", develop("predictors: [age]").replace("death", "aged"), "predictors give it away"),
        ("", develop("aggregate_variables: all"), "add one, as in prediction_times"),
    ],
)
def test_a_bad_feature_is_refused(tmp_path, features, analyses, expected):
    write(tmp_path)
    study = DATASET.replace("outcomes: {", "outcomes: {aged: {variable: old}, ") if "aged" in analyses else DATASET
    with pytest.raises(InputError, match=expected):
        load_study(write_study(tmp_path, "\n".join([study, f"features: {{{features}}}", analyses])))


def test_a_model_adds_its_features_only_if_it_is_used(tmp_path):
    assert load_study(write(tmp_path)).feature_registry.inputs == {}
    same = "features: {max_creatinine: {variable: creatinine, aggregate: max, window_days: [-1, 0]}}"
    study = load_study(write_study(tmp_path, "\n".join([DATASET, same, VALIDATE])))
    assert study.feature_registry.inputs == {"max_creatinine": ["creatinine"], "hiv_code": [], "decades": ["age"]}
    assert study.models["kidney"].features["hiv_code"].codes == ["042"]


def test_score_reads_a_window_from_its_column_and_computes_an_expression(tmp_path, capsys):
    write(tmp_path, new_csv="id,age,creatinine (umol/L),max_creatinine (umol/L)\na,70,50,176.8\nb,70,50,\nc,,50,88.4\n")
    score_file(tmp_path / "new.csv", tmp_path, ["kidney"], None, Format("json"))
    rows = json.loads(capsys.readouterr().out)
    assert [row["score"] for row in rows] == [pytest.approx(2 + 7, abs=1e-3), None, pytest.approx(1 + 4, abs=1e-3)]
    assert rows[1]["reason"] == "missing: max_creatinine"


def test_candidates_are_the_aggregates_and_the_codes_that_could_be_common(tmp_path):
    patients = "Id,Age,Died\n" + "".join(f"{i},60,{i % 2}\n" for i in range(12))
    records = "Id,Hours,HR,Code\n0,-1,200,\n0,3,90,J45\n0,30,150,\n"
    records += "".join(f"{i},1,80,{'I50.9' if i % 2 else 'i509'}\n" for i in range(10))
    analyses = develop("aggregate_variables: all, aggregate_codes: all, prediction_times: {hours: [24]}")
    study = InlineStudy(write(tmp_path, analyses, p_csv=patients, v_csv=records))
    [(settings,)] = study.fetch_rows("select settings from raw.analyses")
    assert json.loads(settings)["aggregate_candidates"][-2:] == ["heart_rate__slope", "icd10__i509"]
    assert study.fetch_rows("""
        select heart_rate__max, heart_rate__slope, heart_rate__count, icd10__i509 from {int_patient_values}
        where hours_from_index = 24 and patient_id in ('0', '11') order by patient_id
    """) == [(90, 5, 2, True), (None, None, 0, False)]


def test_held_out_rows_decide_neither_a_limit_nor_whether_a_code_is_common():
    is_training = np.arange(400) < 200
    values = {
        "slope": np.where(is_training, np.arange(400) // 10, 1000.0),
        "common": 1.0 * (np.arange(400) < 10),
        "rare": 1.0 * (np.arange(400) >= 191),
    }
    variables = {"slope": Variable("number"), "common": Variable("boolean"), "rare": Variable("boolean")}
    predictors, names, weights = Predictors(variables, values, {}, {}), list(values), 1.0 * is_training
    term = clip_candidates(Design.from_predictors(predictors), predictors, names, weights).terms["slope"]
    assert (term.at_least, term.at_most) == (0, 19)
    assert find_rare_candidates(predictors, names, weights, np.arange(400)) == {"rare"}
