"""The rules of features at their boundaries: ranges, intervals, defaults, derived values, dates and codes."""

import pytest

from ingest.comorbidities import get_comorbidity_features
from tests.studies import InlineStudy, write_study

STUDY = """
    datasets:
      icu:
        patients:
          file: stays.csv
          id: Id
          person: Person
          index_time: Index
          follow_up: complete
          variables: {age: Age, died: {column: Died, type: boolean}, size: {column: Size, type: number}}
        measurements:
          - file: vitals.csv
            id: Id
            hours: Hours
            variables:
              crp: {column: CRP, unit: mg/L}
              avpu: AVPU
              spo2: SpO2
              on_oxygen: Oxygen
              fio2: FiO2
              arterial_po2: {column: PaO2, unit: mmHg}
          - file: drips.csv
            id: Id
            hours: Start
            end_time: End
            variables: {norepinephrine: {column: Rate, default_value: 0}}
          - {file: weights.csv, id: Id, time: Date, variables: {lactate: {column: Lactate, unit: mmol/L}}}
        coded_records: {file: codes.csv, person: Person, time: Known, code: Code, code_system: {column: System}}
      clinic:
        patients: {file: clinic.csv, id: Id, index_time: Index, variables: {age: Age}}
        coded_records: {file: drugs.csv, id: Id, time: Date, code: Code, code_system: atc}
        features: {size_band: {variable: age, bins: [20, 50]}}
    features:
      max_crp: {variable: crp, aggregate: max, window_hours: [-24, 0]}
      min_crp: {variable: crp, aggregate: min, window_hours: [-24, 0]}
      crp_band: {variable: min_crp, bins: [5, 20]}
      size_band: {variable: size, bins: [20, 50]}
      crp_count: {variable: crp, aggregate: count}
      worst_avpu: {variable: avpu, aggregate: max}
      any_oxygen: {variable: on_oxygen, aggregate: max}
      worst_pf: {variable: pao2_fio2, aggregate: min}
      crp_ratio: {sql: crp / (size + 30)}
      max_crp_ratio: {variable: crp_ratio, aggregate: max}
      inverse: {sql: 1 / (size - 20) + ln(size - 19)}
      min_dose: {variable: norepinephrine, aggregate: min, window_hours: [-4, 0]}
      mean_dose: {variable: norepinephrine, aggregate: mean, window_hours: [-4, 0]}
      last_lactate: {variable: lactate, aggregate: last}
      on_statin: {codes: ["C10AA*"], code_system: ATC, window_days: [-90, 0]}
      ever_statin: {codes: ["C10AA*"], code_system: atc}
      charlson: {sql: charlson_index}
      elixhauser: {sql: elixhauser_index}
    outcomes: {death: {variable: died}}
    analyses:
      a: {kind: validate, dataset: icu, outcome: death, models: [qsofa], prediction_times: {hours: [4, 8, 12, 48]}}
"""
FILES = {
    "stays_csv": """
        Id,Person,Index,Age,Died,Size
        a,p,2021-03-01 18:00,50,0,20
        b,q,2021-03-01 18:00,60,1,19
        c,p,2021-06-01 18:00,50,0,>60
    """,
    "vitals_csv": """
        Id,Hours,CRP,AVPU,SpO2,Oxygen,FiO2,PaO2
        a,1,<5,pain,95,no,,84
        a,2,100,alert,,,,
        a,5,,,90,yes,,60
        a,6,,,,,0.5,
        a,10,,,,,,100
        a,11,,,,,,50
    """,
    "drips_csv": "Id,Start,End,Rate\na,0,5,0.2\na,5,6,0.6\na,7,12,0.4\n",
    "weights_csv": "Id,Date,Lactate\na,2021-03-01,3\n",
    "codes_csv": """
        Person,Known,System,Code
        p,2021-03-09 12:00,icd10,C34.1
        p,2021-03-09 12:00,icd10,C78.0
        p,2021-03-09 12:00,icd9,428.0
        p,2021-06-01 22:00,icd10,I21.4
    """,
    "clinic_csv": """
        Id,Index,Age
        a,2021-04-01,19
        b,2021-04-01,49
        c,2021-04-01,50
        d,2021-04-01,50
    """,
    "drugs_csv": "Id,Date,Code\na,2021-01-01,C10AA05\nb,2020-12-31,C10AA05\nc,2021-04-01,C10AA\nd,2021-04-02,C10AA\n",
}


@pytest.fixture(scope="module")
def get_values(tmp_path_factory):
    study = InlineStudy(write_study(tmp_path_factory.mktemp("features"), STUDY, **FILES))

    def fetch(columns, patient="a", hours=None, dataset="icu"):
        [row] = study.fetch_rows(f"""
            select {columns} from {{int_patient_values}} as point_values
            inner join {{int_points}} as points on point_values.patient_key = point_key
            where points.dataset = '{dataset}' and patient_id = '{patient}' and cut_days is null
                and hours is not distinct from {"null" if hours is None else hours}
        """)
        return row

    return fetch


def test_a_range_settles_what_holds_all_of_it(get_values):
    assert get_values("max_crp, min_crp, ranges['min_crp'][1], crp_band", hours=4) == (100, None, 0, "<5")


def test_bins_include_their_lower_bound_and_a_dataset_can_restate_them(get_values):
    assert [get_values("size_band", patient)[0] for patient in "abc"] == ["20 to <50", "<20", ">=50"]
    assert [get_values("size_band", patient, dataset="clinic")[0] for patient in "abc"] == ["<20", "20 to <50", ">=50"]


def test_a_value_expires_unless_it_is_in_the_patients_table(get_values):
    assert get_values("crp, size, age", hours=12) == (100, 20, 50)
    assert get_values("crp, size, age", hours=48) == (None, 20, 50)


def test_a_count_is_zero_only_where_the_dataset_has_the_variable(get_values):
    assert get_values("crp_count", "b") == (0,)
    assert get_values("crp_count", dataset="clinic") == (None,)


def test_booleans_and_ranked_categories_have_a_worst_value(get_values):
    assert get_values("worst_avpu, avpu, any_oxygen", hours=4) == ("pain", "alert", False)
    assert get_values("any_oxygen", hours=8) == (True,)


def test_a_derived_value_pairs_readings_of_one_moment(get_values):
    assert get_values("worst_pf, max_crp_ratio", hours=4) == (400, 2)
    # Room air ends at hour 5, and the FiO2 of hour 6 holds until hour 10.
    assert get_values("worst_pf", hours=8) == (400,)
    assert get_values("worst_pf, pao2_fio2, spo2_room_air", hours=12) == (200, 200, 95)


def test_an_expression_that_fails_is_missing(get_values):
    assert [get_values("inverse", patient)[0] for patient in "ab"] == [None, None]


def test_the_default_value_holds_between_intervals(get_values):
    columns = "norepinephrine, min_dose, mean_dose, _defaulted"
    assert get_values(columns, hours=4) == (0.2, 0.2, 0.2, None)
    assert get_values(columns, hours=8) == (0.4, 0, pytest.approx((0.2 + 0.6 + 0 + 0.4) / 4), ["norepinephrine"])
    assert get_values(columns, hours=12)[:3] == (0, 0, 0.4)
    assert get_values(columns, "b") == (0, 0, 0, ["norepinephrine"])


def test_a_date_is_known_from_the_end_of_its_day(get_values):
    assert [get_values("last_lactate", hours=hours)[0] for hours in (None, 4, 8)] == [None, None, 3]


def test_a_code_counts_from_when_it_was_known(get_values):
    assert get_values("charlson, elixhauser, charlson_heart_failure") == (0, 0, False)
    assert get_values("charlson, elixhauser, charlson_cancer", "c") == (6 + 1, 12 + 7, True)
    assert get_values("charlson", "c", hours=4) == (8,)


def test_codes_with_dates_alone(get_values):
    rows = [get_values("on_statin, ever_statin", patient, dataset="clinic") for patient in "abcd"]
    assert rows == [(True, True), (False, True), (True, False), (False, False)]


def test_a_dataset_without_the_code_system_has_the_feature_missing(get_values):
    assert get_values("on_statin") == get_values("charlson", dataset="clinic") == (None,)


def test_the_comorbidity_seed_expands_its_ranges():
    features = get_comorbidity_features()
    assert features["charlson_aids"].codes == {
        "icd9": ["042*", "043*", "044*"],
        "icd10": ["B20*", "B21*", "B22*", "B24*"],
    }
    assert [sum(name.startswith(index) for name in features) - 1 for index in ("charlson", "elixhauser")] == [17, 31]
