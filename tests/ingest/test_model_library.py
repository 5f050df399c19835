import math

import duckdb
import pytest

from ingest import dictionary
from ingest.conditions import SQL_TYPES
from ingest.errors import InputError
from ingest.model_files import find_model_paths, load_models
from py_models.model.model import Model
from py_models.model.sql import format_literal
from py_models.model.terms import Band, Indicator

LIBRARY = load_models(find_model_paths(None), dictionary.get_variables())
GUPTA = """news2 mews rems qsofa curb65 bello_chavolla caramelo carr_final carr_threshold colombi_clinical galloway
    tactic guo hu huang ji lu shi xie yan zhang_poor zhang_death"""
NORMAL_VITALS = {"respiratory_rate": 16, "spo2": 98, "on_oxygen": False, "systolic_bp": 120, "heart_rate": 70}
NORMAL_VITALS |= {"altered_consciousness": False, "temperature": 37}


def score_inputs(model, inputs, ranges=None):
    """Return the score, risk, uncorrected risk and reason for `inputs`, which are in the model's units."""
    columns = []
    for name, declared in model.get_variables().items():
        value = inputs.get(name)
        if declared.type == "number" and value is not None:
            value = round(value * declared.factor + declared.offset, 9)
        columns.append(f"{'null' if value is None else format_literal(value)}::{SQL_TYPES[declared.type]} as {name}")
    sql = model.to_sql()
    return duckdb.sql(f"""
        select score, {sql["risk"]}, {sql["uncorrected_risk"]}, case when score is null then {sql["reason"]} end
        from (
            select *, {sql["score"]} as score
            from (select {", ".join(columns)}, map {ranges or {}}::map(varchar, double[]) as ranges)
        )
    """).fetchone()


def load_custom_model(tmp_path, text):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "mine.yml").write_text(text)
    return load_models(find_model_paths(tmp_path), dictionary.get_variables())["mine"]


def test_the_library_has_the_22_models_of_gupta_2020_each_cited():
    assert len(GUPTA.split()) == 22
    assert set(GUPTA.split()) <= LIBRARY.keys()
    assert all(model.citation and model.outcome for model in LIBRARY.values())


@pytest.mark.parametrize("name", [name for name, model in LIBRARY.items() if model.has_score])
def test_worked_examples(name):
    model = LIBRARY[name]
    assert model.examples
    for example in model.examples:
        expected = (example.score, example.risk, example.uncorrected_risk)
        for expected_value, actual in zip(expected, score_inputs(model, example.inputs), strict=False):
            assert expected_value is None or actual == pytest.approx(expected_value, abs=example.tolerance)


def test_unknown_weights_give_no_score():
    assert {name for name, model in LIBRARY.items() if model.unknown_weights} == {"guo", "huang"}
    inputs = {"age": 60, "chronic_disease": True, "neutrophil_lymphocyte_ratio": 6, "crp": 30, "d_dimer": 900}
    assert score_inputs(LIBRARY["guo"], inputs) == (None, None, None, "the weights of this model were not found")


def test_carr_final_at_the_cohort_means():
    inputs = NORMAL_VITALS | {"crp": 49, "neutrophils": 5, "egfr_2009": 120, "albumin": 37, "age": 60}
    means = {"news2": 0, "crp": 7, "neutrophils": 5, "egfr": 90, "albumin": 37, "age": 60}
    model = LIBRARY["carr_final"].replace_terms({term: {"center": mean, "scale": 2} for term, mean in means.items()})
    assert score_inputs(model, inputs)[1] == pytest.approx(0.3239, abs=5e-5)


@pytest.mark.parametrize(
    ("variable", "points"),
    [
        ("respiratory_rate", {8: 3, 9: 1, 11: 1, 12: 0, 20: 0, 21: 2, 24: 2, 25: 3}),
        ("spo2", {91: 3, 92: 2, 93: 2, 94: 1, 95: 1, 96: 0}),
        ("systolic_bp", {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3}),
        ("heart_rate", {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3}),
        ("temperature", {35: 3, 35.1: 1, 36: 1, 36.1: 0, 38: 0, 38.1: 1, 39: 1, 39.1: 2}),
    ],
)
def test_news2_at_every_printed_boundary(variable, points):
    assert {value: score_inputs(LIBRARY["news2"], NORMAL_VITALS | {variable: value})[0] for value in points} == points


@pytest.mark.parametrize(
    ("on_oxygen", "points"),
    [(False, {83: 3, 84: 2, 85: 2, 86: 1, 87: 1, 88: 0, 99: 0}), (True, {92: 2, 93: 3, 94: 3, 95: 4, 96: 4, 97: 5})],
)
def test_news2_scale_2(on_oxygen, points):
    patient = NORMAL_VITALS | {"hypercapnic_target": True, "on_oxygen": on_oxygen}
    assert {value: score_inputs(LIBRARY["news2"], patient | {"spo2": value})[0] for value in points} == points


def test_a_missing_input_gives_null_even_where_a_rule_determines_the_score():
    assert score_inputs(LIBRARY["yan"], {"ldh": 900}) == (None, None, None, "missing: crp, lymphocyte_percent")


def test_a_range_selects_only_a_band_that_contains_it():
    assert score_inputs(LIBRARY["lu"], {}, {"age": [60, 74], "crp": [0, 4.9]})[0] == 2
    assert score_inputs(LIBRARY["lu"], {"crp": 5}, {"age": [55, 64]})[3] == "known only as a range: age"
    linear = score_inputs(LIBRARY["hu"], {"age": 60, "d_dimer": 1, "lymphocytes": 1}, {"crp": [0, 4.9]})
    assert linear[3] == "known only as a range: crp"


def test_the_logarithm_of_zero_is_a_reason_and_not_an_error():
    result = score_inputs(LIBRARY["xie"], {"age": 60, "ldh": 300, "lymphocytes": 0, "spo2": 95})
    assert result[3] == "not defined at this value: lymphocytes"


def test_impacc_reproduces_its_checkpoints_and_corrects_the_prevalence():
    _, risk, printed, _ = score_inputs(LIBRARY["impacc_severity"], {"spo2_fio2": 285.5})
    assert (printed, risk) == pytest.approx((0.50, 186 / 658), abs=1e-3)
    assert score_inputs(LIBRARY["impacc_severity"], {"spo2_fio2": 249})[2] == pytest.approx(0.62, abs=5e-3)


@pytest.mark.parametrize("category", ["underweight", "unknown"])
def test_impacc_separation_artefacts_have_no_risk(category):
    _, risk, _, reason = score_inputs(LIBRARY["impacc_death"], {"spo2_fio2": 300, "age": 70, "bmi_category": category})
    assert risk is None
    assert "separation" in reason


def test_a_model_in_other_units_is_converted(tmp_path):
    model = load_custom_model(
        tmp_path,
        """{title: Mine, output: points, inputs: {temperature: F, crp: mg/dL},
            terms: {fever: {when: temperature > 100.4, coefficient: 10}, crp: {linear: crp, coefficient: 1}}}""",
    )
    sql = model.to_sql(with_ranges=False)["score"]
    assert duckdb.sql(f"select {sql} from (values (38.0, 50), (38.1, 50)) t(temperature, crp)").fetchall() == [
        (5,),
        (15,),
    ]


@pytest.mark.parametrize(
    ("inputs", "term", "message"),
    [
        ("age: years", '{band: age, points: {"<60": 0, ">60": 1}}', "line 4, terms.a.points: there is a gap"),
        ("age: years", '{band: age, points: {"<=60": 0, ">=60": 1}}', "overlap"),
        ("age: years", '{band: age, points: {"[0, 60)": 0, ">=60": 1}}', "no band holds values below"),
        ("age: years", "{linear: sex, coefficient: 1}", "'sex', which is not under inputs"),
        ("age: years", '{when: "age > 1); drop table x; --", coefficient: 1}', "is not a band"),
        ("crp: number", "{linear: crp, coefficient: 1}", "line 3, inputs.crp: say which unit"),
        ("crpp: mg/L", "{linear: crpp, coefficient: 1}", "Did you mean 'crp'"),
        ("sex: category", "{when: sex = Mail, coefficient: 1}", "Did you mean 'male'"),
        ("mine: {score_of: mine}", "{linear: mine, coefficient: 1}", "reads its own score"),
    ],
)
def test_a_faulty_model_file_is_refused(tmp_path, inputs, term, message):
    with pytest.raises(InputError, match=message):
        load_custom_model(tmp_path, f"title: Mine\noutput: points\ninputs: {{{inputs}}}\nterms: {{a: {term}}}\n")


def test_a_band_of_several_inputs_gives_the_highest_points(tmp_path):
    model = load_custom_model(
        tmp_path,
        """{title: Mine, output: points, inputs: {systolic_bp: mmHg, diastolic_bp: mmHg},
            risk_equation: {intercept: -4, score: 0.5, log1p_score: 1},
            terms: {pressure: {band: [systolic_bp, diastolic_bp], points: {"<50": 2, "[50, 160)": 0, ">=160": 3}}}}""",
    )
    pressures = [(120, 80), (120, 40), (160, 40)]
    results = [score_inputs(model, {"systolic_bp": high, "diastolic_bp": low}) for high, low in pressures]
    assert [score for score, *_ in results] == [0, 2, 3]
    assert results[1][1] == pytest.approx(3 / (3 + math.exp(3)))
    ambiguous = score_inputs(model, {"systolic_bp": 120}, {"diastolic_bp": [40, 60]})
    assert ambiguous[3] == "known only as a range: diastolic_bp"


def test_thousands_of_terms_compile():
    terms = {f"t{i}": {"linear": "age", "coefficient": 0.1} for i in range(1500)}
    model = Model.model_validate({"title": "Wide", "output": "points", "inputs": {"age": "years"}, "terms": terms})
    assert math.isclose(score_inputs(model, {"age": 2})[0], 300)


@pytest.mark.parametrize(
    ("variable", "unit", "points"),
    [
        ("bilirubin", "umol/L", {19: 0, 20: 1, 32: 1, 33: 2, 101: 2, 102: 3, 204: 3, 205: 4}),
        ("bilirubin", "mg/dL", {1.1: 0, 1.19: 0, 1.2: 1, 1.99: 1, 2: 2, 5.99: 2, 6: 3, 11.99: 3, 12: 4}),
        ("creatinine", "umol/L", {107: 0, 109.9: 0, 110: 1, 170: 1, 171: 2, 299: 2, 300: 3, 440: 3, 441: 4}),
        ("creatinine", "mg/dL", {1.19: 0, 1.2: 1, 1.24: 1, 1.99: 1, 2: 2, 3.4: 2, 3.49: 2, 3.5: 3, 4.99: 3, 5: 4}),
        ("pao2_fio2", "mmHg", {400: 0, 399.8: 1, 300: 1, 299: 2, 200: 2, 199: 3, 100: 3, 99.8: 4}),
        ("pao2_fio2", "kPa", {53.3: 0, 53.2: 1, 40: 1, 39.9: 2, 26.7: 2, 26.6: 3, 13.3: 3, 13.2: 4}),
    ],
)
def test_sofa_at_the_boundaries_printed_for_each_unit(variable, unit, points):
    model = LIBRARY["sofa"]
    others = model.examples[0].inputs | {"ventilated": True, "urine_output": 1500}
    factor, _ = dictionary.get_conversions(variable)[unit]
    columns = {name: format_literal(value) for name, value in others.items()} | {
        variable: f"round(given * {factor}, 9)"
    }
    query = f"""
        select given, {model.to_sql(with_ranges=False)["score"]} from (
            select given, {", ".join(f"{sql} as {name}" for name, sql in columns.items())}
            from (select unnest({list(points)}::double[]) as given)
        )"""
    assert dict(duckdb.sql(query).fetchall()) == points


def test_every_cut_off_on_age_counts_completed_years():
    banded = {name: model for name, model in LIBRARY.items() if isinstance(model.terms.get("age"), Band | Indicator)}
    assert len(banded) > 10
    for name, model in banded.items():
        age_alone = model.model_copy(
            update={"inputs": {"age": model.inputs["age"]}, "terms": {"age": model.terms["age"]}}
        )
        points = age_alone.to_sql(with_ranges=False)["bases"]
        query = f"select count(distinct {points}) from (select range / 10 as age from range(1000)) group by floor(age)"
        assert set(duckdb.sql(query).fetchall()) == {(1,)}, name


@pytest.mark.parametrize(("avpu", "points"), [("alert", 1), ("pain", 2)])
def test_new_confusion_scores_in_mews(avpu, points):
    patient = NORMAL_VITALS | {"respiratory_rate": 12, "avpu": avpu, "confusion": True}
    assert score_inputs(LIBRARY["mews"], patient)[0] == points
