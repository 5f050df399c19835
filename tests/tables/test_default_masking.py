"""A mart that has no masking rule of its own is masked by the classes of its columns."""

import pytest

from py_models.tables.common import EVALUATION_KEY, SAMPLE_SIZE
from py_models.tables.table import Identifier, Key, Measure, Share, Table
from tests.masked_tables import EVALUATION_LABELS, build_auc_row, read_masked_table
from wardhouse.privacy import is_patient_level
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.sql_table import ANALYSIS

SLOPE, WARD = Measure("slope", ""), Key("ward", "")


@pytest.fixture
def declare_mart(monkeypatch):
    return lambda *columns: monkeypatch.setitem(PUBLISHED_TABLES, "marts.new", Table("new", "", (ANALYSIS, *columns)))


def test_rows_with_enough_patients_show_rounded_measures_and_no_count(declare_mart):
    declare_mart(WARD, *SAMPLE_SIZE, SLOPE, Share("share", ""))
    sizes = {"ward": ["a", "b", "c", "d"], "n_patients": [200, 3, 200, 200], "n_events": [100, 0, 2, 198]}
    rows = read_masked_table("marts.new", {"analysis": "a", **sizes, "slope": 1.23456, "share": 0.335})
    assert rows.select("ward", "slope", "share").rows() == [("a", 1.2, 0.35), *((ward, None, None) for ward in "bcd")]
    assert rows["n_patients"].count() == rows["n_events"].count() == 0


@pytest.mark.parametrize(("event_count", "expected"), [(40, (100, 40, 1.2)), (2, (100, None, None))])
def test_the_counts_of_a_whole_evaluation_are_masked_like_its_metrics(declare_mart, event_count, expected):
    declare_mart(*EVALUATION_KEY, *SAMPLE_SIZE, SLOPE)
    row = {**EVALUATION_LABELS, "n_patients": 100, "n_events": event_count, "slope": 1.23456}
    rows = read_masked_table("marts.new", [row], metrics=[build_auc_row(100, event_count)])
    assert rows.select("n_patients", "n_events", "slope").row(0) == expected


@pytest.mark.parametrize(("event_count", "expected"), [(40, 1.2), (2, None)])
def test_a_row_without_counts_rests_on_its_evaluation(declare_mart, event_count, expected):
    declare_mart(*EVALUATION_KEY, SLOPE)
    row = {**EVALUATION_LABELS, "slope": 1.23456}
    assert read_masked_table("marts.new", [row], metrics=[build_auc_row(100, event_count)])["slope"][0] == expected


@pytest.mark.parametrize("key", [(WARD,), (*EVALUATION_KEY, WARD)], ids=["alone", "within an evaluation"])
def test_a_row_whose_patients_are_not_known_shows_no_measure(declare_mart, key):
    declare_mart(*key, SLOPE)
    row = {**EVALUATION_LABELS, "ward": "a", "slope": 1.23456}
    rows = read_masked_table("marts.new", [row], metrics=[build_auc_row(100, 40)])
    assert rows.select("ward", "slope", "is_masked").row(0) == ("a", None, True)


def test_an_identifier_makes_the_table_patient_level(declare_mart):
    declare_mart(Identifier("bed", ""), SLOPE)
    assert is_patient_level("marts.new")
