"""Reads Olink's NPX exports. A wide one has rows that describe the assays, then the samples, then the limits."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from ingest.errors import InputError, wrap_read_errors
from ingest.files import SourceFile
from ingest.omics.annotations import parse_unit
from ingest.omics.entries import OmicsEntry
from ingest.omics.labels import create_header_error, get_label_columns, read_text_columns, to_alphanumeric
from ingest.omics.long_tables import read_long_table
from ingest.omics.mapping import OmicsMapping
from ingest.omics.numbers import CellBlock, read_limits, read_numbers, starts_with_number, unify_decimal_mark
from ingest.omics.placeholders import remove_placeholders
from ingest.omics.plates import Plate, Readings, describe_rows, normalize_panel_name
from ingest.omics.summaries import is_summary_name
from ingest.readers.archives import make_seekable
from ingest.readers.footers import is_footer

_LIMIT_ROWS = ("lod", "maxlod", "platelod")
_METADATA_ROWS = (
    *("panel", "assay", "uniprotid", "uniprot", "olinkid", "unit", *_LIMIT_ROWS),
    *("missingdatafreq", "normalization", "assaywarning", "lloq", "uloq", "lowestquantifiablelevel", "platelql"),
)


def read_olink(entry: OmicsEntry, name: str) -> Iterator[Plate]:
    is_read = False
    for sheet in _list_sheets(entry, name):
        headings = entry.read_headings(name, ["Panel", "NPX"], sheet)
        if {"assay", to_alphanumeric(entry.table.value or "NPX")} <= headings.keys():
            yield from read_long_table(entry, name)
            return
        if next(filter(None, headings), "") == "panel":
            is_read = True
            yield from _read_wide(entry, entry.open_file(name, {"file": "Panel"}, sheet))
    if not is_read:
        raise InputError(
            f"{name} is not an Olink export: it has neither rows that start with Panel, Assay and OlinkID, "
            "nor columns headed SampleID, Assay and NPX."
        )


def _list_sheets(entry: OmicsEntry, name: str) -> list[str | None]:
    if entry.table.sheet or Path(name).suffix.lower() not in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return [entry.table.sheet]
    entry.read_headings(name, [])  # refuses a workbook that is past a size limit, before it is loaded below
    with wrap_read_errors(name):
        content = make_seekable(entry.study.directory / name)
        workbook = fastexcel.read_excel(content if isinstance(content, Path) else content.getvalue())
        return [
            sheet
            for sheet in workbook.sheet_names
            if workbook.load_sheet(sheet, header_row=None, dtypes="string").height
        ]


def _read_wide(entry: OmicsEntry, file: SourceFile) -> Iterator[Plate]:
    if declared := get_label_columns(entry.table):
        raise entry.create_error(
            (next(iter(declared)),), "a wide Olink export has no such column; use a sheet under 'samples'."
        )
    offset = file.positions["Panel"]
    header = file.source.header[offset:]
    # A panel's name may head only the first of its columns.
    headings: Iterator[str] = accumulate(header, lambda previous, current: current.strip() or previous)
    panels = list(map(normalize_panel_name, headings))
    cells = read_text_columns(file, {str(i): offset + i for i in range(len(panels))})
    kinds = pl.Series([to_alphanumeric(item or "") for item in cells["0"]], dtype=pl.String)

    def find_metadata_rows(*names: str) -> pl.DataFrame:
        return next((rows for name in names if len(rows := cells.filter(kinds == name))), cells.clear())

    if find_metadata_rows("assay").is_empty() or find_metadata_rows("olinkid").is_empty():
        raise InputError(f"{file.name}: below Panel, an Olink export has rows that start with Assay and OlinkID.")
    for kind in ("assay", "olinkid"):
        if (
            len(
                distinct := find_metadata_rows(kind).unique(pl.exclude("source_row"), keep="first", maintain_order=True)
            )
            > 1
        ):
            raise create_header_error(file, distinct["source_row"][1])
    assays, olink_ids = find_metadata_rows("assay").row(0), find_metadata_rows("olinkid").row(0)
    units = find_metadata_rows("unit").rows()[:1]
    measured = [i for i in range(1, len(panels)) if (olink_ids[i] or "").startswith("OID")]
    if not measured:
        raise InputError(f"{file.name}: no assay has an OlinkID, such as OID00482.")
    rows = cells.filter(~kinds.is_in(_METADATA_ROWS))
    positions = {str(i): offset + i for i in measured}
    has_number = rows.select(pl.any_horizontal(starts_with_number(pl.col(list(positions))))).to_series()
    is_text = pl.Series(
        [to_alphanumeric(item or "") in ("", "npxdata") or is_footer([item]) for item in rows["0"]], dtype=pl.Boolean
    )
    is_sample = ~is_summary_name(rows["0"]) & (has_number | ~is_text)
    samples, limit_rows = rows.filter(is_sample), find_metadata_rows(*_LIMIT_ROWS)
    notes = describe_rows(file, rows.filter(~is_sample)["source_row"], "summaries or other text")
    if samples.is_empty():
        raise InputError(f"{file.name}: there is a header, but no rows of samples.")
    numeric, mark = unify_decimal_mark(file, entry.table, pl.concat([samples, limit_rows]), positions)
    samples, limit_rows = numeric[: len(samples)], numeric[len(samples) :]
    for panel in dict.fromkeys(panels[i] for i in measured):
        indices = [i for i in measured if panels[i] == panel]
        counts = Counter(assays[i] for i in indices)
        columns = {
            str(i): f"{assays[i]}_{olink_ids[i]}" if counts[assays[i]] > 1 and assays[i] else assays[i] or olink_ids[i]
            for i in indices
        }
        # The panel's own columns sort last, and so override any that a single-panel sheet labels with another panel.
        is_only_panel = len(indices) == len(measured)
        labels = {
            label: pl.col(str(i))
            for label, heading in (("batch", "plateid"), ("qc", "qcwarning"))
            for i in sorted(range(1, len(panels)), key=[item == panel for item in panels].__getitem__)
            if to_alphanumeric(assays[i] or "") == heading
            and (panels[i] == panel or is_only_panel or not header[i].strip())
        }
        runs = samples.select("source_row", sample="0", **labels)
        values = samples.unpivot(list(columns), index="source_row", variable_name="column", value_name="written")
        numbers, rejected = read_numbers(CellBlock.from_texts(values["written"]), entry.table, mark)
        readings = numbers.reshape(len(columns), len(runs))
        codes = remove_placeholders(readings, entry.table)
        codes = codes.select(
            index=pl.col("feature") * len(runs) + pl.col("run"), written="written", is_placeholder=True
        )
        rejected = pl.concat([rejected, codes])
        feature = pl.col("column").replace_strict(columns, return_dtype=pl.String)
        locations = values[rejected["index"]].select("source_row", feature=feature, source_column=feature)
        plate_id = {"batch": labels["batch"]} if "batch" in labels else {}
        yield Plate(
            file,
            runs,
            list(columns.values()),
            readings,
            locations.hstack(rejected.drop("index")),
            panel,
            _build_limit_matrix(file, entry.table, mark, limit_rows.select("source_row", *columns, **plate_id), runs),
            notes,
            units={columns[str(i)]: unit for row in units for i in indices if (unit := parse_unit(row[i]))},
            olink_ids={columns[str(i)]: [olink_ids[i]] for i in indices},
        )


def _build_limit_matrix(
    file: SourceFile, table: OmicsMapping, mark: str, rows: pl.DataFrame, runs: pl.DataFrame
) -> Readings | None:
    """Return each run's limits of detection: its plate's if a row names it, else the highest, as in Olink's Max LOD."""
    if rows.is_empty():
        return None
    cells = rows.drop("batch", strict=False).unpivot(index="source_row", value_name="written")
    numbers = read_limits(file, table, mark, cells).reshape(-1, len(rows))
    limits = np.repeat(np.fmax.reduce(numbers, axis=1)[:, None], len(runs), axis=1)
    for index, plate_id in enumerate(rows["batch"] if "batch" in rows.columns else []):
        if plate_id:
            limits[:, runs["batch"].eq_missing(plate_id).to_numpy()] = numbers[:, [index]]
    return limits
