"""Tables that are queries over sources, or a file for each patient; and tests that have no mapping."""

import gzip
import zipfile

import duckdb
import pytest

from ingest.errors import InputError
from ingest.files import open_files
from ingest.load import load_raw_tables
from ingest.study import load_study
from ingest.unmapped_names import create_variable_name
from tests.studies import InlineStudy, write_study

LABS = "id,item,result\n1,a,10\n\n2,b,20\n2,b,21\n"
FILES = {"labs_csv": LABS, "items_csv": "item,label\nb,Beta\na,Alpha\n", "more_csv": "result,id\n30,3\n"}


def write_query(directory, query, **files):
    text = f"""
        datasets:
          d:
            sources: {{labs: labs.csv, items: items.csv, more: more.csv, shards: [labs.csv, labs2.csv]}}
            patients: {{query: "{query}", id: id, variables: {{age: {{column: result, repeats: max}}}}}}
    """
    return write_study(directory, text, **FILES | files)


def read_results(directory):
    """Return the file, row and heading of each result of the patients table."""
    study = load_study(directory)
    [file] = open_files(study, ("datasets", "d", "patients"), study.datasets["d"].patients, {"result": ()})
    cells = [cell for (block,) in file.source.read([file.positions["result"]]) for cell in block.to_pylist()]
    return {cell: file.locate_cell(row, "result") for row, cell in enumerate(cells, file.source.first_row)}


def ingest_study(directory, database=":memory:", last_ingest=None, progress=lambda _: None):
    connection = duckdb.connect(database, config={"threads": 1})
    load_raw_tables(load_study(directory), connection, progress, last_ingest)
    return connection


@pytest.mark.parametrize(
    ("query", "cell", "location"),
    [
        ("select * from items join labs using (item)", "20", ("labs.csv", 4, "result")),
        ("select label as result from labs l left join items i on l.item = i.item", "Alpha", ("items.csv", 3, "label")),
        (
            "with labs as (from labs where id = '2') from (select * exclude (id) from labs) join items using (item)",
            "21",
            ("labs.csv", 5, "result"),
        ),
        ("select result, id from labs union all from more union all select '5', '4'", "30", ("more.csv", 2, "result")),
        (
            "from labs qualify row_number() over (partition by id order by result desc) = 1",
            "21",
            ("labs.csv", 5, "result"),
        ),
        ("from shards", "40", ("labs2.csv", 2, "result")),
        ("select * replace (result::int * 2 as result) from more", "60", ("the query for d patients", 1, "result")),
        ("select to_hours(result::int) as result from more", "1.25", ("the query for d patients", 1, "result")),
        ("select distinct id as result from labs where id = '2'", "2", ("the query for d patients", 1, "result")),
        (
            "select count(*) as result, id from labs where id = '2' group by all",
            "2",
            ("the query for d patients", 1, "result"),
        ),
    ],
)
def test_a_cell_is_traced_to_its_source_unless_it_is_computed(tmp_path, query, cell, location):
    assert read_results(write_query(tmp_path, query, labs2_csv="result,item,id\n40,a,4\n"))[cell] == location


@pytest.mark.parametrize(
    ("query", "items", "note"),
    [
        (
            "select label, result from items join labs using (item)",
            "a,A",
            "leaves out 2 of the 3 rows of the source labs",
        ),
        ("select max(result) as result from labs", "", "computes 1 rows from the 3 rows of the source labs"),
    ],
)
def test_omitted_rows_are_counted(tmp_path, query, items, note):
    study = load_study(write_query(tmp_path, query, items_csv=f"item,label\n{items}\n"))
    [file] = open_files(study, ("datasets", "d", "patients"), study.datasets["d"].patients, {"result": ()})
    list(file.source.read([0, file.positions["result"]]))
    assert [note in item for item in file.source.notes] == [True]


def test_a_join_that_copies_rows_is_refused(tmp_path):
    directory = write_query(tmp_path, "from labs join items using (item)", items_csv="item,label\na,A\nb,B\nb,C\n")
    with pytest.raises(InputError, match="returns 2 identical copies of rows of the source labs"):
        read_results(directory)


def test_row_order_cannot_change_a_result(tmp_path):
    header, *rows = LABS.splitlines()
    for lines in (rows, rows[::-1]):
        directory = write_query(tmp_path, "select distinct on (id) * from labs", labs_csv="\n".join([header, *lines]))
        assert set(read_results(directory)) == {"10", "20"}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("from lab", "no 'lab' under 'sources'. Did you mean 'labs'"),
        ("from 'labs.csv'", "no 'labs.csv' under 'sources'"),
        ("from labs, read_csv('{directory}/items.csv')", "file system operations are disabled"),
        ("delete from labs", "must be one select statement"),
        ("select *, result + 1 from labs", "columns are text: cast one"),
        ("from labs where random() < 0.5", "it uses random"),
    ],
)
def test_invalid_queries_are_explained(tmp_path, query, message):
    with pytest.raises(InputError, match=f"patients.query: .*{message}"):
        read_results(write_query(tmp_path, query.format(directory=tmp_path)))


def test_a_query_is_read_again_only_if_its_sources_change(tmp_path):
    directory, messages = write_query(tmp_path, "from labs join items using (item)"), []
    for build, changed in enumerate(["items.csv", "more.csv", "items.csv"]):
        (directory / changed).write_text("item,label\nb,Beta\n")
        paths = tmp_path / f"{build}.duckdb", tmp_path / f"{build - 1}.duckdb"
        with ingest_study(directory, *paths, lambda _, build=build: messages.append(build)) as connection:
            assert connection.sql("select file_row from raw.row_origins order by 1").fetchall() == [(4,), (5,)]
            assert "leaves out 1 of the 3 rows of the source labs" in connection.sql("from raw.notes").fetchone()[1]
    assert messages == [0, 2]


def write_patient_files(directory, members, keys=""):
    text = f"""
        datasets:
          d:
            sources: {{patients: patients.csv}}
            patients: {{query: from patients, id: id, variables: {{age: age}}}}
            measurements:
              file: set.zip/set/*
              id_from_file_name: true
              hours: Time
              variable: Test
              value: {{column: Value, missing: -1}}
              except_rows: {{Test: [""]}}
              unit: Unit
              include_unmapped_variables: true
              names: {{Na: sodium}}
        {keys}
    """
    ages = "".join(f"{index:03},{'old' if index == 7 else 50},Ann\n" for index in range(1, 31))
    write_study(directory, text, patients_csv=f"id,age,name\n{ages}")
    with zipfile.ZipFile(directory / "set.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(f"set/{name}", gzip.compress(content.encode()) if name.endswith(".gz") else content)
    return directory


HEADER = "Time,Test,Value,Unit\n"


def test_a_file_for_each_patient_with_unmapped_tests(tmp_path):
    members = {
        "001.txt": f"{HEADER}00:30,Na,140,\n\n35:19,Ketones,NEG,mg/dL\n01:00,Ketones,-1,mg/dL",
        "002.csv.gz": f"{HEADER}01:00,KETONES,15,mg/dl\n02:00,Ketones,1.5,mmol/L\n02:00,Ketones,2.5,mmol/L\n",
        "003.txt": HEADER,
        "004.txt": "Unit;Value;Test;Time\n%;30;Lymphocytes;1\n;Yellow;Colour;1\nExported by the laboratory;;;\n",
        "005.txt": f"{HEADER}01:00,Ketones,<5,mg/dL\r\n01:00,Na,131,\r\n",
    }
    predictors = "{unmapped_lymphocytes_percent: lower}"
    analysis = f"analyses: {{a: {{kind: validate, dataset: d, outcome: death_28d, predictors: {predictors}}}}}"
    study = InlineStudy(write_patient_files(tmp_path, members, analysis))
    query = "select patient_id, variable, round(hours_from_index, 2), value, label from {measurements} order by all"
    assert study.fetch_rows(query) == [
        ("001", "sodium", 0.5, 140, None),
        ("002", "unmapped_ketones_mg_dl", 1, 15, None),
        ("002", "unmapped_ketones_mmol_l", 2, 1.5, None),
        ("002", "unmapped_ketones_mmol_l", 2, 2.5, None),
        ("004", "unmapped_lymphocytes_percent", 1, 30, None),
        ("005", "sodium", 1, 131, None),
        ("005", "unmapped_ketones_mg_dl", 1, None, "<5"),
    ]
    assert study.fetch_rows("select value, file_name, source_row from {rejected_values} order by 1") == [
        ("NEG", "set.zip/set/001.txt", 4),
        ("old", "patients.csv", 8),
    ]
    assert study.fetch_rows("select file_name, source_row from {baseline} where value = 131") == [
        ("set.zip/set/005.txt", 3)
    ]
    columns = [name for name, *_ in study.fetch_rows("describe {int_patient_values}")]
    assert [name for name in columns if name.startswith("unmapped")] == ["unmapped_lymphocytes_percent"]
    [(notes,)] = study.fetch_rows("select string_agg(note) from raw.notes")
    assert "mostly text are not stored (Colour)" in notes
    assert "left unmapped: Lymphocytes." in notes


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (f"{HEADER}1,Na,140,\n2,Na,141\n", "", r"set/002.txt: row 3 has 3 cells"),
        ("Time,Test,Result,Unit\n1,Na,140,\n", "", "002.txt: unlike set.zip/set/001.txt, it has no column 'Value'"),
        (f"{HEADER}1,PT,1,\n1,PT.,2,\n", "", "'PT' in .* 'PT.' in .* both be named unmapped_pt"),
        (f"{HEADER}1,PT,1,\n", "outcomes: {o: {variable: unmapped_ptt}}", "Did you mean 'unmapped_pt'"),
    ],
)
def test_invalid_patient_files_are_named(tmp_path, content, keys, message):
    with pytest.raises(InputError, match=message):
        ingest_study(write_patient_files(tmp_path, {"001.txt": f"{HEADER}1,Na,140,\n", "002.txt": content}, keys))


def test_unmapped_names_are_safe_and_distinct():
    assert create_variable_name("Hématocrite; drop", "%") == "unmapped_hematocrite_drop_percent"
    tests = ["白细胞", "红细胞", "TNF-α", "TNF-β", "?", "!", "x" * 80 + "1", "x" * 80 + "2"]  # noqa: RUF001
    names = {create_variable_name(test, None) for test in tests}
    assert len(names) == len(tests)
    assert all(name.isidentifier() and name.isascii() and len(name) <= 48 for name in names)
