"""A row that is no patient never becomes one, and no row vanishes."""

import hashlib

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ingest.errors import InputError
from tests.ingest.file_writers import ingest_ward
from tests.studies import InlineStudy, write_study

HEADER = "id,age,ldh\n"
ROWS = [f"P{i},{40 + i},{100 + 7 * i}\n" for i in range(30)]  # means 54.5 and 201.5
TABLE = "file: p.csv, variables: {age: age, ldh: ldh}"


def list_rows(raw):
    return raw.sql("select source_row, patient_id from raw.patient_rows order by 1").fetchall()


def list_notes(raw):
    return " ".join(note for _, note in raw.sql("from raw.notes").fetchall())


@pytest.mark.parametrize(
    ("keys", "index", "row", "message"),
    [
        ("id: id", 30, "Écart-type,8.8,61.6", "row 32, .*'Écart-type' is unlike the other ids"),
        ("id: id", 10, "小计,445,1315", "row 12, .*is unlike the other ids"),
        ("id: id", 0, "Median (n=30),54.5,201.5", "row 2, .*is unlike the other ids"),
        ("id: id", 15, "Ward 2,,", "row 17, .*is unlike the other ids"),
        ("", 30, "Mediana,54,200", "row 32, .*is unlike the other ids"),
        ("id: id", 30, "Q2,54.5,201.5", "row 32, .*means or sums"),
        ("", 30, "S1,1635,", "row 32, .*means or sums"),
        ("id: id", 15, "ID2,Laktatdehydrogenase,Alter", "row 17, .*second header row"),
    ],
)
def test_a_summary_or_a_second_header_stops_in_any_language(tmp_path, keys, index, row, message):
    content = "".join([HEADER, *ROWS[:index], row + "\n", *ROWS[index:]])
    with pytest.raises(InputError, match=f"{message}.*summary_rows: none"):
        ingest_ward(tmp_path, f"{TABLE}, {keys}", p_csv=content)
    assert len(list_rows(ingest_ward(tmp_path, f"{TABLE}, summary_rows: none, {keys}"))) == 31
    assert len(list_rows(ingest_ward(tmp_path, f"{TABLE}, except_rows: {{id: '{row.split(',')[0]}'}}, {keys}"))) == 30


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("keys", ["", "id: id"])
def test_ordinary_patients_raise_no_question(tmp_path, seed, keys):
    random = np.random.default_rng(seed)
    ids = [hashlib.sha256(f"{seed}{i}".encode()).hexdigest()[:6] for i in range(400)] + ["abcdef"]
    content = HEADER + "".join(f"{item},{random.integers(50, 54)},{random.integers(200, 203)}\n" for item in ids)
    assert len(list_rows(ingest_ward(tmp_path, f"{TABLE}, {keys}", p_csv=content))) == len(ids)


def test_a_second_header_is_skipped_unless_it_reorders_the_columns(tmp_path):
    assert len(list_rows(ingest_ward(tmp_path, TABLE, p_csv=f"{HEADER}{ROWS[0]}ID,Age,LDH\n{ROWS[1]}"))) == 2
    with pytest.raises(InputError, match="row 3: this is a second header, with 'ldh' under 'age'"):
        ingest_ward(tmp_path, TABLE, p_csv=f"{HEADER}{ROWS[0]}id,ldh,age\n{ROWS[1]}")


@pytest.mark.parametrize("last", [2, 3, 25])
def test_an_unclosed_quote_raises_an_error(tmp_path, last):
    notes = {1: '"pleasantly confused', last: 'height 5 ft 11"'}
    content = "id,note,age\n" + "".join(f"{i},{notes.get(i, 'well')},50\n" for i in range(30))
    with pytest.raises(InputError, match="row 3: the quote before 'pleasantly confused,50' is not closed"):
        ingest_ward(tmp_path, "file: p.csv, id: id", p_csv=content)


@pytest.mark.parametrize("patient_id", ["Åsa 1", "O'Hare; drop table staged", "P7 (2)"])
def test_an_unusual_id_with_ordinary_values_is_a_patient(tmp_path, patient_id):
    content = "".join([HEADER, *ROWS, f"{patient_id},47,250\n"])
    assert list_rows(ingest_ward(tmp_path, f"{TABLE}, id: id", p_csv=content))[-1] == (32, patient_id)


def test_a_patient_s_row_is_no_row_of_units(tmp_path):
    assert len(list_rows(ingest_ward(tmp_path, "file: p.csv, id: id", p_csv="id,ward\nP1,Day\nP2,3\nP3,4\n"))) == 3


def test_a_repeated_header_keeps_its_units(tmp_path):
    first = f"{HEADER},years,U/L\n{ROWS[0]}{HEADER}"
    assert len(list_rows(ingest_ward(tmp_path, f"{TABLE}, id: id", p_csv=f"{first},years,IU/L\n{ROWS[1]}"))) == 2
    with pytest.raises(InputError, match="row 5, column 'ldh': the unit becomes 'ukat/L'"):
        ingest_ward(tmp_path, f"{TABLE}, id: id", p_csv=f"{first},years,ukat/L\n{ROWS[1]}")


def test_a_note_may_have_lines_and_commas(tmp_path):
    content = 'id,note,age\n1,"tired, cough\nfever, rash, pain\nwell",50\n2,"a, b\nc, d",60\n'
    assert list_rows(ingest_ward(tmp_path, "file: p.csv, id: id", p_csv=content)) == [(2, "1"), (3, "2")]


def test_a_line_of_text_is_counted_and_keeps_the_numbering(tmp_path):
    raw = ingest_ward(
        tmp_path, f"{TABLE}, id: id", p_csv=f"{HEADER}{ROWS[0]}Ward: the east wing\n\t\n{ROWS[1]}".encode()
    )
    assert list_rows(raw) == [(2, "P0"), (5, "P1")]
    assert "is passed over (row 3)" in list_notes(raw)


def test_a_patient_with_no_mapped_value_is_still_a_patient(tmp_path):
    raw = ingest_ward(tmp_path, TABLE, p_csv="name,age,ldh,town\nAnn,50,200,Ely\nBo,,,Rye\n,,,\n,,,check\n")
    assert [row for row, _ in list_rows(raw)] == [2, 3]
    assert "1 rows have nothing in any mapped column" in list_notes(raw)


@pytest.mark.parametrize(
    "content",
    [
        "id age ldh\na 50 200\nb 60 300\n",
        "  id   age  ldh \n   a    50  200\n\n   b    60  300\n",
        '"id" "age" "ldh"\n"1" "a" 50 200\n"2" "b" 60 300\n',
        "id\tage\tldh\n1\ta\t50\t200\n2\tb\t60\t300\n",
        "!Series_title\tx\n" * 80
        + "!series_matrix_table_begin\nid\tage\tldh\na\t50\t200\nb\t60\t300\n!series_matrix_table_end\n",
    ],
    ids=["spaces", "aligned", "write.table", "row names", "series matrix"],
)
def test_other_layouts_of_text(tmp_path, content):
    raw = ingest_ward(tmp_path, f"{TABLE}, id: id", p_csv=content.encode())
    cells = raw.sql("select patient_id || written from raw.cells order by 1").fetchall()
    assert cells == [("a200",), ("a50",), ("b300",), ("b60",)]


@pytest.mark.parametrize(
    "content",
    [
        "id age ldh\na b 50 200\nc d 60 300\n",
        "id,age,ldh\na,50,5,200\nb,60,5,300\n",
        "id age ldh\na 50 200\nb 60\n",
        "id age ldh\na 50 200\nb not known yet\n",
        "id\tage\tldh\na\t50\t200\t\nb\t60\t300\tmoved\n",
    ],
)
def test_a_separator_inside_every_row_is_not_taken_for_row_names(tmp_path, content):
    with pytest.raises(InputError, match="cells where 3 are expected"):
        ingest_ward(tmp_path, f"{TABLE}, id: id", p_csv=content)


@pytest.mark.parametrize("writer", ["write_xport", "write_dta", "write_sav"])
def test_a_truncated_labelled_file_stops(tmp_path, writer):
    path = tmp_path / f"p.{writer[6:].replace('xport', 'xpt')}"
    getattr(pyreadstat, writer)(pd.DataFrame({"id": np.arange(2000.0)}), path)
    path.write_bytes(path.read_bytes()[:-4004])
    with pytest.raises(InputError, match=r"cut short|cannot be read"):
        ingest_ward(tmp_path, f"file: {path.name}, id: id")


def test_text_that_looks_the_same_is_one_site(tmp_path):
    sites = ["North Wing", "North\xa0 Wing", "North  Wing", "Zürich", "Zu\u0308rich", "Zü\xadrich"]
    raw = ingest_ward(tmp_path, "file: p.csv, site: site", p_csv="\n".join(["site", *sites]))
    assert raw.sql("select site, count(*) from raw.patient_rows group by 1 order by 1").fetchall() == [
        ("North Wing", 3),
        ("Zürich", 3),
    ]


def test_capitals_make_no_other_site(tmp_path):
    study = "datasets: {ward: {patients: {file: p.csv, id: id, site: site}}}"
    built = InlineStudy(write_study(tmp_path, study, p_csv="id,site\n1,ELY\n2,Ely\n3,Ely\n4,Rye\n5,\n"))
    assert built.fetch_rows("select list(site order by patient_id) from {stg_patients}") == [
        (["Ely"] * 3 + ["Rye", None],)
    ]


def test_a_dated_event_with_no_name_stops(tmp_path):
    events = "events: {file: p.csv, id: id, day: day, event: what}"
    with pytest.raises(InputError, match=r"row 4, column 'what': this row has a date but no event.*except_rows"):
        ingest_ward(tmp_path, "file: p.csv, id: id", events, p_csv="id,day,what\na,3,death\nb,,\nc,5,\n")


def test_fill_down_gives_no_patient_another_s_cells(tmp_path):
    labs = "measurements: {file: l.csv, id: stay, fill_down: [stay], variables: {ldh: ldh}}"
    patients = "file: p.csv, id: stay, person: mrn, fill_down: [stay, site, age], site: site, variables: {age: age}"
    raw = ingest_ward(
        tmp_path,
        patients,
        labs,
        p_csv="stay,mrn,site,age\nS1,ann,Ely,40\nS2,bo,,\nS3,cy,,60\n",
        l_csv="mrn,stay,ldh\nann,S1,100\nann,,110\nbo,,900\nbo,,910\nbo,S2,920\n",
    )
    cells = raw.sql("select patient_id, list(written order by written) from raw.cells group by 1").fetchall()
    assert dict(cells) == {"S1": ["100", "110", "40"], "S2": ["920"], "S3": ["60"]}
    assert raw.sql("select distinct site from raw.patient_rows").fetchall() == [("Ely",)]
    assert "2 of 5 rows have no id" in list_notes(raw)
