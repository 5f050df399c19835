"""The tables that an open warehouse has, whichever version built it."""

import duckdb

from wardhouse.tables.upgrade import REPLACED_MARTS, UPGRADED_DATABASE

# By qualified table name, the comment of each column. The table's own comment is under "".
Catalog = dict[str, dict[str, str]]

_COMMENTS_SQL = """
    select schema_name || '.' || table_name, map(list(column_name), list(coalesce(comment, '')))
    from (from duckdb_columns() union all by name select *, '' as column_name from duckdb_tables())
    where database_name = coalesce(?, current_database()) and schema_name in ('core', 'marts', 'audit')
    group by 1
"""


def read_catalog(connection: duckdb.DuckDBPyConnection) -> Catalog:
    """Return the published tables in order of name. Where `upgrade_marts` merged marts, only the merged are listed."""
    stored, upgraded = (
        dict(connection.execute(_COMMENTS_SQL, [name]).fetchall()) for name in (None, UPGRADED_DATABASE)
    )
    replaced = {f"marts.{name}" for name in REPLACED_MARTS} if upgraded else set()
    return {name: comments for name, comments in sorted((stored | upgraded).items()) if name not in replaced}
