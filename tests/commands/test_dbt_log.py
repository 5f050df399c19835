import json

import pytest

from wardhouse.steps import parse_log_line


def format_event(name, message, **data):
    return json.dumps({"info": {"name": name, "msg": message}, "data": data}) + "\n"


@pytest.mark.parametrize(
    ("node_name", "expected"), [("int_fits", "Fitting (3 of 9)"), ("patients", "Building (3 of 9)")]
)
def test_a_start_event_gives_progress_from_its_fields(node_name, expected):
    line = format_event("LogStartLine", "any wording", index=3, total=9, node_info={"node_name": node_name})
    assert parse_log_line(line) == ("any wording", expected)


def test_another_event_gives_only_its_message():
    message = "1 of 2 START sql model\nsecond line"
    assert parse_log_line(format_event("MainEncounteredError", message)) == (message, None)


@pytest.mark.parametrize("text", ["OSError: No space left on device", "", "42", '{"info": null}'])
def test_a_line_that_is_no_event_is_kept(text):
    assert parse_log_line(f"{text}\n") == (text, None)
