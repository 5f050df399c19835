"""SAS, Stata and SPSS files, with their value labels."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyreadstat

from ingest.errors import InputError
from ingest.file_fingerprints import find_label_catalogs
from ingest.readers.archives import get_disk_path, make_seekable, read_chunks
from ingest.readers.display_formats import apply_format, classify_format
from ingest.readers.source import Source
from ingest.readers.typed import as_text, stringify_label_keys
from ingest.size_limits import check_expansion

_NUMBER_BYTES = 8
_FAMILIES = {".xpt": "sas", ".sas7bdat": "sas", ".dta": "stata"}
_TRANSPORT_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(?:ER|V8)")
_TRANSPORT_MEMBER_BYTES, _TRANSPORT_RECORD_BYTES = 26, 80
_READERS = {
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
}


def open_labelled(path: Path, encoding: str | None) -> Source:
    suffix = path.suffix.lower()

    def read_file(**options: Any) -> Any:
        reader: Any = _READERS[suffix]
        try:
            return reader(
                make_seekable(path),
                output_format="dict",
                disable_datetime_conversion=True,
                **options,
                **({"encoding": encoding} if encoding else {}),
            )
        except pyreadstat.ReadstatError as error:
            raise UnicodeError if "encoding" in str(error) else error from None

    if suffix == ".xpt":
        _check_transport_file(path)
    _, metadata = read_file(metadataonly=True)
    header, family = metadata.column_names, _FAMILIES.get(suffix, "spss")
    display_formats = [metadata.original_variable_types.get(name) for name in header]
    is_number = [metadata.readstat_variable_types[name] != "string" for name in header]
    formats = metadata.value_labels or _read_sas_formats(path)
    labels = {
        i: stringify_label_keys(formats[name])
        for i, column in enumerate(header)
        if (name := metadata.variable_to_label.get(column)) in formats
    }

    def read_columns(columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        widths = (metadata.variable_storage_width.get(header[i]) or _NUMBER_BYTES for i in columns)
        check_expansion(get_disk_path(path).stat().st_size, (metadata.number_rows or 0) * sum(widths))
        values, _ = read_file(usecols=[header[i] for i in columns])
        # Stata's default type is single precision: as a double, its 38.1 is 38.099998 and falls in a lower band.
        types = {name: pa.float32() for name, kind in metadata.readstat_variable_types.items() if kind == "float"}
        arrays = {name: pa.array(cells, from_pandas=True) for name, cells in values.items()}
        arrays |= {name: a.cast(types[name]) for name, a in arrays.items() if name in types and a.type == pa.float64()}
        if metadata.number_rows and len(arrays[header[columns[0]]]) < metadata.number_rows:
            raise InputError(f"it should have {metadata.number_rows:,} rows, and has been cut short")
        yield [
            as_text(apply_format(arrays[header[i]], family, display_formats[i] if is_number[i] else None))
            for i in columns
        ]

    titles = {i: title for i, title in enumerate(metadata.column_labels) if title}
    return Source(
        header,
        1,
        read_columns,
        labels=labels,
        titles=titles,
        units={i: "days" for i, item in enumerate(display_formats) if classify_format(family, item) == "duration"},
        epoch=None if family == "spss" else family,
        find_numbers=is_number.__getitem__,
        find_percentages=lambda i: classify_format(family, display_formats[i]) == "percentage",
    )


def _check_transport_file(path: Path) -> None:
    """Reject an XPT file that is truncated or has a second table.

    The format has no row count, so pyreadstat detects neither.
    """
    size, member_count, tail = 0, 0, b""
    for chunk in read_chunks(path):
        size, member_count = size + len(chunk), member_count + len(_TRANSPORT_MEMBER.findall(tail + chunk))
        tail = chunk[-_TRANSPORT_MEMBER_BYTES + 1 :]
    if member_count > 1:
        raise InputError(f"it holds {member_count} data sets; export each to a file of its own")
    if member_count and size % _TRANSPORT_RECORD_BYTES:
        raise InputError(f"its size is no multiple of {_TRANSPORT_RECORD_BYTES} bytes, so it has been cut short")


def _read_sas_formats(path: Path) -> dict[str, dict[Any, str]]:
    catalogs = find_label_catalogs(path)
    return dict(pyreadstat.read_sas7bcat(catalogs[0])[1].value_labels) if catalogs else {}
