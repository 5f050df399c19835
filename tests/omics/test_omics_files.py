import gzip
import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter
import zstandard

from ingest.errors import InputError
from tests.omics.omics_studies import build_omics_study, query_baselines, read_matrix, write_omics_study
from tests.studies import InlineStudy

EXPECTED = {"IL6": {"007": 1.5, "b": 2.1, "c": None}, "5'-AMP, total": {"007": 10.0, "b": -20.0, "c": 30.0}}
ROWS = 'id,IL6,"5\'-AMP, total"\n007,1.5,10\nb,2.1,-20\nc,NA,30\n'
COLUMNS = 'gene,007,b,c\nIL6,1.5,2.1,\n"5\'-AMP, total",10,-20,30\n'
LONG = "id,name,x\n007,IL6,1.5\nb,IL6,2.1\n" + "".join(
    f'{patient_id},"5\'-AMP, total",{value}\n' for patient_id, value in EXPECTED["5'-AMP, total"].items()
)


@pytest.mark.parametrize(
    ("keys", "content"),
    [
        ("id: id", ROWS),
        ("id: id", "\ufeffExport of 3 May\r\n\r\n" + ROWS.replace("\nb", "\n\nb").replace("\n", "\r\n") + ",,\r\n"),
        ("id: id", "id;IL6;5'-AMP, total\n007; 1,5;10\nb;2,1;\u221220\nc;;30\n"),
        ("id: id", ROWS + "Total,3.6,20\n"),
        ("id: id, missing: [-99]", ROWS.replace("NA", "-99.0")),
        ("id: id, exclude: [plate]", "Plate," + ROWS.replace("\n", "\nA,", 3)),
        ("layout: samples_in_rows", ROWS.removeprefix("id")),
        ("layout: samples_in_columns", '""' + COLUMNS.removeprefix("gene")),
        ("layout: samples_in_columns, feature: gene", COLUMNS + "Total,11.5,-17.9,30\n"),
        ("layout: long, id: id, feature: name, value: x", LONG),
    ],
)
def test_every_layout_gives_the_same_values(tmp_path, keys, content):
    assert query_baselines(build_omics_study(tmp_path, keys, content)) == EXPECTED


@pytest.mark.parametrize(
    ("style", "ending"),
    [
        ({}, ""),
        ({"line_terminator": "\r\n", "quote_style": "always"}, "\r\n"),
        ({"separator": ";", "decimal_comma": True}, ""),
        ({}, "Exported on 3 May\n"),
    ],
)
def test_a_large_file_is_read_like_a_small_one(tmp_path, style, ending):
    rng = np.random.default_rng(1)
    values = (rng.normal(size=(120, 600)) * 10.0 ** rng.integers(-12, 22, (120, 600))).astype(np.float32)
    values[5, 7] = np.nan
    ids = ["007", "b1", 'x, "y" 2', *(f"p{i}" for i in range(117))]
    frame = pl.DataFrame(values, [f"g{j}" for j in range(600)], orient="row").insert_column(3, pl.Series("id", ids))
    text = frame.fill_nan(None).write_csv(**style) + ending
    patients = pl.DataFrame({"id": ids, "died": 0}).write_csv()
    study = build_omics_study(tmp_path, "id: id, unknown_patients: ignore", text, patients=patients)
    found = query_baselines(study)
    read = np.array([[found[f"g{j}"][patient_id] for j in range(600)] for patient_id in ids], np.float32)
    np.testing.assert_array_equal(read, values)


def test_a_point_is_decimal_where_its_own_feature_shows_it(tmp_path):
    found = query_baselines(build_omics_study(tmp_path, "id: id", "id;A;B\n007;1.250;1.250\nb;210;2\nc;0.5;3\n"))
    assert (found["A"]["007"], found["B"]["007"]) == (1.25, 1.25)


def test_the_decimal_mark_is_that_of_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.omics.grids._LARGE_FILE_BYTES", 0)
    monkeypatch.setattr("ingest.omics.plain_text._BLOCK_BYTES", 4)
    found = query_baselines(build_omics_study(tmp_path, "id: id", "id\tA\n007\t1.250\n\r\n\nb\t210\nc\t0,5"))
    assert found == {"A": {"007": 1250, "b": 210, "c": 0.5}}
    with pytest.raises(InputError, match=r"row 5: the mark in '1\.250'"):
        build_omics_study(tmp_path, "id: id", "id;A;B\n007;210;0.5\nb;1;1\n\nc;1.250;1\n")


def test_compressed_parquet_and_workbook_matrices(tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.omics.grids._LARGE_FILE_BYTES", 0)
    frame = pl.read_csv(ROWS.encode(), null_values="NA")
    frame.write_parquet(parquet := io.BytesIO())
    frame.write_excel(workbook := io.BytesIO())
    contents = {"csv.gz": gzip.compress(ROWS.encode()), "parquet": parquet.getvalue(), "xlsx": workbook.getvalue()}
    contents["csv.zst"] = zstandard.compress(ROWS.encode())
    for suffix, content in contents.items():
        (tmp_path / f"m.{suffix}").write_bytes(content)
        assert query_baselines(build_omics_study(tmp_path, "id: id", file=f"m.{suffix}")) == EXPECTED


def test_files_of_one_assay_are_joined_by_feature_name_and_are_batches(tmp_path):
    files = {"m1_csv": "id,A,B\n007,1,2\n", "m2_csv": "id,C,A\nb,5,3\n"}
    study = build_omics_study(tmp_path, "id: id", file="m?.csv", **files)
    assert query_baselines(study) == {"A": {"007": 1, "b": 3}, "B": {"007": 2, "b": None}, "C": {"007": None, "b": 5}}
    assert study.fetch_rows("select batch from {omics_samples} order by 1") == [("m1.csv",), ("m2.csv",)]
    assert study.fetch_rows("select count(distinct sha256) from raw.files where mapped_as = 'omics'") == [(2,)]


@pytest.mark.parametrize(
    ("keys", "content"),
    [("id: id", "id,A,DIED\n007,1,0\nb,2,1\n"), ("layout: samples_in_columns", "gene,007,b\nA,1,2\ndied,0,1\n")],
)
def test_a_mapped_column_is_never_a_feature(tmp_path, keys, content):
    study = build_omics_study(tmp_path, keys, content)
    assert list(query_baselines(study)) == ["A"]
    assert "are not features" in study.fetch_rows("select note from raw.notes")[0][0]


def test_unmapped_columns_in_a_matrixs_clinical_block_are_not_features(tmp_path):
    genes = [f"g{i}" for i in range(20)]
    content = ",".join([*genes, "id", "days_in_icu", "died", "grade"]) + "\n" + "1," * 20 + "b,9,1,12\n"
    rest = "outcomes: {died: {variable: died}}"
    assert query_baselines(build_omics_study(tmp_path, "id: id", content, rest=rest)).keys() == set(genes)
    declared = build_omics_study(tmp_path, "id: id, last_feature: grade", content, rest=rest)
    assert query_baselines(declared).keys() == {*genes, "days_in_icu", "grade"}


def test_a_non_numeric_cell_is_missing_and_listed(tmp_path):
    ids = [f"p{i}" for i in range(25)]
    matrix = "id,A\n\n" + "".join(f"{patient_id},{'see note' if patient_id == 'p3' else 1}\n" for patient_id in ids)
    study = build_omics_study(
        tmp_path, "id: id", matrix, patients="id,died\n" + "".join(f"{patient_id},0\n" for patient_id in ids)
    )
    assert [patient_id for patient_id, value in query_baselines(study)["A"].items() if value is None] == ["p3"]
    assert study.fetch_rows("select source_row, source_column, written from raw.omics_rejections") == [
        (6, "A", "see note")
    ]


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        ("id: id", "id,A,Tube\n007,1,x\n", "row 2, column 'Tube': 'x' cannot be a reading.*'exclude'"),
        ("id: id", "id,A,B,a\n007,1,2,3\n", "more than one feature named 'A'"),
        ("id: id", "id,A\n", "m.csv: there is a header, but no rows"),
        ("id: id", "id\n007\n", "no column left"),
        ("id: id", 'id,A\n007,"1,234"\n', "could start decimals or thousands"),
        ("id: id", "id;A\n007;2.000\n", "could start decimals or thousands"),
        ("id: id", "id;A;B\n007;210;0.5\nb;1.250;1\n", r"m.csv, row 3: the mark in '1\.250' could start"),
        ("layout: samples_in_columns", "g;007;b\nB;0.5;1\nA;210;1.250\n", r"row 3: the mark in '1\.250'"),
        ("layout: long, id: i, feature: f, value: x", "i;f;x\nb;A;1.250\nc;A;210\nc;B;0.5\n", "row 2: the mark in"),
        ("id: id", "id,A\n007,inf\n", "'inf' cannot be a reading"),
        ("id: ID2", "id,A\n007,1\n", "line 5.*has no column 'ID2'. Did you mean 'id'"),
        ("id: id, exclude: [Plates]", "id,A,Plate\n007,1,2\n", "line 5.*Did you mean 'Plate'"),
        ("id: id, values: counts", "id,A\n007,-1\n", "'-1' cannot be a reading"),
        ("id: id, day: D", "id,D,A\n007,soon,1\n", "row 2, column 'D': 'soon' is not a number of days"),
        ("id: id, timepoint: V", "", "add 'baseline:'"),
        ("id: id, below_lod: lod", "", "does not go with the layout"),
        ("id: id, values: cq", "", "need 'reference_genes'"),
        ("layout: samples_in_columns", "gene,Band,007\nA,X,1\n", "column 'Band': 'X' is not a number"),
        ("layout: samples_in_columns", "gene,007\nA,1\n,2\n", "row 3: the feature has no name"),
        ("layout: olink", "id,A\n007,1\n", "not an Olink export"),
        ("layout: cfx, reference_genes: GAPD", "Sample,Target,Cq\n007,GAPDH,20\n", "Did you mean 'GAPDH'"),
    ],
)
def test_bad_input_is_explained(tmp_path, keys, content, message):
    with pytest.raises(InputError, match=message):
        build_omics_study(tmp_path, keys, content)


def test_a_sample_sheet_may_not_contradict_itself(tmp_path):
    with pytest.raises(InputError, match=r"'s1' is described in two ways: s.csv, row 2, and s.csv, row 4"):
        build_omics_study(
            tmp_path, "samples: {file: s.csv, sample: s, id: p}", "s,A\ns1,1\n", s_csv="s,p\ns1,b\ns1,b\ns1,c\n"
        )


INF, CVD = "Olink INFLAMMATION(v.3021)", "Olink Target 96 Cardiovascular II(v.5006)"
WIDE_NPX = [
    [None, "Olink NPX Manager"],
    ["NPX data"],
    ["Panel", INF, INF, CVD, INF, CVD],
    ["Assay", "IL6", "OPG", "IL6", "QC Warning", "QC Warning"],
    ["Uniprot ID", "P05231", "O00300", "P05231"],
    ["OlinkID", "OID00482", "OID00479", "OID00390"],
    [],
    ["007", 1.0, 9, 4, "Pass", "Pass"],
    ["b", 1.5, 8, 5, "Pass", "Warning"],
    ["c", 3.0, 7, 6, "Warning", "Pass"],
    [],
    ["LOD", 1.5, 0.5, 0.5],
    ["Missing Data freq.", 0.3, 0, 0],
]
LONG_NPX = (
    "SampleID;SampleType;Assay;Panel;QC_Warning;LOD;NPX\nb;NEGATIVE_CONTROL;IL6;Inflammation;PASS;1.5;0\n"
    + "".join(
        f"{row[0]};SAMPLE;{WIDE_NPX[3][i]};{WIDE_NPX[2][i]};{row[4 if i < 3 else 5]};{WIDE_NPX[-2][i]};{row[i]}\n"
        for row in WIDE_NPX[7:10]
        for i in (1, 2, 3)
    )
)


@pytest.mark.parametrize("file", ["m.csv", "npx.xlsx"])
@pytest.mark.parametrize(
    ("keys", "inflammation", "cardiovascular"),
    [
        ("below_lod: keep", {"007": 1, "b": 1.5, "c": 3}, {"007": 4, "b": 5, "c": 6}),
        ("below_lod: lod", {"007": 1.5, "b": 1.5, "c": 3}, {"007": 4, "b": 5, "c": 6}),
        ("below_lod: missing, qc_warnings: drop", {"007": None, "b": 1.5}, {"007": 4, "c": 6}),
    ],
)
def test_olink_exports_keep_panels_limits_and_flags(tmp_path, file, keys, inflammation, cardiovascular):
    with xlsxwriter.Workbook(tmp_path / "npx.xlsx") as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Run in May")
        sheet = workbook.add_worksheet("NPX")
        for i, row in enumerate(WIDE_NPX):
            sheet.write_row(i, 0, row)
    found = query_baselines(build_omics_study(tmp_path, f"layout: olink, {keys}", LONG_NPX, file=file))
    assert found.keys() == {"lab.inflammation.IL6", "lab.cardiovascular_ii.IL6", "OPG"}
    assert (found["lab.inflammation.IL6"], found["lab.cardiovascular_ii.IL6"]) == (inflammation, cardiovascular)


def test_long_olink_headings_may_vary_and_one_failed_block_fails_its_sample(tmp_path):
    content = """Sample ID,Assay,Plate ID,Sample QC,NPX
        007\u200b,IL6,Plate 1,Pass,1
        007,OPG,Plate\xa01,PASS,2
        b,IL6,Plate 1,FAIL,3
        b,OPG,Plate 1,PASS,4
    """
    study = build_omics_study(tmp_path, "layout: olink", content)
    assert query_baselines(study) == {"IL6": {"007": 1}, "OPG": {"007": 2}}
    assert study.fetch_rows("select batch, has_qc_warning from {omics_samples}") == [("Plate 1", False)]


def test_an_unreadable_limit_of_detection_does_not_switch_off_its_rule(tmp_path):
    content = "SampleID,Assay,LOD,NPX\n007,IL6,1.5,2\nb,IL6,#REF!,1\n"
    with pytest.raises(InputError, match="row 3: '#REF!' cannot be a limit of detection"):
        build_omics_study(tmp_path, "layout: olink, below_lod: missing", content)


def test_fill_down_does_not_give_a_patient_the_reading_above(tmp_path):
    keys = "layout: long, id: id, feature: gene, value: value, fill_down: [id, value]"
    values, _ = read_matrix(tmp_path, keys, "id,gene,value\n007,A,1\n,B,\nb,A,\n,B,4\nc,A,5\n,B,6\n")
    assert values == {"A": {"007": 1, "c": 5}, "B": {"007": 1, "b": 4, "c": 6}}


@pytest.mark.parametrize(
    ("keys", "content"),
    [
        ("", "id,tube,day,plate,A\n007,t1,1,x,1.5\nb,,,,2.5\nc,t3,3,,3.5\n"),
        (
            ", layout: long, feature: gene, value: value",
            "id,tube,day,plate,gene,value\n007,t1,1,x,A,1\n007,,,,B,1\nb,,,,A,2\nc,t3,3,,A,3\n",
        ),
    ],
    ids=["matrix", "long"],
)
def test_fill_down_shares_a_batch_but_not_a_sample_or_its_day(tmp_path, keys, content):
    keys = f"id: id, sample: tube, day: day, batch: plate, fill_down: [tube, day, plate]{keys}"
    study = InlineStudy(write_omics_study(tmp_path, keys, content))
    runs = study.fetch_rows("select patient_id, sample_id, day_number, batch from raw.omics_runs order by run")
    assert runs == [("007", "t1", 1, "x"), ("b", "b", None, "x"), ("c", "t3", 3, "x")]
    assert ("m.csv: 1 patients have no value in the column 'day', and are not given that of the patient above.",) in (
        study.fetch_rows("select note from raw.notes")
    )


def test_matrix_headings_and_sample_names_are_normalised_as_other_cells_are(tmp_path):
    values, _ = read_matrix(tmp_path, "id: id", "id,IL\xa0 6\nb\xad1,1.5\n")
    assert values == {"IL 6": {"b1": 1.5}}
