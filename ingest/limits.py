"""A limit in the study file: bounds on a result, which are checked before a build is published."""

from typing import Literal, Self

from pydantic import model_validator

from py_models.settings import Strict


class Limit(Strict):
    """Keys that are left out match everything. A limit that matches nothing, or a NULL, is breached."""

    metric: str
    at_least: float | None = None
    at_most: float | None = None
    action: Literal["stop", "warn"] = "stop"
    analysis: str | None = None
    model: str | None = None
    dataset: str | None = None
    outcome: str | None = None
    evaluation: str | None = None
    subgroup: str = "all"
    variable: str | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("give at_least, at_most or both")
        if self.metric in ("patient_drop", "share_missing") and (self.at_most or 0) > 1:
            raise ValueError(f"{self.metric} is a share: write 10% as 0.1")
        return self
