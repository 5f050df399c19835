"""A dataset in the study file: its tables, and the rules that it declares."""

from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field, field_validator

from ingest.errors import check_known
from ingest.mappings import (
    CodedRecordMapping,
    DateRules,
    EventMapping,
    MeasurementMapping,
    Name,
    PatientMapping,
    RecordMapping,
    SourceMapping,
    StatusMapping,
    Text,
    as_list,
)
from ingest.omics.mapping import OmicsMapping
from ingest.outcome_definitions import OutcomeDefinition
from py_models.model.features import FeatureDefinition
from py_models.settings import ModelName


class Dataset(DateRules):
    sources: dict[Name, SourceMapping] = {}
    patients: PatientMapping
    measurements: Annotated[list[MeasurementMapping], BeforeValidator(as_list)] = []
    coded_records: Annotated[list[CodedRecordMapping], BeforeValidator(as_list)] = []
    events: Annotated[list[EventMapping], BeforeValidator(as_list)] = []
    status: Annotated[list[StatusMapping], BeforeValidator(as_list)] = []
    omics: Annotated[list[OmicsMapping], BeforeValidator(as_list)] = []
    default_values: dict[str, Text] = {}
    outcomes: dict[Name, OutcomeDefinition] = {}
    features: dict[Name, FeatureDefinition] = {}
    synthetic: bool = False
    source_of: list[ModelName] = []
    time_zone: str | None = None
    baseline_window_hours: Annotated[float, Field(ge=0)] = 24
    after_follow_up: Literal["event_free", "censored"] | None = None
    missed_days: Literal["unknown", "carry_forward"] | None = None
    level_after_discharge: Annotated[int, Field(ge=0, le=3)] | None = None

    @field_validator("time_zone")
    @classmethod
    def _check_time_zone(cls, zone: str) -> str:
        return check_known("time zone", zone, sorted(available_timezones()))

    @field_validator("sources")
    @classmethod
    def _check_source_names(cls, sources: dict[str, SourceMapping]) -> dict[str, SourceMapping]:
        if len(set(map(str.lower, sources))) < len(sources):
            raise ValueError("two names differ only in case, which SQL ignores")
        return sources

    def list_record_tables(self) -> list[tuple[tuple[str, int], RecordMapping]]:
        kinds = ("measurements", "coded_records", "events", "status")
        return [((kind, i), table) for kind in kinds for i, table in enumerate(getattr(self, kind))]
