"""Blanks the checkboxes of unfilled REDCap forms, which are exported as unticked but are unknown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.source import Source

_CHECKBOX = re.compile(r"(\w+?(?=___)|.+(?= \(choice=))(?:___| \(choice=)(.+?)\)?")  # in a raw or a labelled export
_METADATA_COLUMNS = re.compile(
    r"redcap_\w+|\w+_timestamp|event name|repeat (instrument|instance)|data access group|survey .+"
)
_BLANK = ["", "na"]
_UNCHECKED = [*_BLANK, "0", "0.0", "unchecked", "incomplete", "false"]
# REDCap's standard missing-data codes, which a checkbox exports as further options.
_UNKNOWN_OPTIONS = {"unknown", "ni", "unk", "nask", "asku", "nav", "navu", "msk"}


def blank_unanswered_checkboxes(source: Source) -> Source:
    """Return `source` with unanswered checkboxes blank.

    A form's columns end with `<form>_complete`, which is 0 or blank until the form is marked complete.
    """
    header = [heading.strip().lower() for heading in source.header]
    checkboxes = {i: match for i, heading in enumerate(header) if (match := _CHECKBOX.fullmatch(heading))}
    if not checkboxes:
        return source
    ends = [i for i, heading in enumerate(header) if heading.endswith(("_complete", "complete?"))]

    def list_form(position: int) -> list[int]:
        start = max((end for end in ends if end < position), default=0)  # the first column is the record's id
        stop = min((end for end in ends if end > position), default=start)
        return [i for i in range(start + 1, stop + 1) if not _METADATA_COLUMNS.fullmatch(header[i])]

    def list_unknown_options(position: int) -> list[int]:
        name, option = checkboxes[position].groups()
        others = (i for i, match in checkboxes.items() if match[1] == name and match[2] in _UNKNOWN_OPTIONS)
        return [] if option in _UNKNOWN_OPTIONS else list(others)

    def read_columns(columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        rules = {i: (list_form(i), list_unknown_options(i)) for i in columns if i in checkboxes}
        needed = sorted({i for position, (form, options) in rules.items() for i in (position, *form, *options)})
        positions, count = list(dict.fromkeys([*columns, *needed])), 0
        for block in source.read(positions):
            cells = dict(zip(positions, block, strict=True))
            is_empty = {
                i: _match_tokens(cells[i], _UNCHECKED if i in checkboxes or i in ends else _BLANK) for i in needed
            }
            for position, (form, options) in rules.items():
                reasons = [pc.invert(is_empty[i]) for i in options]
                reasons += [reduce(pc.and_, map(is_empty.get, form))] if form else []
                if reasons:
                    is_unknown = pc.and_(reduce(pc.or_, reasons), is_empty[position])
                    count += len(cells[position].filter(is_unknown).drop_null())
                    cells[position] = pc.if_else(is_unknown, None, cells[position])
            yield [cells[i] for i in columns]
        note = f"{count:,} unticked checkboxes of unfilled forms or unknown answers count as missing"
        if count and note not in source.notes:
            source.notes.append(note)

    return replace(source, read=read_columns)


def _match_tokens(cells: pa.Array, tokens: list[str]) -> pa.Array:
    return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(pc.fill_null(cells, ""))), pa.array(tokens))
