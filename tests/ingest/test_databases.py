"""Tables read by a query, from a real PostgreSQL server and from SQLite."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import pytest
import sqlalchemy

from ingest.database_urls import get_password_variable
from ingest.errors import InputError
from ingest.load import load_raw_tables
from ingest.readers import database
from ingest.readers.database import open_query
from ingest.study import load_study
from tests.ingest.file_writers import run_ingest
from tests.postgres import PASSWORD, PASSWORD_VARIABLE, connect_as_owner, postgres_url  # noqa: F401
from tests.studies import InlineStudy, write_study


def write_query_study(directory, url, query, mapping="id: id"):
    table = f"url: {json.dumps(url)}, query: {json.dumps(query)}, {mapping}"
    return write_study(directory, f"datasets: {{ward: {{patients: {{{table}}}}}}}")


@pytest.fixture
def server(postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with connect_as_owner(postgres_url) as owner:
        owner.execute("""
            create table stays
                (id numeric(20), admitted timestamp, temp real, crp numeric, diabetes boolean, note text);
            insert into stays values
                (12345678901234567890, '2020-03-25 08:30', 38.1, 12.50, true, '5% off'),
                (7, '2020-04-02 19:00', null, 1e2, false, 'a:b');
            create function wipe() returns integer language sql as 'delete from stays returning 1'
        """)
        yield postgres_url
        assert owner.execute("select count(*) from stays").fetchone() == (2,)
        owner.execute("drop table stays; drop function wipe")


def test_a_query_gives_exact_values_and_the_password_is_stored_nowhere(server, tmp_path, capfd):
    mapping = """id: id, index_time: admitted,
        variables: {temperature: temp, crp: {column: crp, unit: mg/L}, diabetes: diabetes}"""
    built = InlineStudy(
        write_query_study(tmp_path, server, "select * from stays where note like '%' or note = ':b' -- all\n;", mapping)
    )
    assert built.fetch_rows(
        "select patient_id, index_at, temperature, crp, diabetes from {int_measured_values} order by 1"
    ) == [
        ("12345678901234567890", datetime(2020, 3, 25, 8, 30), 38.1, 12.5, True),
        ("7", datetime(2020, 4, 2, 19), None, 100, False),
    ]
    tables = built.fetch_rows("select table_name from duckdb_tables() where schema_name = 'raw'")
    stored = [built.fetch_rows(f"select t::varchar from raw.{table} as t") for (table,) in tables]
    assert "s3cret" not in f"{stored}{capfd.readouterr()}"


def test_the_checksum_follows_the_rows_and_not_their_order(server, tmp_path):
    clauses = ("order by id", "order by id desc", "where id = 7")
    checksums = [
        run_ingest(write_query_study(tmp_path, server, f"select * from stays {clause}"))
        .sql("select sha256 from raw.files")
        .fetchone()
        for clause in clauses
    ]
    assert checksums[0] == checksums[1] != checksums[2]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select wipe() as id", "read-only transaction"),
        ("delete from stays returning id", "syntax error"),
        ("select 1 as id; commit; delete from stays", "one select statement"),
        ("select * from stay", 'the query for ward patients: relation "stay" does not exist'),
        ("select note from stays", "has no column 'id'"),
    ],
)
def test_a_query_that_writes_or_is_wrong_is_refused(server, tmp_path, query, message):
    with pytest.raises(InputError, match=message):
        run_ingest(write_query_study(tmp_path, server, query))


def test_only_the_host_s_own_variable_is_sent(server, tmp_path, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pytest.raises(InputError, match=f"no password supplied.*{PASSWORD_VARIABLE}"):
        run_ingest(write_query_study(tmp_path, server, "select * from stays"))
    monkeypatch.setenv(PASSWORD_VARIABLE, "s3cret but wrong")
    with pytest.raises(InputError, match="authentication failed") as raised:
        run_ingest(tmp_path)
    assert "s3cret" not in str(raised.value)


def test_similar_hosts_have_different_variables():
    assert len({get_password_variable(host) for host in ("db.a.test", "db-a.test", "db--a.test", "dba.test")}) == 4


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://analyst:s3cret@/registry", "may hold no password"),
        ("postgresql://analyst@/registry?password=s3cret", "may hold no password"),
        ("analyst:s3cret@registry", "not a database URL"),
        ("postgresql://analyst@/registry?passfile=s3cret", "these options only"),
        ("sqlite:///ward.db?plugin=s3cret", "these options only"),
        ("duckdb:///ward.db", "no read-only transactions"),
    ],
)
def test_a_url_holds_no_secret_and_loads_no_code(tmp_path, url, message):
    with pytest.raises(InputError, match=message) as raised:
        run_ingest(write_query_study(tmp_path, url, "select 1 as id"))
    assert "s3cret" not in str(raised.value)


def test_sqlite_is_found_beside_the_study_and_never_created(tmp_path):
    write_query_study(tmp_path, "sqlite:///ward 1.db", "select * from stays")
    with pytest.raises(InputError, match="unable to open"):
        run_ingest(tmp_path)
    assert not (tmp_path / "ward 1.db").exists()
    with closing(sqlite3.connect(tmp_path / "ward 1.db")) as connection:
        connection.executescript("create table stays (id); insert into stays values ('007'), (8.0)")
    assert run_ingest(tmp_path).sql("select patient_id from raw.patient_rows").fetchall() == [("007",), ("8",)]


def read_rows(url, query, base_directory):
    source = open_query(url, query, base_directory)
    blocks = source.read(range(len(source.header)))
    return [row for block in blocks for row in zip(*(column.to_pylist() for column in block), strict=True)]


@pytest.mark.parametrize(
    "options",
    [
        "-c timezone=UTC",
        "-c timezone=Pacific/Auckland -c datestyle=German -c intervalstyle=iso_8601 -c extra_float_digits=-12",
    ],
)
def test_postgresql_types_do_not_depend_on_session_settings(server, tmp_path, monkeypatch, options):
    monkeypatch.setenv("PGOPTIONS", options)
    expected = {
        "timestamptz '2020-07-01 00:30+01'": "2020-06-30 23:30:00+00:00",
        "timestamp '2020-03-04 08:30'": "2020-03-04 08:30:00",
        "date '2020-03-04'": "2020-03-04",
        "time '08:30'": "08:30:00",
        "date 'infinity'": None,
        "timestamp '-infinity'": None,
        "timestamptz 'infinity'": None,
        "array[date 'infinity']": "{infinity}",
        "interval '36 hours'": "1.5",
        "interval '-28 days'": "-28",
        "interval '1 second'": "0.000011574074",
        "123.456789::float8": "123.456789",
        "false": "false",
        "'P001'::bytea": "P001",
        r"'\xff01'::bytea": r"\xff01",
    }
    url = server.replace("postgresql:", "postgres:")
    assert read_rows(url, f"select {', '.join(expected)}", tmp_path) == [tuple(expected.values())]


@pytest.mark.parametrize("backend", ["postgresql", "sqlite"])
def test_all_queries_of_a_database_read_one_snapshot(server, tmp_path, monkeypatch, backend):
    is_sqlite = backend == "sqlite"
    url = "sqlite:///ward.db" if is_sqlite else server
    equivalent_url = "sqlite:///./ward.db" if is_sqlite else server.replace("postgresql:", "postgres:")
    study_text = f"""
        datasets:
          ward:
            patients: {{url: '{url}', query: select * from visits, id: id}}
            measurements: [{{url: '{equivalent_url}', query: select * from visits, id: id, variables: {{age: age}}}}]
    """
    writer = sqlite3.connect(tmp_path / "ward.db", isolation_level=None) if is_sqlite else connect_as_owner(server)
    with closing(writer):
        if is_sqlite:
            writer.execute("pragma journal_mode = wal")
        writer.execute("create table visits as select 1 as id, 60 as age")

        def add_visit(_message):  # the progress callback, which runs before each table is read
            writer.execute("insert into visits select max(id) + 1, 70 from visits")

        connection = duckdb.connect()
        load_raw_tables(load_study(write_study(tmp_path, study_text)), connection, add_visit)
        assert writer.execute("select count(*) from visits").fetchone() == (3,)
        writer.execute("drop table visits")  # would block if the snapshot were still open
    assert connection.sql("select n_rows from raw.files").fetchall() == [(1,), (1,)]


def test_a_password_file_line_is_used_only_if_it_names_the_host(server, tmp_path, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    passfile, escaped = tmp_path / "pgpass", PASSWORD.replace(":", r"\:")
    passfile.touch(0o600)
    monkeypatch.setenv("PGPASSFILE", str(passfile))
    passfile.write_text(f"*:*:*:*:{escaped}\n127.0.0.1:*:other:*:{escaped}\n")
    with pytest.raises(InputError, match="no password supplied"):
        read_rows(server, "select 1", tmp_path)
    passfile.write_text(f"*:*:*:*:wrong\n127.0.0.1:*:registry:analyst:{escaped}\n")
    assert read_rows(server, "select 1", tmp_path) == [("1",)]
    passfile.chmod(0o644)
    with pytest.raises(InputError, match="no password supplied"):
        read_rows(server, "select 1", tmp_path)


@pytest.mark.parametrize("backend", ["postgresql", "sqlite"])
def test_a_repeated_heading_is_refused_only_if_it_is_mapped(server, tmp_path, backend):
    sqlite3.connect(tmp_path / "ward.db").close()
    url = "sqlite:///ward.db" if backend == "sqlite" else server
    query = 'select 1 as id, 60 as age, 70 as age, 80 as "id:1"'
    with pytest.raises(InputError, match="has 2 columns headed 'age'"):
        run_ingest(write_query_study(tmp_path, url, query, "id: id, variables: {age: age}"))
    tables = run_ingest(write_query_study(tmp_path, url, query, "id: id, variables: {age: 'id:1'}"))
    assert tables.sql("select written from raw.cells").fetchall() == [("80",)]


@pytest.mark.parametrize(
    ("query", "message"),
    [("/* select */ vacuum", "one select statement"), ("with t as (select 1) delete from stays", "readonly")],
)
def test_a_sqlite_query_cannot_write(tmp_path, query, message):
    with closing(sqlite3.connect(tmp_path / "ward.db")) as connection:
        connection.execute("create table stays as select 1 as id")
    with pytest.raises(InputError, match=message):
        read_rows("sqlite:///ward.db", query, tmp_path)


def test_sql_server_receives_the_query_unwrapped(tmp_path, monkeypatch):
    """T-SQL allows neither `with` nor `order by` in a subquery. SQLite stands in for the server."""
    sqlite3.connect(tmp_path / "ward.db").close()
    statements, execute_query = [], database.execute_query

    def execute_on_sqlite(url, statement, base_directory):
        statements.append(statement)
        return execute_query(sqlalchemy.make_url("sqlite:///ward.db"), statement, base_directory)

    monkeypatch.setattr(database, "execute_query", execute_on_sqlite)
    query = "-- all stays\nwith stays as (select 1 as id) select id from stays order by id"
    assert read_rows("mssql+pyodbc:///registry", query, tmp_path) == [("1",)]
    assert set(statements) == {query}
