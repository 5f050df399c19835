import duckdb
import pytest

from ingest.omics.row_groups import GROUP_ROWS, use_small_row_groups


def test_only_the_one_table_gets_small_row_groups_and_keeps_them(tmp_path):
    settings = "select current_setting('force_compression'), current_setting('preserve_insertion_order')"
    with duckdb.connect(tmp_path / "it's.duckdb", config={"threads": 1}) as connection:
        before = connection.sql(settings).fetchall()
        with use_small_row_groups(connection, "it's"):
            connection.execute(f"create table lists as select [range] from range({3 * GROUP_ROWS})")
        connection.execute(f"create table other as from range({3 * GROUP_ROWS}); checkpoint")
        groups = "select count(distinct row_group_id) from pragma_storage_info(?)"
        assert [connection.execute(groups, [name]).fetchall() for name in ("lists", "other")] == [[(3,)], [(1,)]]
        assert connection.sql(settings).fetchall() == before


@pytest.mark.parametrize("is_read_only", [True, False])
def test_a_source_with_large_row_groups_is_read_whole_and_keeps_its_access_mode(tmp_path, is_read_only):
    with duckdb.connect(tmp_path / "source.duckdb") as connection:
        connection.execute("create table numbers as from range(150000); delete from numbers where range % 3 = 0")
    with duckdb.connect(tmp_path / "target.duckdb") as connection:
        connection.execute(f"attach '{tmp_path / 'source.duckdb'}' (read_only {is_read_only})")
        with use_small_row_groups(connection, "target", "source", "absent"):
            connection.execute("create table numbers as from source.numbers")
        expected = [(100_000, sum(number for number in range(150_000) if number % 3))]
        for database in ("source", "target"):
            assert connection.sql(f"select count(*), sum(range) from {database}.numbers").fetchall() == expected
        modes = connection.sql("select database_name, readonly from duckdb_databases() where not internal")
        assert dict(modes.fetchall()) == {"source": is_read_only, "target": False}
