"""Runs a drafted query on the samples of its sources, so that its result is drafted like any file."""

import re
import textwrap
from collections.abc import Mapping
from functools import cache

import duckdb
import polars as pl

from ingest.drafting.draft import DatasetDraft, DraftEntry
from ingest.drafting.samples import TableSample
from ingest.errors import InputError
from py_models.model.sql import quote_identifier


def query_samples(query: str, sources: Mapping[str, TableSample]) -> TableSample:
    """Return the result of `query`, as text. Its inputs are those of `sources` that it selects from or joins."""
    query = textwrap.dedent(query).strip()
    # A subquery is indented, so the first name at the start of a line is the main table's.
    names = re.findall(r'(?m)^from "?(\w+)', query) + re.findall(r'\b(?:from|join) "?(\w+)', query)
    inputs = {name: sources[name] for name in names if name in sources}
    with duckdb.connect(config={"enable_external_access": False}) as connection:
        for name, sample in inputs.items():
            connection.register(name, sample.rows.to_arrow())
        try:
            rows = pl.DataFrame(
                connection.sql(query).select("nullif(columns(*)::varchar, '') as '\\0'").to_arrow_table()
            )
        except duckdb.Error as error:
            raise InputError(
                f"the query on {', '.join(s.name for s in inputs.values())} fails: {str(error).splitlines()[0]}"
            ) from None
    samples = list(reversed(inputs.values()))
    return TableSample(
        {"file": None, "sheet": None, "query": query},
        rows,
        samples[-1].reader,
        titles={column: title for sample in samples for column, title in sample.titles.items()},
        labels={column: labels for sample in samples for column, labels in sample.labels.items()},
        units={column: unit for sample in samples for column, unit in sample.units.items()},
        personal=frozenset(column for sample in samples for column in sample.personal),
        inputs=inputs,
    )


def draft_sources(draft: DatasetDraft) -> DraftEntry:
    """Draft the dataset's `sources`: the files that its queries read."""
    samples = {name: sample for table in draft.iterate_tables() for name, sample in table.sample.inputs.items()}
    return {
        name: {"file": sample.source["file"], "sheet": sheet}
        if (sheet := sample.source["sheet"])
        else sample.source["file"]
        for name, sample in samples.items()
    }


def format_identifier(name: str) -> str:
    """Return `name` as an SQL identifier, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in list_keywords()
    return name if is_plain else quote_identifier(name)


@cache
def list_keywords() -> frozenset[str]:
    """Return the SQL keywords that cannot be an unquoted name."""
    with duckdb.connect() as connection:
        rows = connection.sql("select keyword_name from duckdb_keywords() where keyword_category <> 'unreserved'")
        return frozenset(keyword for (keyword,) in rows.fetchall())
