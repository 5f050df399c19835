"""An outcome in the study file."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from ingest.documents import Document
from ingest.errors import format_suggestion
from ingest.mappings import Texts
from py_models.settings import Strict

LAST_DAY = 3650
INDEX = "index"


class OutcomeDefinition(Strict):
    variable: str | None = None
    worst_to_best: Texts = []
    event: Texts = []
    within_days: Annotated[float, Field(gt=0)] | None = None
    within_hours: Annotated[float, Field(gt=0)] | None = None
    in_hospital: bool = False
    competing_events: Texts = []
    status_on_day: Annotated[int, Field(ge=0, le=LAST_DAY)] | None = None
    at_least: float | None = None
    # Days in a state: between events, or at a WHO level or above.
    days_from: Texts = []
    until: Texts = []
    days_at_least: Annotated[int, Field(ge=1, le=9)] | None = None
    more_than: Annotated[float, Field(ge=0)] | None = None
    free_days: bool = False
    # Other outcomes. The warehouse checks these names, since it knows the standard ones.
    any_of: Texts = []
    among: str | None = None

    @property
    def window_days(self) -> float | None:
        return self.within_days if self.within_hours is None else self.within_hours / 24

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.within_days is not None and self.within_hours is not None:
            raise ValueError("give 'within_days' or 'within_hours', not both")
        has_window = self.window_days is not None or self.in_hospital
        is_duration = bool(self.days_from or self.until or self.days_at_least)
        is_window = bool(self.event) or (has_window and not is_duration)
        if (
            sum([self.variable is not None, self.status_on_day is not None, is_window, is_duration, bool(self.any_of)])
            != 1
        ):
            raise ValueError(
                "give one of: 'variable'; 'status_on_day'; 'event' with 'within_days' or 'in_hospital'; "
                "'days_from' with 'until'; 'days_at_least'; or 'any_of'"
            )
        if self.event and not has_window:
            raise ValueError("an event needs a window: add 'within_days: N', 'within_hours: N' or 'in_hospital: true'")
        if is_window and not self.event and self.at_least is None:
            raise ValueError("say what must happen in the window: add 'event', or 'at_least' for a WHO level")
        if self.competing_events and not is_window:
            raise ValueError(
                "competing_events needs 'event' or 'at_least' with 'within_days' or 'in_hospital'; "
                "for 'any_of', add it to each part"
            )
        if self.at_least is not None and (is_duration or self.any_of):
            raise ValueError("at_least goes with a variable, a status or a window; for a count of days use 'more_than'")
        if self.variable is None and self.at_least is not None and self.at_least not in range(1, 11):
            raise ValueError("at_least must be a WHO level from 1 to 10")
        if self.worst_to_best and (self.variable is None or self.at_least is not None):
            raise ValueError("worst_to_best goes with 'variable' alone")
        if len(self.worst_to_best) == 1 or len(set(self.worst_to_best)) < len(self.worst_to_best):
            raise ValueError("worst_to_best must list two or more levels, each once")
        if is_duration:
            self._check_duration()
        elif self.more_than is not None or self.free_days:
            raise ValueError("more_than and free_days are about a count of days; add 'days_from' or 'days_at_least'")
        return self

    @property
    def scale(self) -> str:
        """The kind of value that the outcome has."""
        if self.worst_to_best:
            return f"{len(self.worst_to_best)} ordered levels"
        if self.status_on_day is not None and self.at_least is None:
            return "a WHO level"
        if (self.days_from or self.days_at_least) and self.more_than is None:
            return "a count of free days" if self.free_days else "a count of days"
        return "yes or no"

    def _check_duration(self) -> None:
        if bool(self.days_from) != bool(self.until) or bool(self.days_from) == bool(self.days_at_least):
            raise ValueError(f"give either 'days_from' (events, or '{INDEX}') with 'until', or 'days_at_least'")
        if both := set(self.days_from) & set(self.until):
            raise ValueError(f"'{min(both)}' cannot both start and end the count of days")
        if self.window_days is None and not self.in_hospital and self.days_from != [INDEX]:
            raise ValueError("a count of days needs a window: add 'within_days: N' or 'in_hospital: true'")
        if (self.free_days or self.days_at_least) and (
            self.in_hospital or self.window_days not in range(1, LAST_DAY + 1)
        ):
            raise ValueError("free_days and days_at_least need a whole number of 'within_days', and no 'in_hospital'")
        if self.more_than is not None and self.free_days:
            raise ValueError("more_than goes with days in a state, and not with free_days")
        if self.more_than is not None and self.window_days is not None and self.more_than >= self.window_days:
            raise ValueError("nobody can have more days than the window holds; lower more_than or raise within_days")


def check_restated_outcomes(
    document: Document,
    dataset: str,
    restated: Mapping[str, OutcomeDefinition],
    outcomes: Mapping[str, OutcomeDefinition],
) -> None:
    """Check that each outcome that `dataset` has `restated` is one of `outcomes`, with the same scale and horizon."""
    for name, own in restated.items():
        key = ("datasets", dataset, "outcomes", name)
        if name not in outcomes:
            hint = format_suggestion(name, outcomes)
            raise document.create_error(key, f"the study's 'outcomes' has no '{name}' to restate. {hint}")
        shared = outcomes[name]
        if own.scale != shared.scale:
            raise document.create_error(key, f"this is {own.scale}, but the study's {name} is {shared.scale}.")
        # A variable or a composite states no horizon of its own.
        has_horizons = not any(item.variable or item.any_of for item in (own, shared))
        horizons = {(item.window_days or item.status_on_day, item.in_hospital) for item in (own, shared)}
        if has_horizons and len(horizons) > 1:
            raise document.create_error(key, f"this must have the same horizon as the study's {name}.")
        if own.among != shared.among:
            raise document.create_error(key, f"this must have the same 'among' as the study's {name}.")
