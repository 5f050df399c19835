"""The keys that the marts enforce, so that the statistics are tested against the same ones."""

from py_models.tables import TABLES


def load_grains(tables):
    """Each table's key after `analysis`. `tables` is their names, separated by spaces."""
    return {table: TABLES[table].grain for table in tables.split()}
