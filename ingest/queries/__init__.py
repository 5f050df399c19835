"""Tables that are DuckDB queries over a dataset's `sources`."""
