"""Opens matrices that the general readers cannot: R matrices, very wide text, and text with a blank first heading."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ingest.errors import InputError, format_suggestion, wrap_read_errors
from ingest.files import SourceFile
from ingest.omics.entries import OmicsEntry
from ingest.omics.grids import MIN_WIDE_COLUMNS
from ingest.readers.archives import open_decompressed
from ingest.readers.r_archives import decompress_r_file
from ingest.readers.source import Source, normalize_heading
from ingest.size_limits import MAX_ROW_BYTES, check_width

_R_SUFFIXES = (".rda", ".rdata", ".rds")


def open_matrix(entry: OmicsEntry, name: str, columns: Mapping[str, str]) -> SourceFile:
    """Open the matrix file `name`. `columns` maps study-file keys to the expected headings."""
    path = entry.study.directory / name
    if path.suffix.lower() in _R_SUFFIXES:
        return _open_r_matrix(entry, name, columns) or entry.open_file(name, columns)
    separator, header, first_row = _read_first_lines(entry, name)
    expected = columns or _find_header_marker(header, first_row)
    is_header = all(header.count(column) == 1 for column in expected.values()) and all(header[1:])
    if len(header) < MIN_WIDE_COLUMNS or not is_header or not _is_data_row(header, first_row):
        return entry.open_file(name, expected)

    # Searching 50 genome-wide rows for the header would take longer than reading the file.
    def read_columns(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        source = entry.open_file(name, expected or {"file": header[0]}).source
        yield from source.read(positions)
        notes[:] = source.notes

    notes: list[str] = []
    positions = {column: header.index(column) for column in columns.values()}
    return SourceFile(name, path, Source(header, 2, read_columns, separator=separator, notes=notes), positions)


def _find_header_marker(first_line: list[str], second_line: list[str]) -> dict[str, str]:
    """Return a heading that tells which row is the header, where the study file names no column.

    Without one, the header is the row with the most distinct cells, which a blank or repeated heading defeats.
    """
    if first_line and first_line[0].startswith("# Program:featureCounts"):
        return {"file": "Geneid"}
    is_header = all(first_line[1:]) and _is_data_row(first_line, second_line)
    counts = Counter(map(normalize_heading, first_line)) if is_header else Counter()
    return next(({"file": item} for item in first_line if item.strip() and counts[normalize_heading(item)] == 1), {})


def _is_data_row(header: list[str], row: list[str]) -> bool:
    return len(row) == len(header) > 1 and any(re.fullmatch(r"\s*-?[\d.,]*\d\S*", cell) for cell in row[1:])


def _read_first_lines(entry: OmicsEntry, name: str) -> tuple[str, list[str], list[str]]:
    """Return the separator and the cells of the first two lines; no cells unless it is plain text."""
    with wrap_read_errors(name), open_decompressed(entry.study.directory / name) as content:
        stream = io.BufferedReader(content)  # type: ignore[type-var]
        encoding = entry.table.encoding or "utf-8-sig"
        lines = [stream.readline(MAX_ROW_BYTES).decode(encoding, errors="replace").rstrip("\r\n") for _ in range(2)]
        if not lines[0] or any(mark in lines[0] for mark in "\0\r\ufffd") or "\r" in lines[1]:
            return "", [], []
        csv.field_size_limit(MAX_ROW_BYTES)
        # Names of metabolites hold commas, and those of protein groups semicolons; none holds a tab.
        separators = "\t" if "\t" in lines[0] else ",;"
        header, separator = max(
            ((next(csv.reader(lines[:1], delimiter=item)), item) for item in separators), key=lambda item: len(item[0])
        )
        check_width(len(header))
        return separator, header, next(csv.reader(lines[1:], delimiter=separator), [])


def _open_r_matrix(entry: OmicsEntry, name: str, declared: Mapping[str, str]) -> SourceFile | None:
    """Open an R matrix, or return None for any other object. Without column names, its first row is the header."""
    import rdata

    path = entry.study.directory / name
    with wrap_read_errors(name), warnings.catch_warnings(action="ignore"):
        content = rdata.read_rds(decompress_r_file(path), default_encoding="utf-8")
    objects = content if isinstance(content, dict) else {Path(name).stem: content}
    matrices = {str(key): item for key, item in objects.items() if "dim_0" in getattr(item, "coords", ())}
    if not matrices:
        return None
    selected = entry.table.sheet or (next(iter(matrices)) if len(matrices) == 1 else "")
    if selected not in matrices:
        raise InputError(f"{name}: name one of its matrices with 'sheet:'. {format_suggestion(selected, matrices)}")
    if declared:
        raise entry.create_error((), f"{name} is a matrix, labelled by its row and column names; name no column of it.")
    matrix = matrices[selected]
    skipped = int("dim_1" not in matrix.coords)
    header = matrix.to_numpy()[0] if skipped else matrix["dim_1"].to_numpy()
    columns = [matrix["dim_0"].to_numpy(), *np.asarray(matrix).T]

    def read_columns(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        yield [pa.array(columns[i][skipped:], from_pandas=True).cast(pa.string()) for i in positions]

    is_numeric = matrix.dtype.kind in "iuf"
    headings = pa.array(header).cast(pa.string()).to_pylist()
    return SourceFile(
        name, path, Source(["", *headings], 1 + skipped, read_columns, find_numbers=lambda _: is_numeric), {}
    )
