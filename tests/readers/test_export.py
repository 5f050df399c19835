import csv
import re
import shutil
import zipfile
from datetime import datetime

import duckdb
import polars as pl
import psycopg
import pytest
from polars.testing import assert_frame_equal

from ingest.errors import InputError
from tests.disclosure.recovery import CountSystem, get_small_differences, read_export
from tests.postgres import PASSWORD, PASSWORD_VARIABLE, postgres_url  # noqa: F401
from tests.studies import query_warehouse, run_wardhouse
from wardhouse.export import workbook
from wardhouse.failures import CommandError
from wardhouse.reading_commands import FileFormat, export

TEXTS = ["007", "1E5", "=1+1", "@a", "-2", "http://example.org", "{=A1}", "<r>x</r>", 'µ, "q";\n\\.', "\\.", ""]


@pytest.fixture
def small(tmp_path):
    """A warehouse with one aggregate table, one of patients, and one of the workspace's own."""
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("create schema core; create schema marts")
        connection.execute(
            """create table core.patients as
            select unnest($1) as patient_id, generate_subscripts($1, 1) as place,
                timestamp '2020-03-01 08:30' as index_at,
                -1.5::double as death_days, null::varchar as site, true as is_synthetic""",
            [TEXTS],
        )
        connection.execute("""
            create table marts.metrics as from (values ('a', 0.7::double, 90, 30), ('b', 0.6, 90, 3))
                as rows(model, estimate, n_patients, n_events);
            comment on column marts.metrics.estimate is 'It''s 100%.';
            create table marts."../Mine" as select [1, 2] as "=list", 2.5 as amount;
        """)
    return tmp_path


def list_file_stems(directory):
    return {path.stem for path in directory.glob("[!.]*")}


def test_the_default_export_of_the_demo_has_no_patient_and_no_small_count(demo, tmp_path):
    assert "counts from 1 to 4 are masked" in run_wardhouse("export", demo, "--to", tmp_path).stdout
    tables = {path.stem: pl.read_parquet(path) for path in tmp_path.glob("*.parquet")}
    assert {"metrics", "model_leaderboard", "baseline_characteristics"} <= set(tables)
    assert set(tables["descriptions"]["table_name"]) == set(tables) - {"descriptions"}
    ids = {
        text for (text,) in query_warehouse(demo, "select patient_id from core.patients where length(patient_id) > 4")
    }
    counts = "^n_(patients|events|available|in_category|treated|control|excluded)$"
    for name, table in tables.items():
        assert not any(column.is_between(1, 4).any() for column in table.select(pl.col(counts))), name
        texts = [table[column].unique() for column in table.select(pl.col(pl.String)).columns]
        assert ids.isdisjoint(re.findall(r"[\w.-]+", " ".join(pl.concat(texts).drop_nulls()))), name
    assert tables["metrics"].height == query_warehouse(demo, "select count(*) from marts.metrics")[0][0]
    assert tables["baseline_characteristics"]["n_patients"].is_null().mean() < 0.25
    system = CountSystem(read_export(tmp_path))
    assert len(system.masked) > 1000 and system.get_recovered_counts() == {} and system.get_false_equations() == []
    assert get_small_differences(read_export(tmp_path)) == []


def test_patient_level_export_is_opt_in_and_leaves_no_stale_files(small, capsys):
    for name in ("patients", "marts.../Mine"):
        with pytest.raises(InputError, match="--patient-level"):
            export(small, names=[name])
    (small / "warehouse.duckdb").chmod(0o600)
    export(small, patient_level=True)
    assert "PATIENT-LEVEL" in capsys.readouterr().out
    directory = small / "patient_level_export" / "parquet"
    assert (
        list_file_stems(directory) == {"descriptions", "metrics", "patients", "___mine"}
        and not (small / "export").exists()
    )
    assert (directory / "patients.parquet").stat().st_mode & 0o077 == 0
    assert pl.read_parquet(directory / "patients.parquet")["patient_id"].to_list() == TEXTS
    (directory / "notes.txt").write_text("mine")
    export(small, FileFormat.CSV, str(directory))
    assert list_file_stems(directory) == {"descriptions", "metrics", "notes"}


@pytest.mark.parametrize(("min_count", "events"), [(5, [30, None]), (1, [30, 3]), (31, [None, None])])
def test_min_count_is_configurable(small, min_count, events):
    export(small, min_count=min_count)
    assert pl.read_parquet(small / "export" / "parquet" / "metrics.parquet")["n_events"].to_list() == events


def test_a_file_of_the_users_is_never_overwritten(small):
    (small / "metrics.csv").write_text("mine")
    with pytest.raises(InputError, match="not from an export"):
        export(small, FileFormat.CSV, str(small))
    assert (small / "metrics.csv").read_text() == "mine" and list_file_stems(small) == {"metrics", "warehouse"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": ["metric"]}, "Did you mean 'metrics'"),
        ({"to": "tables.xlsx", "form": FileFormat.XLSX}, "takes a directory"),
        ({"to": "sqlite:///x.db"}, "takes a directory, or a URL"),
    ],
)
def test_an_invalid_argument_is_reported(small, arguments, message):
    with pytest.raises(InputError, match=message):
        export(small, **arguments)


def test_csv_holds_no_formula(small):
    export(small, FileFormat.CSV, str(small / "out"), patient_level=True)
    with (small / "out" / "patients.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["patient_id"] for row in rows] == [
        f"'{text}" if text in ("=1+1", "@a", "-2") else text for text in TEXTS
    ]
    assert (rows[0]["death_days"], rows[0]["index_at"]) == ("-1.5", "2020-03-01 08:30:00")
    assert pl.read_csv(small / "out" / "___mine.csv").to_dicts() == [{"'=list": "[1, 2]", "amount": 2.5}]


def test_text_stays_text_in_a_workbook(small, monkeypatch):
    export(small, FileFormat.XLSX, str(small / "out"), patient_level=True)
    path = small / "out" / "warehouse.xlsx"
    patients = pl.read_excel(path, sheet_name="patients", drop_empty_cols=False)
    assert patients["patient_id"].fill_null("").to_list() == TEXTS
    assert patients.select("index_at", "death_days", "is_synthetic").row(0) == (datetime(2020, 3, 1, 8, 30), -1.5, True)
    with zipfile.ZipFile(path) as parts:
        sheets = b"".join(parts.read(name) for name in parts.namelist() if "worksheets" in name)
    assert not re.search(rb"<f[ >]|hyperlink", sheets)
    before = path.read_bytes()
    monkeypatch.setattr(workbook, "_MAX_ROWS", 10)
    with pytest.raises(InputError, match="more than a sheet holds"):
        export(small, FileFormat.XLSX, str(small / "out"), patient_level=True)
    assert path.read_bytes() == before


@pytest.fixture
def server(postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with psycopg.connect(postgres_url.replace("+psycopg", ""), password=PASSWORD, autocommit=True) as connection:
        yield connection
        connection.execute('drop schema if exists wardhouse, "O\'Hare; 1%" cascade')


def list_tables(server):
    return {name for (name,) in server.execute("select tablename from pg_tables where schemaname = 'wardhouse'")}


def test_postgres_gets_the_demos_values(demo, server, postgres_url):  # noqa: F811
    table_names = ["model_leaderboard", "scored_cohort"]
    export(demo, to=postgres_url, names=table_names, patient_level=True, min_count=1)
    for name in table_names:
        select = f"select * from {{}}.{name} where dataset = 'admissions'"
        with duckdb.connect(demo / "warehouse.duckdb", read_only=True) as connection:
            expected = connection.sql(select.format("marts")).pl()
        rows = [row[: expected.width] for row in server.execute(select.format("wardhouse"))]
        actual = pl.DataFrame(rows, schema=expected.schema, orient="row")
        assert_frame_equal(actual, expected, check_row_order=False, check_exact=True)


def test_postgres_keeps_text_nulls_and_comments(small, server, postgres_url):  # noqa: F811
    export(small, to=postgres_url, schema="O'Hare; 1%", patient_level=True)
    rows = server.execute("""select patient_id, site from "O'Hare; 1%".patients order by place""").fetchall()
    assert rows == [(text, None) for text in TEXTS]
    comment = server.execute("select col_description(%s::regclass, 2)", ['"O\'Hare; 1%".metrics']).fetchone()
    assert comment == ("It's 100%.",)


def test_a_postgres_export_is_atomic(small, server, postgres_url, tmp_path_factory):  # noqa: F811
    export(small, to=postgres_url, patient_level=True)
    server.execute("create view wardhouse.best as select estimate from wardhouse.metrics")
    server.execute("alter table wardhouse.___mine rename to kept")
    later = shutil.copy(small / "warehouse.duckdb", tmp_path_factory.mktemp("later") / "later.duckdb")
    with duckdb.connect(later) as connection:
        # PostgreSQL cannot store this character, so the copy fails at its last table.
        connection.execute("update marts.metrics set estimate = 0.9, model = chr(0); delete from core.patients")
    with pytest.raises(CommandError, match="Nothing was exported"):
        export(later, to=postgres_url)
    assert server.execute("select max(estimate) from wardhouse.best").fetchone() == (0.7,)
    assert server.execute("select count(*) from wardhouse.patients").fetchone() == (len(TEXTS),)

    with duckdb.connect(later) as connection:
        connection.execute("update marts.metrics set model = 'c'")
    export(later, to=postgres_url)
    assert server.execute("select max(estimate), count(*) from wardhouse.best").fetchone() == (0.9, 2)
    assert list_tables(server) == {"descriptions", "metrics", "kept"}


def test_postgres_keeps_a_users_table_and_requires_its_password(small, server, postgres_url, monkeypatch):  # noqa: F811
    server.execute("create schema wardhouse; create table wardhouse.metrics as select 1 as mine")
    with pytest.raises(InputError, match="not from an export"):
        export(small, to=postgres_url)
    assert list_tables(server) == {"metrics"}
    with pytest.raises(InputError, match=r"^(?!.*hidden).*no password"):
        export(small, to=postgres_url.replace("analyst@", "analyst:hidden@"))
    monkeypatch.delenv(PASSWORD_VARIABLE)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pytest.raises(InputError, match=PASSWORD_VARIABLE):
        export(small, to=postgres_url)


def test_a_workbook_accepts_long_names_and_marks_truncated_text(small):
    with duckdb.connect(small / "warehouse.duckdb") as connection:
        for name in ("history", "a" * 31 + "1", "a" * 31 + "2"):
            connection.execute(f"create table marts.{name} as select repeat('x', 40000) as text")
    export(small, FileFormat.XLSX, str(small / "out"), patient_level=True)
    sheets = pl.read_excel(small / "out" / "warehouse.xlsx", sheet_id=0)
    texts = [sheet["text"].item() for sheet in sheets.values() if sheet.columns == ["text"]]
    assert [(len(text), "[CUT" in text) for text in texts] == [(32767, True)] * 3
