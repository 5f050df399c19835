"""Repeated exports to a real PostgreSQL server, into tables that an administrator has since configured."""

import duckdb
import pytest

from tests.postgres import PASSWORD, PASSWORD_VARIABLE, connect_as_owner, postgres_url  # noqa: F401
from wardhouse.export import postgres
from wardhouse.export.contents import select_tables
from wardhouse.failures import CommandError

ROWS = "select * from (values ('North', 1), ('South', 2)) as rows(site, n)"
SECURITY_STATE = """
    select relrowsecurity, relforcerowsecurity, (select count(*) from pg_policy where polrelid = pg_class.oid)
    from pg_class where oid = 'wardhouse.stays'::regclass
"""


@pytest.fixture
def server(postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with connect_as_owner(postgres_url) as connection:
        yield connection
        connection.execute("drop publication if exists feed; drop schema if exists wardhouse cascade")


@pytest.fixture
def export_table(postgres_url):  # noqa: F811
    def export_query(query, name="stays"):
        with duckdb.connect() as connection:
            connection.execute(f"create schema marts; create table marts.{name} as {query}")
            tables = select_tables(connection, [], True, 1)
            postgres.copy_to_postgres(tables, postgres_url.replace("postgresql:", "postgres:"), "wardhouse")

    return export_query


def test_row_security_survives_changed_columns_and_an_export_without_the_table(server, export_table):
    export_table(f"select *, 0 as removed from ({ROWS})")
    server.execute("""
        alter table wardhouse.stays enable row level security, force row level security;
        create policy north on wardhouse.stays using (site = 'North')
    """)
    export_table(f"select true as added, n / 2 as n, site from ({ROWS})")
    assert server.execute(SECURITY_STATE).fetchone() == (True, True, 1)
    assert server.execute("table wardhouse.stays").fetchall() == [("North", 0.5, True)]

    export_table(ROWS, name="other")
    assert server.execute("table wardhouse.stays").fetchall() == []
    export_table(ROWS)
    assert server.execute(SECURITY_STATE).fetchone() == (True, True, 1)
    server.execute("alter table wardhouse.stays no force row level security")
    assert server.execute("table wardhouse.stays order by n").fetchall() == [("North", 1), ("South", 2)]


def test_a_table_stays_in_its_publication(server, export_table):
    export_table(ROWS)
    server.execute("create publication feed for table wardhouse.stays")
    export_table(f"select *, true as added from ({ROWS}) where n = 2")
    assert server.execute("table wardhouse.stays").fetchall() == [("South", 2, True)]
    assert server.execute("select tablename from pg_publication_tables").fetchall() == [("stays",)]

    # A truncate would not reach these subscribers, which would then hold both exports' rows.
    server.execute("alter publication feed set (publish = 'insert, delete')")
    with pytest.raises(CommandError, match="REPLICA IDENTITY"):
        export_table(ROWS)
    server.execute("alter table wardhouse.stays replica identity full")
    export_table(ROWS)
    assert server.execute("select count(*) from wardhouse.stays").fetchone() == (2,)


def test_a_reader_blocks_only_a_change_of_columns_and_only_until_the_timeout(server, export_table, monkeypatch):
    monkeypatch.setattr(postgres, "LOCK_TIMEOUT", "50ms")
    export_table(ROWS)
    with server.transaction():
        server.execute("table wardhouse.stays")
        export_table(f"{ROWS} where n = 1")
        with pytest.raises(CommandError, match=r"Nothing was exported.*lock timeout"):
            export_table("select 1 as other")
    assert server.execute("table wardhouse.stays").fetchall() == [("North", 1)]


def test_system_column_names_get_an_underscore(server, export_table):
    for _ in range(2):
        export_table("select 1 as cmax, 2 as xmin, 3 as xmin_")
    assert server.execute("select cmax_, xmin__, xmin_ from wardhouse.stays").fetchall() == [(1, 2, 3)]
    described = server.execute("select column_name from wardhouse.descriptions where column_name is not null")
    assert {name for (name,) in described} == {"cmax_", "xmin__", "xmin_"}
