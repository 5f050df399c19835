"""Olink's assays: one protein may have several, each with its OlinkID, and Olink may exclude or flag any of them."""

from collections.abc import Iterator, Sequence

import polars as pl

from ingest.files import SourceFile
from ingest.omics.labels import match_text
from ingest.omics.mapping import LABELS
from ingest.omics.numbers import MISSING_READINGS
from ingest.omics.plates import Plate, format_list


def clear_excluded_assays(file: SourceFile, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Return the `rows` of a long export with no value or QC flag for an excluded assay, and a note on such assays.

    Olink writes EXCLUDED in the place of the normalization or of a flag. Its flag NA means "not assessed".
    """
    if not (columns := [key for key in ("normalization", "assay_qc", "qc") if key in rows.columns]):
        return rows, []
    text = pl.first().str.to_lowercase()
    is_excluded = pl.any_horizontal(match_text(rows, key, text == "excluded") for key in columns)
    excluded = rows.filter(is_excluded)["feature"].unique(maintain_order=True)
    cleared = [pl.when(~is_excluded).then("value")]
    if "qc" in columns:
        cleared.append(pl.when(~is_excluded, ~match_text(rows, "qc", text.is_in(MISSING_READINGS))).then("qc"))
    note = f"In {file.name}, Olink excluded these assays, whose values are missing: {format_list(excluded)}."
    return rows.with_columns(cleared), [note] if len(excluded) else []


def describe_assay_warnings(file: SourceFile, rows: pl.DataFrame) -> list[str]:
    if "assay_qc" not in rows.columns:
        return []
    is_flagged = match_text(rows, "assay_qc", pl.first().str.contains("(?i)warn|fail"))
    flagged = rows.filter(is_flagged)["feature"].unique(maintain_order=True)
    note = f"In {file.name}, these assays are kept despite a QC warning: {format_list(flagged)}."
    return [note] if len(flagged) else []


def split_repeated_assays(rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """Return one panel's `rows` with a feature for each assay of a protein, and each feature's OlinkIDs.

    OlinkIDs that no sample has together are successive versions of one assay, and remain one feature.
    """
    if "olink_id" not in rows.columns:
        return rows, {}
    labels = [label for label in LABELS if label in rows.columns]
    id_count = pl.col("olink_id").drop_nulls().n_unique()
    candidates = _list_assays(rows).group_by("feature").agg(id_count).filter(pl.col("olink_id") > 1)
    samples = rows.join(candidates, "feature", how="semi").group_by("feature", *labels).agg(id_count)
    is_repeated = pl.col("feature").is_in(samples.filter(pl.col("olink_id") > 1)["feature"].implode())
    qualified = pl.concat_str("feature", "olink_id", separator="_", ignore_nulls=True).cast(pl.Categorical)
    if len(candidates):
        rows = rows.with_columns(feature=pl.when(is_repeated).then(qualified).otherwise("feature"))
    return rows, dict(_list_assays(rows).group_by("feature").agg(pl.col("olink_id").sort()).rows())


def _list_assays(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("feature", "olink_id").unique().drop_nulls()


def get_protein(plate: Plate, feature: str) -> str:
    """Return the name of `feature` without its OlinkID."""
    return next((feature.removesuffix(f"_{item}") for item in plate.olink_ids.get(feature, ())), feature)


def align_assay_names(plates: Sequence[Plate]) -> Iterator[Plate]:
    """A protein that has several assays on one of a panel's `plates` is named with its OlinkID on all of them."""
    qualified = {name for plate in plates for name in plate.olink_ids if get_protein(plate, name) != name}
    for plate in plates:
        names = {name: f"{name}_{ids[0]}" for name, ids in plate.olink_ids.items() if len(ids) == 1}
        yield plate.rename_features({name: new for name, new in names.items() if new in qualified})


def collect_olink_ids(plates: Sequence[Plate]) -> dict[str, list[str]]:
    """Return each feature's OlinkIDs on any of a panel's `plates`."""
    found: dict[str, set[str]] = {}
    for plate in plates:
        for feature in filter(plate.olink_ids.__contains__, plate.features if plate.olink_ids else ()):
            found.setdefault(feature, set()).update(plate.olink_ids[feature])
    return {feature: sorted(ids) for feature, ids in found.items()}
