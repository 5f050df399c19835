"""The definition of a feature, as a study file or a model file gives it. dbt computes its values."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from py_models.settings import Strict

Aggregate = Literal["first", "last", "min", "max", "mean", "sum", "count", "change", "slope"]
FeatureKind = Literal["aggregate", "codes", "sql", "bins"]
Window = Annotated[list[float | None], Field(min_length=2, max_length=2)]
CodePatterns = Annotated[list[Annotated[str, StringConstraints(pattern=r"[\w*?]")]], Field(min_length=1)]

_WINDOW_KEYS = ("window_hours", "window_days", "scope", "since_index")
_KEYS_BY_KIND: dict[FeatureKind, tuple[str, ...]] = {
    "sql": ("sql", "unit"),
    "codes": ("codes", "code_system", "aggregate", *_WINDOW_KEYS),
    "bins": ("bins", "variable"),
    "aggregate": ("aggregate", "variable", *_WINDOW_KEYS),
}
_MAX_WINDOW_DAYS = 80_000


class FeatureDefinition(Strict):
    """One of: an `aggregate` of `variable` in a window, `codes` in a window, a `sql` expression, or `bins`."""

    variable: str | None = None
    aggregate: Aggregate | None = None
    codes: CodePatterns | Annotated[dict[str, CodePatterns], Field(min_length=1)] | None = None
    code_system: str | None = None
    window_hours: Window | None = None
    window_days: Window | None = None
    scope: Literal["stay", "prior_stays", "person"] | None = None
    since_index: bool = False  # the window starts no earlier than the index time
    sql: str | None = None
    bins: Annotated[list[float], Field(min_length=1)] | None = None
    unit: str | None = None
    description: str | None = None

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        if not any(getattr(self, kind) for kind in _KEYS_BY_KIND):
            raise ValueError("a feature needs one of the keys aggregate, codes, sql and bins")
        for key, value in self:
            if value and key not in (*_KEYS_BY_KIND[self.kind], "description"):
                raise ValueError(f"'{key}' does not go with '{self.kind}'; define a second feature that reads this one")
        if self.kind in ("aggregate", "bins") and self.variable is None:
            raise ValueError("the key 'variable' is missing")
        if self.bins and any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("bins must be in increasing order")
        if self.codes and isinstance(self.codes, list) == (self.code_system is None):
            raise ValueError("give a list of codes with its code_system, or codes: {icd9: [...], icd10: [...]}")
        if self.codes and self.aggregate not in (None, "count"):
            raise ValueError("the only aggregate of codes is count")
        return self

    @model_validator(mode="after")
    def _validate_window(self) -> Self:
        if self.window_hours and self.window_days:
            raise ValueError("give window_hours or window_days, not both")
        start, end = self.get_window_seconds()
        if start is not None and end is not None and start > end:
            raise ValueError("the window starts after it ends; earlier times are negative, as in [-24, 0]")
        if max(abs(start or 0), abs(end or 0)) > _MAX_WINDOW_DAYS * 86400:
            raise ValueError("the window is too long; write null for no limit")
        if self.since_index and self.scope == "prior_stays":
            raise ValueError("since_index leaves no record of prior_stays")
        return self

    @property
    def kind(self) -> FeatureKind:
        return next(kind for kind in _KEYS_BY_KIND if getattr(self, kind))

    @property
    def has_window(self) -> bool:
        return self.kind in ("aggregate", "codes")

    @property
    def needs_prediction_time(self) -> bool:
        """Whether the value depends on the time at which it is computed, and not only on other values."""
        return self.has_window or "hours_from_index" in (self.sql or "").lower()

    @property
    def reads_later_records(self) -> bool:
        end = self.get_window_seconds()[1]
        return end is None or end > 0

    @property
    def slope_time_unit(self) -> str | None:
        if self.aggregate != "slope":
            return None
        return "day" if self.window_days else "hour"

    def get_window_seconds(self) -> tuple[int | None, int | None]:
        """Return the window's start and end from the prediction time. None is no limit."""
        start, end = self.window_days or self.window_hours or (None, 0)
        factor = 86400 if self.window_days else 3600
        return None if start is None else round(start * factor), None if end is None else round(end * factor)

    def list_code_patterns(self) -> list[tuple[str, str]]:
        """Return each (code system, pattern), sorted."""
        by_system = self.codes if isinstance(self.codes, dict) else {str(self.code_system): self.codes or []}
        return sorted({(system, pattern) for system, patterns in by_system.items() for pattern in patterns})

    def get_comparison_key(self) -> tuple[Any, ...]:
        """Return a value that is equal for two spellings of one definition, such as 24 hours and 1 day."""
        window = (self.get_window_seconds(), self.scope, self.since_index, self.slope_time_unit)
        return self.variable, self.aggregate, self.list_code_patterns(), self.sql, self.bins, window
