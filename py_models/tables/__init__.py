"""One declaration for each table that an analysis returns. Importing a module adds its tables to `TABLES`."""

from py_models.tables import alerts, cohorts, effects, fits, performance, unpublished
from py_models.tables.table import TABLES

__all__ = ["TABLES", "alerts", "cohorts", "effects", "fits", "performance", "unpublished"]
