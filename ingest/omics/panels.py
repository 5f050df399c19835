"""Checks each plate's features, and joins the plates of a panel into one matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import polars as pl

from ingest.errors import InputError, format_suggestion
from ingest.omics.entries import OmicsEntry
from ingest.omics.long_tables import read_long_table
from ingest.omics.matrices import read_matrices
from ingest.omics.olink import read_olink
from ingest.omics.olink_assays import align_assay_names, collect_olink_ids, get_protein
from ingest.omics.plates import Plate, Readings, check_density, check_same_unit, format_list
from ingest.readers.source import normalize_heading

_MAX_REJECTED_FRACTION = 0.05


@dataclass(frozen=True)
class Panel:
    name: str
    plates: list[Plate]
    features: list[str]
    readings: Readings  # (features, runs), with the plates' runs concatenated
    limits: Readings | None

    def collect_units(self) -> dict[str, str]:
        """Return the unit of each feature whose files state one. Stop where they state two."""
        stated: dict[str, list[tuple[str, str]]] = {}
        for plate in self.plates:
            for feature in filter(plate.units.__contains__, plate.features if plate.units else ()):
                stated.setdefault(feature.lower(), []).append((plate.location, plate.units[feature]))
        features = [feature for feature in self.features if feature.lower() in stated] if stated else []
        for feature in features:
            check_same_unit(feature, stated[feature.lower()])
        return {feature: stated[feature.lower()][0][1] for feature in features}

    def collect_notes(self) -> list[str]:
        notes = [note for plate in self.plates for note in plate.notes]
        ids = collect_olink_ids(self.plates)
        if changed := [f"{feature} ({' and '.join(item)})" for feature, item in ids.items() if len(item) > 1]:
            notes.append(
                f"On the panel {self.name}, Olink's assay of these proteins differs between samples, so their values "
                f"may not be comparable: {format_list(changed)}."
            )
        return notes


def read_panels(entry: OmicsEntry) -> list[Panel]:
    by_panel: dict[str, list[Plate]] = {}
    for plate in _read_plates(entry):
        by_panel.setdefault(plate.panel, []).append(plate)
    for name, plates in list(by_panel.items()):
        selected = (_select_features(entry, plate) for plate in align_assay_names(plates))
        by_panel[name] = [plate for plate in selected if plate.features]
        for plate in by_panel[name]:
            _check_unique_features(plate)
    for key in ("exclude", "names"):
        for name in getattr(entry.table, key):
            if normalize_heading(name) not in entry.seen:
                raise entry.create_error(
                    (key,), f"there is no column or feature '{name}'. {format_suggestion(name, entry.seen.values())}"
                )
    if not any(by_panel.values()):
        raise entry.create_error((), "no feature is left to read.")
    panels = [_join_plates(entry, name, plates) for name, plates in by_panel.items() if plates]
    for panel in panels:
        _check_rejected_fraction(panel)
        if entry.table.below_lod != "keep" and any(plate.limits is None for plate in panel.plates):
            raise entry.create_error(("below_lod",), f"the panel {panel.name} has results with no limit of detection.")
    return panels


def _read_plates(entry: OmicsEntry) -> Iterator[Plate]:
    if entry.table.layout.startswith("samples_in_"):
        yield from read_matrices(entry)
        return
    for name in entry.list_file_names():
        yield from (read_olink if entry.table.layout == "olink" else read_long_table)(entry, name)


def _select_features(entry: OmicsEntry, plate: Plate) -> Plate:
    """Apply `exclude`, which matches a feature's name, OlinkID or protein, or `panel.name` for one panel's copy."""
    excluded = entry.find_excluded(plate.features)
    for feature in plate.features if entry.table.layout == "olink" else ():
        aliases = [feature, get_protein(plate, feature), *plate.olink_ids.get(feature, ())]
        if entry.find_excluded([*aliases, *(f"{plate.panel}.{item}" for item in aliases)]):
            excluded.add(feature)
    plate = plate.drop_features(excluded)
    plate = plate.rename_features({name: normalize("NFC", name) for name in plate.features if not name.isascii()})
    if not (names := {normalize_heading(name): new for name, new in entry.table.names.items()}):
        return plate
    keys = list(map(normalize_heading, plate.features))
    entry.seen.update(zip(keys, plate.features, strict=True))
    return plate.rename_features(
        {name: names[key] for name, key in zip(plate.features, keys, strict=True) if key in names}
    )


def _check_unique_features(plate: Plate) -> None:
    names = pl.Series(plate.features)
    if len(repeated := names.filter(names.str.to_lowercase().is_duplicated()).unique(maintain_order=True)):
        others = f" (also {', '.join(repeated[1:6])})" if len(repeated) > 1 else ""
        raise InputError(
            f"{plate.location} has more than one feature named '{repeated[0]}'{others}; "
            "give each its own name, or list the name under 'exclude'."
        )


def _check_rejected_fraction(panel: Panel) -> None:
    rejected = pl.concat(
        plate.rejected.select("feature", "source_row", "source_column", "written", place=pl.lit(plate.location))
        for plate in panel.plates
    )
    n_runs = panel.readings.shape[1]
    counts = rejected.group_by("feature", maintain_order=True).agg(pl.all().first(), n=pl.len())
    if len(invalid := counts.filter(pl.col("n") > _MAX_REJECTED_FRACTION * n_runs)):
        first = invalid.row(0, named=True)
        others = f" So do these features: {', '.join(invalid['feature'][1:9])}." if len(invalid) > 1 else ""
        raise InputError(
            f"{first['place']}, row {first['source_row']}, column '{first['source_column']}': '{first['written']}' "
            f"cannot be a reading. '{first['feature']}' has {first['n']} such values in {n_runs}, and the limit is "
            f"{_MAX_REJECTED_FRACTION:.0%}.{others} List what is not a feature under 'exclude', "
            "and codes under 'missing'."
        )


def _join_plates(entry: OmicsEntry, name: str, plates: list[Plate]) -> Panel:
    first = plates[0]
    if len(plates) == 1:
        return Panel(name, plates, first.features, first.readings, first.limits)
    feature_indices: dict[str, int] = {}
    features: list[str] = []
    for plate in plates:
        if (
            feature_indices
            and not entry.table.is_cq
            and not any(item.lower() in feature_indices for item in plate.features)
        ):
            problem = (
                f"{plate.location} shares no feature with {first.location}; give each its own entry and assay name."
            )
            raise entry.create_error(("file",), problem)
        for feature in plate.features:
            if feature_indices.setdefault(feature.lower(), len(feature_indices)) == len(features):
                features.append(feature)
    run_count, reading_count = sum(len(plate.runs) for plate in plates), sum(plate.readings.size for plate in plates)
    check_density(f"The files of {entry.table.assay}", len(features), run_count, reading_count)

    def concatenate_runs(parts: Sequence[Readings | None]) -> Readings:
        ends = np.cumsum([len(plate.runs) for plate in plates])
        joined = np.full((len(features), ends[-1]), np.nan, np.float32)
        for plate, part, end in zip(plates, parts, ends, strict=True):
            if part is not None:
                joined[[feature_indices[item.lower()] for item in plate.features], end - len(plate.runs) : end] = part
        return joined

    limits = [plate.limits for plate in plates]
    has_limits = any(item is not None for item in limits)
    readings = concatenate_runs([plate.readings for plate in plates])
    return Panel(name, plates, features, readings, concatenate_runs(limits) if has_limits else None)
