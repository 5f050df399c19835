"""An `omics` entry in the study file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ingest.mappings import Name, TableMapping, Text, Texts

# A sample's attributes in a file or sample sheet. Each is a study-file key that names a column.
LABELS = ("sample", "id", "time", "day", "timepoint", "batch")


class SampleSheet(TableMapping):
    sample: Text
    id: Text
    time: Text | None = None
    day: Text | None = None
    timepoint: Text | None = None
    batch: Text | None = None


class OmicsMapping(TableMapping):
    assay: Name
    layout: Literal["samples_in_rows", "samples_in_columns", "long", "olink", "cfx"] = "samples_in_rows"
    values: Literal["as_is", "counts", "cq"] = "as_is"
    sample: Text | None = None
    time: Text | None = None
    day: Text | None = None
    on_day: int | None = None
    timepoint: Text | None = None
    batch: Text | None = None
    samples: SampleSheet | None = None
    feature: Text | None = None
    value: Text | None = None
    first_feature: Text | None = None
    last_feature: Text | None = None
    exclude: Texts = []
    names: dict[str, Text] = {}
    missing: Texts = []
    baseline: Text | None = None
    unknown_patients: Literal["ignore"] | None = None
    repeats: Literal["first", "last", "mean"] | None = None
    qc_warnings: Literal["keep", "drop"] = "keep"
    below_lod: Literal["keep", "missing", "lod"] = "keep"
    min_library_size: Annotated[float, Field(ge=0)] | None = None
    reference_genes: Texts = []
    non_detects: Literal["missing"] | Annotated[float, Field(ge=20, le=60)] | None = None

    @property
    def is_cq(self) -> bool:
        return self.values == "cq" or self.layout == "cfx"

    @property
    def is_dated(self) -> bool:
        return self.on_day is not None or self._has_label("time") or self._has_label("day")

    @property
    def has_clock_times(self) -> bool:
        return self._has_label("time")

    def _has_label(self, label: str) -> bool:
        return bool(getattr(self, label) or getattr(self.samples, label, None))

    @model_validator(mode="after")
    def _check_layout_keys(self) -> Self:
        if not self.file:
            raise ValueError("omics are read from files; give 'file'")
        unused = {
            "samples_in_rows": ("feature", "value"),
            "samples_in_columns": (*LABELS, "value", "first_feature", "last_feature"),
        }.get(self.layout, ("first_feature", "last_feature"))
        for key in (*unused, *(() if self.layout == "olink" else ("qc_warnings", "below_lod"))):
            if key in self.model_fields_set:
                raise ValueError(f"'{key}' does not go with the layout {self.layout}")
        if self.layout == "long" and not (self.feature and self.value and (self.id or self.sample)):
            raise ValueError("a long table needs 'feature', 'value', and 'id' or 'sample'")
        if self.layout in ("olink", "cfx") and self.values not in ("as_is", "cq" if self.layout == "cfx" else ""):
            raise ValueError(f"the layout {self.layout} does not hold {self.values}")
        if self.min_library_size is not None and self.values != "counts":
            raise ValueError("'min_library_size' needs 'values: counts'")
        if self.is_cq != bool(self.reference_genes) or (self.non_detects and not self.is_cq):
            raise ValueError("Cq values need 'reference_genes'; that key and 'non_detects' need 'values: cq'")
        return self

    @model_validator(mode="after")
    def _check_sample_keys(self) -> Self:
        if self.samples:
            if self.id:
                raise ValueError("with a sample sheet, name this file's column of sample ids as 'sample', not 'id'")
            for label in ("timepoint", "batch"):
                if getattr(self, label) and getattr(self.samples, label):
                    raise ValueError(f"give '{label}' here or under 'samples', not both")
        elif self.sample and not self.id:
            raise ValueError("add 'id', or a sample sheet under 'samples', to tie each sample to its patient")
        dates = [getattr(table, key, None) for table in (self, self.samples) for key in ("time", "day", "on_day")]
        if sum(item is not None for item in dates) > 1:
            raise ValueError("give only one of time, day and on_day, here or under 'samples'")
        if self._has_label("timepoint") and not self.is_dated and not self.baseline:
            raise ValueError("add 'baseline:' to say which time point is the baseline")
        if self.baseline and not self._has_label("timepoint"):
            raise ValueError("'baseline' names a time point, so 'timepoint' must name their column")
        return self
