"""Rows and columns that hold no readings, and numbers that are no readings."""

import numpy as np
import polars as pl
import pytest

from ingest.errors import InputError
from tests.omics.omics_studies import build_omics_study, query_baselines, read_matrix, read_panel

SAMPLES, GENES = [f"p{i}" for i in range(24)], [f"g{i}" for i in range(14)]
VALUES = np.random.default_rng(1).normal(8, 2, (24, 14)).round(3)
EXPECTED = {gene: dict(zip(SAMPLES, VALUES[:, i], strict=True)) for i, gene in enumerate(GENES)}
IN_ROWS = pl.DataFrame(VALUES, GENES, orient="row").insert_column(0, pl.Series("id", SAMPLES))
IN_COLUMNS = IN_ROWS.transpose(include_header=True, header_name="gene", column_names="id")
COLUMNS, LONG = "layout: samples_in_columns", "layout: long, id: id, feature: variable, value: value"


def add_columns(frame, index, **columns):
    return frame[:, :index].hstack(pl.DataFrame(columns)).hstack(frame[:, index:]).write_csv()


def format_row(name, values):
    return ",".join(map(str, [name, *values])) + "\n"


def insert_line(frame, index, line):
    lines = frame.write_csv().splitlines(keepends=True)
    return "".join([*lines[:index], line, *lines[index:]])


SHUFFLED = np.random.default_rng(2).permutation(24) + 1
ROW_SUMMARIES = {"Moyenne": VALUES.mean(1).round(2), "Écart": VALUES.std(1, ddof=1).round(2), "Haut": VALUES.max(1)}
NON_FEATURES = {
    "No.": ("id: id", IN_ROWS.with_row_index("No.", 1).write_csv()),
    "Zeile": ("id: id", add_columns(IN_ROWS, 8, Zeile=range(101, 125))),
    "Rang": ("id: id", add_columns(IN_ROWS, 1, Rang=SHUFFLED)),
    "Tube": ("id: id", add_columns(IN_ROWS, 15, Tube=np.cumsum(SHUFFLED * 100))),
    "Plate ID": ("id: id", add_columns(IN_ROWS, 5, **{"Plate ID": [3, 4, 5] * 8, "Sex": ["f", "m"] * 12})),
    "ICU": ("id: id", add_columns(IN_ROWS, 15, ICU=[0, 1] * 12)),
    "Haut": ("id: id", add_columns(IN_ROWS, 15, **ROW_SUMMARIES)),
    "Max": ("id: id", add_columns(IN_ROWS, 1, Max=VALUES.max(1))),
    "Keskiarvo": ("id: id", IN_ROWS.write_csv() + format_row("Keskiarvo", VALUES.mean(0).round(3))),
    "Yhteensä": (COLUMNS, IN_COLUMNS.write_csv() + format_row("Yhteensä", VALUES.sum(1).round(3))),
    "SD": (COLUMNS, add_columns(IN_COLUMNS, 25, Mean=VALUES.mean(0), SD=VALUES.std(0, ddof=1))),
    "Length": (COLUMNS, add_columns(IN_COLUMNS, 1, Description=["kinase"] * 14, Length=[900, 1200] * 7)),
    "Label": (COLUMNS, insert_line(IN_COLUMNS, 1, format_row("Label", [1, 2, 3] * 8))),
    "N_unmapped": (COLUMNS, insert_line(IN_COLUMNS, 1, format_row("N_unmapped", [7] * 24))),
    "__no_feature": (LONG, IN_ROWS.unpivot(index="id").write_csv() + "p0,__no_feature,5\nTotal,g0,99\n"),
    "other text": (COLUMNS, IN_COLUMNS.write_csv() + format_row("Exported on 3 May", [""] * 24)),
}


@pytest.mark.parametrize("name", NON_FEATURES)
def test_annotations_and_summaries_are_left_out_with_a_note(tmp_path, name):
    values, notes = read_matrix(tmp_path, *NON_FEATURES[name])
    assert values == EXPECTED
    assert name in " ".join(notes)


def test_features_that_resemble_annotations_are_kept(tmp_path):
    counts = np.random.default_rng(3).poisson(5, (24, 14))
    counts[:, 0] = np.sort(np.random.default_rng(4).choice(range(1000, 90000), 24, replace=False))
    counts[:, -1] = [0, 1] * 12
    names = ["HBB", "MAX", "NO", "AGE", "ID2", "GC", "SET", "BMI1", *GENES[8:]]
    for matrix in (counts, VALUES.argsort(0) + 1):
        content = pl.DataFrame(matrix, names, orient="row").with_columns(id=pl.Series(SAMPLES)).write_csv()
        values, notes = read_matrix(tmp_path, "id: id", content)
        assert (list(values), notes) == (names, [])


def test_a_feature_under_names_is_kept(tmp_path):
    content = add_columns(IN_ROWS, 15, Age=[50, 60, 70] * 8, TP53=[0, 1] * 12)
    values, _ = read_matrix(tmp_path, "id: id, names: {Age: clock, TP53: TP53}", content)
    assert list(values) == [*GENES, "clock", "TP53"]


@pytest.mark.parametrize(
    ("keys", "content"),
    [
        ("id: id", insert_line(IN_ROWS, 9, format_row("ID", GENES))),
        (COLUMNS, insert_line(IN_COLUMNS, 5, format_row("gene", SAMPLES))),
        (LONG, insert_line(IN_ROWS.unpivot(index="id"), 30, "id,variable,value\n")),
    ],
    ids=["rows", "columns", "long"],
)
def test_a_repeated_header_is_no_row(tmp_path, keys, content):
    assert read_matrix(tmp_path, keys, content) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        ("id: id", "id,A,B\nb,1,2\nid,B,A\nc,3,4\n", "row 3: this is a second header"),
        ("id: id", "id,A,B\nb,1,2\nA,B,id\n3,4,c\n", "row 3: this is a second header"),
        ("layout: samples_in_rows", ",A,B\nb,1,2\n,C,D\nc,3,4\n", "row 3: this is a second header"),
        (COLUMNS, "gene,11,12\nA,1,2\ngene,12,11\nB,3,4\n", "row 3: this is a second header"),
        (LONG, "id,variable,value\nb,A,1\nvariable,id,value\nA,c,2\n", "row 3: this is a second header"),
        ("layout: samples_in_rows", "No.,id,A\n1,3,0.5\n2,1,0.7\n4,2,0.9\n", "holds numbers.*add 'id: id'"),
        (COLUMNS, ",gene,b,c\n0,A,1,2\n1,B,3,4\n", "holds numbers.*add 'feature: gene'"),
        (COLUMNS, "b,c,gene\n1.5,2,A\n3.5,4,B\n", "holds numbers.*add 'feature: gene'"),
        (COLUMNS, "A1BG\t7\nA2M\t12\n__no_feature\t90\n", "has no header: it starts with the counts of 'A1BG'"),
        (COLUMNS, "N_unmapped\t7\t8\t9\nA2M\t1\t1\t1\n", "has no header"),
        (LONG, "id,variable,value,Unit\nb,A,1,pg/mL\nc,A,2,ng/mL\n", "'A' is in pg/mL in m.csv, row 2, and in ng/mL"),
        ("layout: cfx, reference_genes: R", "Content,Sample,Target,Cq\nStd,b,R,9\n,b,R,9\n", "row 3.*'fill_down'"),
        ("id: id", f"id,A\n{'b' * 40000},1\n", "row 2, column 'id': the cell is longer than 32,767"),
        (LONG, "id,variable,value\n" + "".join(f"s{i},f{i},1\n" for i in range(5000)), "fill under 1 in 100 cells"),
    ],
    ids=lambda item: item[:30],
)
def test_ambiguous_or_oversized_input_stops(tmp_path, keys, content, message):
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path, keys, content)


def test_a_row_of_units_gives_each_feature_its_unit(tmp_path):
    study = build_omics_study(tmp_path, "id: id", "id,A,B\nEinheit,pg/mL,[µM]\nb,1,2\n")
    assert query_baselines(study) == {"A": {"b": 1}, "B": {"b": 2}}
    assert study.fetch_rows("select feature, unit from {omics_features} order by 1") == [("A", "pg/mL"), ("B", "µM")]
    files = {"m1_csv": "id,A\n,pg/mL\nb,1\n", "m2_csv": "id,A\n,ng/mL\nc,1\n"}
    with pytest.raises(InputError, match=r"'A' is in pg/mL in m1\.csv, and in ng/mL in m2\.csv"):
        build_omics_study(tmp_path, "id: id", file="m?.csv", **files)


@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
@pytest.mark.parametrize(("code", "offset"), [(-999, -8), (9999, 0), (0, 20)])
def test_a_placeholder_is_missing_and_listed(tmp_path, layout, code, offset):
    frame = IN_ROWS.with_columns((pl.exclude("id") + offset).round(3))
    frame[3, "g5"] = code
    keys, table, location = {
        "rows": ("id: id", frame, (5, "g5")),
        "columns": (COLUMNS, frame.transpose(include_header=True, column_names="id"), (7, "p3")),
        "long": (LONG, frame.unpivot(index="id"), (5 * 24 + 5, "value")),
    }[layout]
    panel = read_panel(tmp_path, keys, table.write_csv())
    assert np.argwhere(np.isnan(panel.readings)).tolist() == [[5, 3]]
    rejected = panel.plates[0].rejected.select("source_row", "source_column", "written", "is_placeholder")
    assert rejected.rows() == [(*location, str(code), True)]


def test_zero_and_999_are_readings_where_they_can_be(tmp_path):
    frame = IN_ROWS.with_columns(g1=pl.col("g1") * 100, g2=pl.col("g2").round())
    frame[3, "g0"], frame[3, "g1"], frame[3, "g2"] = 0, 999, 999
    values, _ = read_matrix(tmp_path, "id: id", frame.write_csv())
    assert [values[gene]["p3"] for gene in GENES[:3]] == [0, 999, 999]
