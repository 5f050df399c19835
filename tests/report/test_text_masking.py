"""Findings, reasons and notes are rendered again from their typed values, and say no more than the masked tables."""

import json
import re
from functools import cache

import numpy as np
import polars as pl
import pytest

from py_models.tables.messages import Constant, Count, Message, PrivateValue, Source, Statistic, join_messages
from tests.masked_tables import build_auc_row, read_masked_table
from wardhouse.masking.text import MASKED_FINDING, UNCHECKED_FINDING, find_source_rows
from wardhouse.privacy import list_aggregate_tables
from wardhouse.tables.catalog import read_catalog

AUC_ROW = Source("metrics", {"model": "m", "metric": "auc", "subgroup": "all"})
SITE_ROW = Source("metrics", {"subgroup": ["site=Ward 3", "site=absent"]})


def store_messages(*texts, analysis="a"):
    rows = [
        {"analysis": analysis, "message": text, "document": json.dumps(text.to_document())}
        for text in texts
        if isinstance(text, Message)
    ]
    return {"audit.messages": rows} if rows else {}


def mask_finding(finding, *metrics):
    rows = [{"analysis": "a", "topic": "t", "finding": finding}]
    metrics = list(metrics) or [build_auc_row(100, 40)]
    return read_masked_table("marts.findings", rows, metrics=metrics, **store_messages(finding))["finding"].item()


def mask_reason(reason, **tables):
    rows = [{"analysis": "a", "reason": reason}]
    return read_masked_table("marts.sample_sizes", rows, **store_messages(reason) | tables)["reason"].item()


def test_a_statistic_is_shown_only_if_a_source_row_shows_it():
    values = {"auc": Statistic(0.7), "percent": Statistic(70), "other": Statistic(0.71), "top": PrivateValue(0.7)}
    template = "AUC {auc:.2f}, {percent:.0f}%, {other:.2f}, {top}"
    assert mask_finding(Message("c", template, AUC_ROW, **values)) == "AUC 0.70, 70%, masked, masked"
    assert mask_finding(Message("c", template, **values)) == "AUC masked, masked%, masked, masked"


def test_a_statistic_is_rounded_or_hidden_as_its_cell_is():
    """The site's 38 events are 2 short of the cohort's 40, so they are masked, and its Brier score would give them."""
    metrics = [
        build_auc_row(*counts) | {"metric": metric, "estimate": estimate}
        for counts in ((100, 40, "all"), (60, 38, "site=Ward 3"))
        for metric, estimate in (("auc", 0.712345), ("oe_ratio", 1.234567))
    ]
    table = read_masked_table("marts.metrics", metrics).filter(subgroup="site=Ward 3")
    auc, ratio = ("masked" if value is None else f"{value:.6f}" for value in table["estimate"])
    assert table["n_events"].to_list() == [None, None] and ratio != "1.234567"
    values = {
        "auc": Statistic(0.712345),
        "ratio": Statistic(1.234567),
        "events": Count(38),
        "rest": Count(22),
        "n": Count(60),
    }
    finding = Message("c", "{auc:.6f} {ratio:.6f} {events} {rest} {n}", SITE_ROW, **values)
    assert mask_finding(finding, *metrics) == f"{auc} {ratio} masked masked 60"


def test_a_rounded_integer_is_masked():
    sizes = [build_auc_row(100, 40) | {"n_required": 989}, build_auc_row(100, 38) | {"model": "n", "n_required": 989}]
    sizes = [
        {name: row[name] for name in row.keys() - {"subgroup", "metric", "estimate", "evaluation"}} for row in sizes
    ]
    findings = [
        Message("c", model + ": {n}", Source("sample_sizes", {"model": model}), n=Statistic(989)) for model in "mn"
    ]
    rows = [{"analysis": "a", "finding": finding} for finding in findings]
    tables = {"metrics": [build_auc_row(100, 40)], **store_messages(*findings)}
    assert sorted(read_masked_table("marts.sample_sizes", sizes, **tables)["n_required"]) == [989, 990]
    shown = read_masked_table("marts.findings", rows, sample_sizes=sizes, **tables)
    assert shown["finding"].to_list() == ["m: 989", "n: masked"]


@pytest.mark.parametrize(
    "source", [Source("metrics", {"model": "other"}), Source("metrics", {"column": 1}), Source("table", {})]
)
def test_a_finding_is_withheld_if_its_source_has_no_rows(source):
    assert mask_finding(Message("c", "The model is the best.", AUC_ROW, source)) == MASKED_FINDING


def test_a_suppressed_row_withholds_the_finding_or_the_clause_that_names_it():
    whole = Message("c", "The model is the best.", AUC_ROW)
    assert mask_finding(whole, build_auc_row(100, 3)) == MASKED_FINDING
    assert mask_finding(join_messages(" ", [whole]), build_auc_row(100, 3)) == MASKED_FINDING
    inheriting, at_site = Message("c", "AUC {auc}", auc=Statistic(0.7)), Message("c", "worse at one site", SITE_ROW)
    finding = Message("c", "{first}; {second}", AUC_ROW, first=inheriting, second=at_site)
    assert mask_finding(finding, build_auc_row(100, 40), build_auc_row(30, 2, "site=Ward 3")) == "AUC 0.7; (masked)"


@pytest.mark.parametrize(
    ("part", "total", "expected"),
    [
        (4, 2003, "masked of 2,003"),
        (5, 2003, "5 of 2,003"),
        (0, 2003, "0 of 2,003"),
        (196, 200, "masked of 200"),
        (195, 200, "195 of 200"),
        (200, 200, "200 of 200"),
        (36, 2003, "masked of 2,003"),  # 4 from the 40 events of the metrics
        (35, 2003, "35 of 2,003"),
        (40, 100, "40 of 100"),
    ],
)
def test_a_count_is_masked_if_it_is_small_or_close_to_another(part, total, expected):
    template = "{part:,} of {total:,}, at level 4 with {terms} terms"
    reason = Message("c", template, part=Count(part), total=Count(total), terms=Constant(2))
    assert mask_reason(reason, metrics=[build_auc_row(100, 40)]) == f"{expected}, at level 4 with 2 terms"


def test_text_with_no_message_loses_its_numbers_but_not_its_names():
    assert mask_finding("The model is the best.") == UNCHECKED_FINDING
    reason = "AUC 0.3 (n=1,400; -2.5 to 3e-05, 3-4, 12%) for gene_102, IL-6, death_28d, age >= 67 at site=Ward 3."
    expected = re.sub(r"^.*\)", "AUC masked (n=masked; masked to masked, masked-masked, masked%)", reason)
    tables = {
        "analyses": [{"analysis": "a", "settings": json.dumps({"modifiers": ["age >= 67"], "title": "12"})}],
        "metrics": [build_auc_row(100, 40), build_auc_row(50, 20, "site=Ward 3")],
    }
    assert mask_reason(reason, **tables) == expected
    nested = Message("c", "{name}: {reason}", name="12", reason=reason)
    assert mask_reason(nested, **tables) == f"12: {expected}"


def test_a_reason_that_sql_made_is_rendered_wherever_it_is_quoted():
    doubt = Message("c", "lost for {part} of {total} by day 3", part=Count(98), total=Count(100))
    quoting = Message("c", "Nothing was validated: {reason}.", reason=doubt[:])
    rows = [*store_messages(quoting)["audit.messages"], *store_messages(doubt, analysis=None)["audit.messages"]]
    assert mask_reason(quoting, **{"audit.messages": rows}) == "Nothing was validated: lost for masked of 100 by day 3."


def test_the_eligibility_rules_of_a_warehouse_with_no_messages_stay_readable():
    reasons = ["in the dataset", "does not meet: age >= 3 and code <> '{2}'", "only 2 samples"]
    steps = [
        {"analysis": "a", "cohort": "main", "step": step, "reason": reason, "n_excluded": count, "n_remaining": size}
        for step, (reason, count, size) in enumerate(zip(reasons, (0, 10, 10), (100, 90, 80), strict=True))
    ]
    assert read_masked_table("audit.attrition", steps)["reason"].to_list() == [*reasons[:2], "only masked samples"]


@pytest.mark.parametrize(
    ("status", "is_stored", "expected"),
    [
        ("fitted", True, "100 patients, masked"),
        ("fitted", False, "masked patients, masked"),
        ("confirmed", False, None),
    ],
)
def test_the_notes_of_a_fitted_model_are_masked_in_its_definition_too(status, is_stored, expected):
    notes = Message("c", "{patients} patients, {events}", patients=Count(100), events=Count(3))
    model = {"title": "t", "status": status, "notes": notes, "output": "logit", "intercept": 0.0}
    model |= {"inputs": {"age": {}}, "terms": {"age": {"linear": "age", "coefficient": 1.0}}}
    row = {"analysis": "a", "model": "m", "origin": "fitted", "notes": notes, "definition": json.dumps(model)}
    (shared,) = read_masked_table("marts.model_catalog", [row], **store_messages(notes) if is_stored else {}).to_dicts()
    assert shared["notes"] == json.loads(shared["definition"])["notes"] == (expected or notes)


def test_a_message_survives_its_document():
    inner = Message("inner", "{n:,} {x:.1f} {name}", SITE_ROW, n=Count(1000), x=PrivateValue(2), name="{a}")
    message = Message("outer", "{{{inner}}} {k}", inner=inner, k=Constant(3))
    restored = Message.from_document(json.loads(json.dumps(message.to_document())))
    assert restored == "{1,000 2.0 {a}} 3" and restored.to_document() == message.to_document()


def test_every_finding_of_the_demo_and_every_reason_with_a_number_has_a_message(warehouse):
    messages = {text for (text,) in warehouse.sql("select message from audit.messages").fetchall()}
    assert set(warehouse.table("marts.findings").pl()["finding"]) <= messages
    catalog = read_catalog(warehouse)
    queries = [
        f"select {column} from {table}"
        for table in list_aggregate_tables(warehouse)
        for column in {"reason", "outcome_reason"}.intersection(catalog[table])
    ]
    queries.append("select notes from marts.model_catalog where status = 'fitted'")
    texts = {text for (text,) in warehouse.sql(" union ".join(queries)).fetchall() if text}
    with_numbers = {text for text in texts if re.search(r"(?<![\w=-])\d", text)}  # not `gene_102` or `day=3`
    assert with_numbers and with_numbers - messages == set()


def test_every_statistic_in_a_message_of_the_demo_is_a_cell_of_its_sources(warehouse):
    """Masking would otherwise hide it, however many patients it rests on."""
    read_table = cache(lambda name: warehouse.table(f"marts.{name}").pl())

    def count_statistics(message, analysis, cells):
        for source in message.sources:
            rows = find_source_rows(read_table(source.table), source, analysis)
            assert rows.height, source
            cells = np.append(cells, rows.drop("_index").select(pl.selectors.numeric().cast(float)).to_numpy())
        statistics = [value.value for value in message.values.values() if isinstance(value, Statistic)]
        assert all(np.isclose([cells, 100 * cells], value, rtol=1e-12, atol=0).any() for value in statistics), message
        nested = [value for value in message.values.values() if isinstance(value, Message)]
        return len(statistics) + sum(count_statistics(value, analysis, cells) for value in nested)

    rows = warehouse.sql("select analysis, document from audit.messages").fetchall()
    counts = [count_statistics(Message.from_document(json.loads(text)), name, np.empty(0)) for name, text in rows]
    assert sum(counts) > 200
