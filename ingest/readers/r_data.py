"""Reads R data files, converting each column according to its R class."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import rdata
from rdata.parser import RObject, RObjectType

from ingest.errors import InputError, format_suggestion
from ingest.heading_units import is_unit
from ingest.readers.r_archives import decompress_r_file
from ingest.readers.source import Source
from ingest.readers.typed import as_text, convert_to_dates, format_times_of_day, is_number_type, stringify_label_keys

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class _RColumn:
    values: pa.Array
    labels: dict[str, str] = field(default_factory=dict)
    unit: str | None = None
    is_instant: bool = False


@dataclass(frozen=True)
class _RDataFrame:
    header: list[str]
    columns: list[Any]


def open_r_data(path: Path, name: str | None) -> Source:
    data = decompress_r_file(path)
    with warnings.catch_warnings(action="ignore"):  # warnings about R classes that do not affect a table
        parsed = rdata.parser.parse_file(data, extension=".rds")
        content = rdata.conversion.convert(parsed, _CONSTRUCTORS, default_encoding="utf-8")
    objects = content if isinstance(content, dict) else {path.stem: content}
    frames = {str(key): frame for key, frame in objects.items() if isinstance(frame, _RDataFrame)}
    name = name or (next(iter(frames)) if len(frames) == 1 else "")
    if name not in frames:
        raise InputError(f"name one of its data frames with 'sheet:'. {format_suggestion(name, frames)}")
    frame = frames[name]

    def read_columns(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        yield [as_text(_to_arrow(frame.columns[i])) for i in positions]

    typed_columns = {i: column for i, column in enumerate(frame.columns) if isinstance(column, _RColumn)}
    return Source(
        frame.header,
        1,
        read_columns,
        sheet=name,
        labels={i: column.labels for i, column in typed_columns.items() if column.labels},
        units={i: column.unit for i, column in typed_columns.items() if column.unit},
        titles=_find_titles(parsed.object, name if isinstance(content, dict) else None),
        epoch="r",
        instants=frozenset(i for i, column in typed_columns.items() if column.is_instant),
        find_numbers=lambda i: is_number_type(_to_arrow(frame.columns[i]).type),
    )


def _find_titles(root: RObject, name: str | None) -> dict[int, str]:
    """Each column's `label`, as haven and Hmisc write it. Conversion drops the attributes of a plain vector."""
    frame = _list_pairs(root).get(name) if name else root
    columns = frame.value if frame and frame.info.type == RObjectType.VEC else []
    labels = {i: _list_pairs(column.attributes).get("label") for i, column in enumerate(columns)}
    texts = {i: label.value for i, label in labels.items() if label and label.info.type == RObjectType.STR}
    return {i: text[0].value.decode(errors="replace") for i, text in texts.items() if text and text[0].value}


def _list_pairs(pair: RObject | None) -> dict[str | None, RObject]:
    """The tagged values of an R pair list."""
    values: dict[str | None, RObject] = {}
    while pair and pair.info.type == RObjectType.LIST and pair.tag:
        values[(pair.tag.referenced_object or pair.tag).value.value.decode(errors="replace")], pair = pair.value
    return values


def _to_arrow(column: Any) -> pa.Array:
    if isinstance(column, _RColumn):
        return column.values
    if isinstance(column, list) or np.ndim(column) > 1:  # a list or a matrix in each row
        return pa.array([[0]] * len(column))
    return pa.array(column, from_pandas=True)


def _get_text(attributes: Attributes, name: str) -> str:
    return str(np.ravel(attributes.get(name, ""))[0])


def _convert_frame(columns: Attributes, attributes: Attributes) -> _RDataFrame:
    """Convert a data frame.

    rdata keeps one column of each name; a duplicate stays in the header, so that mapping it is rejected.
    """
    header = [str(name) for name in attributes["names"]]
    values = [columns[name] for name in header]
    row_names = np.asarray(attributes["row.names"])
    if row_names.dtype.kind in "UO" and len(row_names):
        header, values = [*header, "row.names"], [*values, row_names]
    return _RDataFrame(header, values)


def _convert_instants(values: Any, attributes: Attributes) -> _RColumn:
    instants = convert_to_dates(pa.array(values, from_pandas=True), "1970-01-01", 1)
    zone = _get_text(attributes, "tzone")  # blank means the local time zone of the reading machine
    return _RColumn(instants.cast(pa.timestamp("s", zone or "UTC")), is_instant=not zone)


def _convert_clock_times(values: Any, attributes: Attributes) -> _RColumn:
    """Convert POSIXlt, a list of time components from seconds to years since 1900, with months from 0."""
    parts = list(values.values() if isinstance(values, dict) else values)[:6]
    numbers: list[Any] = [np.ma.filled(np.ma.asarray(part, float), np.nan) for part in parts]
    second, minute, hour, day, month, year = numbers
    dates = pd.to_datetime({"year": year + 1900, "month": month + 1, "day": day}, errors="coerce")
    clocks = dates + pd.to_timedelta(np.round(3600 * hour + 60 * minute + second), unit="s")
    if zone := _get_text(attributes, "tzone"):
        is_dst = np.ma.filled(np.ma.asarray(values["isdst"]), 0) > 0
        clocks = clocks.dt.tz_localize(zone, ambiguous=np.resize(is_dst, len(clocks)), nonexistent="shift_forward")
    return _RColumn(pa.array(clocks, from_pandas=True))


def _convert_integer64(values: Any, _: Attributes) -> _RColumn:
    """Convert bit64's integer64, which is stored in the bytes of a double, with the minimum value as NA."""
    integers = np.ascontiguousarray(np.ma.getdata(values), np.float64).view(np.int64)
    return _RColumn(pa.array(integers, mask=integers == np.iinfo(np.int64).min))


def _convert_labelled(values: Any, attributes: Attributes) -> _RColumn:
    column = _RColumn(_to_arrow(values))
    if (named := attributes.get("labels")) is not None:
        names = named.coords[named.dims[0]].values.tolist()
        column = replace(column, labels=stringify_label_keys(dict(zip(named.values.tolist(), names, strict=True))))
    codes = pa.array(np.asarray(attributes.get("na_values", [])).tolist()).cast(column.values.type)
    is_missing = pc.is_in(column.values, codes)
    if (bounds := attributes.get("na_range")) is not None:
        is_inside = pc.and_(pc.greater_equal(column.values, bounds[0]), pc.less_equal(column.values, bounds[1]))
        is_missing = pc.or_kleene(is_missing, is_inside)
    return replace(column, values=pc.if_else(is_missing, None, column.values))


def _convert_hmisc_labelled(values: Any, attributes: Attributes) -> Any:
    """Convert Hmisc's `labelled` class, which precedes the column's own class and may give its unit."""
    if not is_unit(unit := _get_text(attributes, "units")) or any(
        item in _CONSTRUCTORS for item in attributes["class"][1:]
    ):
        return NotImplemented
    return _RColumn(_to_arrow(values), unit=unit)


def _convert_quantity(values: Any, attributes: Attributes) -> _RColumn:
    """Convert a column of the R package units, which lists the unit's numerator and denominator symbols."""
    symbols = attributes["units"]
    return _RColumn(_to_arrow(values), unit="/".join([".".join(symbols["numerator"]), *symbols["denominator"]]) or None)


_CONSTRUCTORS: dict[Any, Callable[[Any, Attributes], Any]] = {
    "data.frame": _convert_frame,
    **dict.fromkeys(
        ("factor", "ordered"),
        lambda codes, attributes: _RColumn(pa.array(attributes["levels"], pa.string()).take(pa.array(codes - 1))),
    ),
    "Date": lambda days, _: _RColumn(convert_to_dates(pc.floor(_to_arrow(days).cast("double")), "1970-01-01", 86_400)),
    "POSIXct": _convert_instants,
    "POSIXlt": _convert_clock_times,
    "difftime": lambda values, attributes: _RColumn(_to_arrow(values), unit=_get_text(attributes, "units")),
    **dict.fromkeys(("hms", "ITime"), lambda seconds, _: _RColumn(format_times_of_day(_to_arrow(seconds)))),
    "integer64": _convert_integer64,
    "haven_labelled": _convert_labelled,
    "labelled": _convert_hmisc_labelled,
    "units": _convert_quantity,
}
