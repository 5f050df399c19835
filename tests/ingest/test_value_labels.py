"""SPSS, Stata and R files, whose values have a number and a label."""

import pandas as pd
import pyreadstat
import pytest

from ingest.errors import InputError
from tests.ingest.file_writers import run_ingest
from tests.studies import ROOT, InlineStudy, write_study


def write_labelled_study(directory, mapping, values, labels, suffix="sav"):
    write_study(directory, f"datasets: {{ward: {{patients: {{file: ward.{suffix}, id: id, {mapping}}}}}}}")
    frame = pd.DataFrame({"id": range(len(values)), "x": values})
    getattr(pyreadstat, f"write_{suffix}")(frame, directory / f"ward.{suffix}", variable_value_labels={"x": labels})
    return directory


def read_cells(directory):
    return [
        cell
        for (cell,) in run_ingest(directory)
        .sql("select coalesce(meaning, written) from raw.cells order by source_row")
        .fetchall()
    ]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
@pytest.mark.parametrize(
    "codes", ["{1: treated, 2: control}", "{plasma: treated, Saline: control}", "{1: treated, Saline: control}"]
)
def test_codes_are_the_number_or_the_label(tmp_path, codes, suffix):
    write_labelled_study(tmp_path, f"arm: {{column: x, codes: {codes}}}", [2, 1], {1: "Plasma", 2: "Saline"}, suffix)
    assert run_ingest(tmp_path).sql("select arm from raw.patient_rows order by patient_id").fetchall() == [
        ("control",),
        ("treated",),
    ]


@pytest.mark.parametrize(
    ("variable", "values", "labels", "expected"),
    [
        ("sex: x", [1, 2], {1: "Female", 2: "Male"}, ["Female", "Male"]),
        ("diabetes: x", [1, 0, 9], {0: "Yes", 1: "No", 9: "Unknown"}, ["No", "Yes"]),
        ("died: {column: x, type: boolean}", [1, 0], {0: "Alive", 1: "Dead"}, ["1", "0"]),
        ("died: {column: x, type: boolean}", [1, 2], {1: "0", 2: "1"}, ["0", "1"]),
        ("grade: {column: x, type: number}", [1, 2], {1: "Mild", 2: "Severe"}, ["1", "2"]),
        ("clinical_frailty_scale: x", [1, 4], {1: "Very fit", 9: "Terminally ill"}, ["1", "4"]),
        ("pain: {column: x, type: number}", [0, 4, 10], {0: "None", 10: "Worst"}, ["0", "4", "10"]),
        ("mood: {column: x, type: number}", [1, 2, 8], {1: "Low", 5: "High", 8: "Lost"}, ["1", "2", "Lost"]),
        ("age: x", [0, 61, 99], {0: "Withheld", 99: "Lost"}, ["Withheld", "61", "Lost"]),
        ("age: x", [1, 2], {1: "<50", 2: "50-59"}, ["<50", "50-59"]),
        ("age: x", [1, 2], {1: "under 50", 2: "50 or over"}, ["under 50", "50 or over"]),
        ("age: x", [61, 99], {99: "Not recorded"}, ["61"]),
        ("age: x", [61, 98], {98: "Chart lost"}, ["61", "Chart lost"]),
        ("age: {column: x, missing: [Chart lost]}", [61, 98], {98: "Chart lost"}, ["61"]),
        ("age: {column: x, missing: [98]}", [61, 98], {98: "Chart lost"}, ["61"]),
    ],
)
def test_a_code_is_never_taken_for_a_measurement(tmp_path, variable, values, labels, expected):
    assert read_cells(write_labelled_study(tmp_path, f"variables: {{{variable}}}", values, labels)) == expected


def test_labels_can_be_ignored_and_can_choose_rows(tmp_path):
    mapping = "value_labels: ignore, only_rows: {x: [Oldest]}, variables: {age: x}"
    assert read_cells(write_labelled_study(tmp_path, mapping, [61, 98], {98: "Oldest"})) == ["98"]


def test_stata_s_single_precision_reads_as_it_was_typed(tmp_path):
    write_study(tmp_path, "datasets: {ward: {patients: {file: ward.dta, variables: {temperature: t}}}}")
    pd.DataFrame({"t": [38.1, None]}, dtype="float32").to_stata(tmp_path / "ward.dta", write_index=False)
    assert read_cells(tmp_path) == ["38.1"]


def test_r_factors_labels_and_zones(tmp_path):
    """tests/reference/labelled.R made the file."""
    study = f"""
    datasets:
      ward:
        patients:
          {{file: '{ROOT / "tests/reference/labelled.rds"}', id: id, index_time: admitted,
            site: site, variables: {{sex: sex}}}}
    """
    rows = InlineStudy(write_study(tmp_path, study)).fetch_rows(
        "select index_at::varchar, site, sex from {int_measured_values} order by 1"
    )
    assert rows == [("2020-07-01 00:30:00", "Malmö", "female"), ("2020-12-01 09:00:00", None, "male")]


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt", "sas7bdat", "rds"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    write_study(
        tmp_path, f"datasets: {{ward: {{patients: {{file: ward.{suffix}, id: id}}}}}}", **{f"ward_{suffix}": "id\n1"}
    )
    with pytest.raises(InputError, match=f"ward.{suffix} cannot be read"):
        run_ingest(tmp_path)
