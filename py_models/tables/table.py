"""A table's declaration: its columns, its grain, and the disclosure class of each column, which is its Python class."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import polars as pl

TEXT, REAL, INTEGER, BOOLEAN = "varchar", "double", "bigint", "boolean"
BOOLEAN_LIST = "boolean[]"


@dataclass(frozen=True)
class Column:
    """`data_type` is an SQL type. `default` is the value in a row that omits the column."""

    name: str
    description: str
    data_type: str = TEXT
    _: KW_ONLY
    default: str | bool | None = None
    is_key: bool = False

    def with_description(self, description: str) -> Self:
        return replace(self, description=description)


@dataclass(frozen=True)
class Label(Column):
    """A name, setting or grid position that depends on no patient's value. It is shared as it is."""


@dataclass(frozen=True)
class Key(Label):
    """A label that is part of the table's grain."""

    is_key: bool = True


@dataclass(frozen=True)
class PatientCount(Column):
    """A number of patients. It is masked if it is small, or if a small count could be derived from it."""

    data_type: str = INTEGER


@dataclass(frozen=True)
class Measure(Column):
    """A value computed from patients. It is masked or rounded where a count that it rests on is masked."""

    data_type: str = REAL


@dataclass(frozen=True)
class Share(Measure):
    """A proportion of patients, which gives a count when it is multiplied by its denominator."""


@dataclass(frozen=True)
class Identifier(Column):
    """A value that may identify a patient or give a masked count. It makes its whole table patient-level."""


@dataclass(frozen=True)
class Table:
    """`schema` is the warehouse schema that publishes the table, or None if it only passes between build steps."""

    name: str
    description: str
    columns: tuple[Column, ...]
    schema: str | None = "marts"

    @property
    def grain(self) -> list[str]:
        return [column.name for column in self.columns if column.is_key]

    @property
    def full_description(self) -> str:
        return f"{self.description} One row per {', '.join(self.grain)}."

    @property
    def is_patient_level(self) -> bool:
        return bool(self.list_columns(Identifier))

    def list_columns(self, disclosure_class: type[Column] = Column) -> list[str]:
        return [column.name for column in self.columns if isinstance(column, disclosure_class)]

    @cached_property
    def defaults(self) -> dict[str, str | bool]:
        return {column.name: column.default for column in self.columns if column.default is not None}

    @cached_property
    def polars_schema(self) -> "pl.Schema":
        import polars as pl  # not at module level, so that a command can read the declarations without loading it

        types = {TEXT: pl.String(), REAL: pl.Float64(), INTEGER: pl.Int64(), BOOLEAN: pl.Boolean()}
        types[BOOLEAN_LIST] = pl.List(pl.Boolean)
        return pl.Schema({column.name: types[column.data_type] for column in self.columns})


TABLES: dict[str, Table] = {}


def declare_table(name: str, description: str, *columns: Column, schema: str | None = "marts") -> Table:
    """Add a table that analyses may return to `TABLES`. The build adds its `analysis` and `is_synthetic` columns."""
    if name in TABLES:
        raise ValueError(f"The table {name} is already declared")
    TABLES[name] = Table(name, description, columns, schema)
    return TABLES[name]
