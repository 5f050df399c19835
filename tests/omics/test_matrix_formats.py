"""The layouts that R, GEO and read counters write, through the quick reader and the general one alike."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
import rdata
import xlsxwriter
import zstandard

from ingest.errors import InputError
from tests.omics.omics_studies import build_omics_study, read_matrix, read_panel

COLUMNS = "layout: samples_in_columns"
EXPECTED = {"A": {"b": 1, "c": 2}, "B": {"b": 3, "c": 4}}
GEO = (
    '!Series_title\t"A series"\n\n'
    + '!Sample_characteristics_ch1\t"age: 50"\t"age: 60"\n' * 60
    + '!series_matrix_table_begin\n"ID_REF"\t"b"\t"c"\n"A"\t1\t2\n"B"\t3\t4\n!series_matrix_table_end\n'
)
FEATURE_COUNTS = (
    '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\tb\tc\n"
    f"A\t1;1\t{';'.join(map(str, range(20)))}\t8;9\t+;+\t900\t1\t2\nB\tX\t5\t7\t-\t1200\t3\t4\n"
)


@pytest.fixture(params=["quick", "general"])
def reader(request, monkeypatch):
    if request.param == "quick":
        monkeypatch.setattr("ingest.omics.grids._LARGE_FILE_BYTES", 0)
        monkeypatch.setattr("ingest.omics.grids._join_columns", None)


@pytest.mark.parametrize(
    ("keys", "content"),
    [
        ("layout: samples_in_rows", "A\tB\nb\t1\t3\nc\t2\t4\n"),
        (COLUMNS, '"b" "c"\n"A" 1 2\n"B" 3 4\n'),
        ("id: id", '"id"\t"A"\t"B"\n"1"\t"b"\t1\t3\n"2"\t"c"\t2\t4\n'),
        (COLUMNS, GEO),
        (COLUMNS, FEATURE_COUNTS),
        (COLUMNS, "#1.2\n2\t2\nName\tDescription\tb\tc\nA\tone\t1\t2\nB\ttwo\t3\t4\n"),
        ("id: id", "id,A,B\n,pg/mL,ng/mL\n\uff42,\uff11,3\n\n\n\nc,2,4\nExported on 3 May\n"),
    ],
    ids=["write.table", "spaces", "row numbers", "GEO", "featureCounts", "GCT", "units and footer"],
)
def test_layouts_give_the_same_values(tmp_path, reader, keys, content):
    assert read_matrix(tmp_path, keys, content)[0] == EXPECTED


def test_a_series_matrix_without_its_last_line_stops(tmp_path, reader):
    with pytest.raises(InputError, match="cut short"):
        read_matrix(tmp_path, COLUMNS, GEO[: GEO.index('"B"')])


def test_a_wide_short_header_shifts_no_column(tmp_path):
    genes = [f"g{i}" for i in range(600)]
    row = "".join(f"\t{i}.5" for i in range(600)) + "\n"
    panel = read_panel(tmp_path, "layout: samples_in_rows", "\t".join(genes) + f"\nb{row}" + "\n" * 3000 + f"c{row}")
    assert (panel.features, panel.readings[:, 0].tolist()) == (genes, [i + 0.5 for i in range(600)])
    assert panel.plates[0].runs.rows() == [("b", 2), ("c", 3003)]


def test_a_repeated_heading_does_not_make_a_row_the_header(tmp_path):
    panel = read_panel(tmp_path, COLUMNS, "gene,b,b,c\nA,1,2,3\nB,4,5,6\n")
    assert (panel.features, panel.plates[0].runs["sample"].to_list()) == (["A", "B"], ["b", "b", "c"])


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstandard)])
def test_a_truncated_compressed_matrix_stops(tmp_path, reader, suffix, module):
    values = np.random.default_rng(1).normal(size=20_000)
    compressed = module.compress(("gene,b\n" + "".join(f"g{i},{value}\n" for i, value in enumerate(values))).encode())
    (tmp_path / f"m.csv.{suffix}").write_bytes(compressed[:-200])
    with pytest.raises(InputError, match=f"m.csv.{suffix}"):
        read_matrix(tmp_path, COLUMNS, file=f"m.csv.{suffix}")


def test_an_r_data_frame_is_labelled_by_its_row_names(tmp_path):
    rdata.write_rds(
        tmp_path / "m.rds",
        pd.DataFrame(
            [[1.0, 2.0], [3.0, 4.0]], columns=pd.Index(["b", "c"], object), index=pd.Index(["A", "B"], object)
        ),
    )
    assert read_matrix(tmp_path, COLUMNS, file="m.rds")[0] == EXPECTED


def test_a_pandas_data_frame_is_labelled_by_its_index(tmp_path):
    pd.DataFrame({"b": [1, 3], "c": [2, 4]}, index=["A", "B"]).to_parquet(tmp_path / "m.parquet")
    assert read_matrix(tmp_path, COLUMNS, file="m.parquet")[0] == EXPECTED


def test_an_r_file_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.size_limits.ALWAYS_ALLOWED_BYTES", 0)
    (tmp_path / "m.rds").write_bytes(gzip.compress(bytes(1 << 20)))
    with pytest.raises(InputError, match="expands to more than 500 times"):
        read_matrix(tmp_path, COLUMNS, file="m.rds")


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ("id: id", [["id", "A"], ["b", 4.125], ["c", "2,5"]]),
        ("id: id, decimal: ','", [["id", "A"], ["b", 4.125], ["c", "2,5"]]),
        ("layout: olink", [["SampleID", "Assay", "NPX"], ["b", "A", 4.125], ["c", "A", "2,5"]]),
        ("layout: olink", [["Panel", "P"], ["Assay", "A"], ["OlinkID", "OID1"], ["b", 4.125], ["c", "2,5"]]),
    ],
)
def test_a_typed_number_is_never_read_as_thousands(tmp_path, keys, rows):
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    values, _ = read_matrix(tmp_path, keys, file="m.xlsx", m_xlsx=content.getvalue())
    assert values == {"A": {"b": 4.125, "c": 2.5}}


def test_an_olink_workbook_with_a_distant_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write(0, 0, "Panel")
        sheet.write(1_000_000, 16_000, "x")
    with pytest.raises(InputError, match="stray, distant"):
        read_matrix(tmp_path, "layout: olink", file="m.xlsx", m_xlsx=content.getvalue())


def test_the_unit_of_elapsed_time_is_used_and_a_footer_is_noted(tmp_path):
    study = build_omics_study(
        tmp_path, "id: id, day: Elapsed (hours)", "id,Elapsed (hours),A\nb,12,1\nExported on 3 May\n"
    )
    assert study.fetch_rows("select days_from_index from {omics_samples}") == [(0.5,)]
    assert "(row 3)" in study.fetch_rows("select note from raw.notes")[0][0]
