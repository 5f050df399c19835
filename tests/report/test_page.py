"""The report as a reader meets it, in headless Chromium."""

import json
import random
import re
import shutil
from xml.etree import ElementTree

import duckdb
import pytest

from ingest.errors import InputError
from py_models.model.model import Model
from py_models.model.sql import format_literal, quote_identifier
from py_models.tables.messages import Message
from wardhouse.masking.models import OFFSET_NOTE
from wardhouse.report.page import write_report
from wardhouse.workspace import Workspace

# Types each case into the form, as a reader would, and reads what the page then shows.
FILL_SCRIPT = """([model, cases]) => {
  const fire = (node, type) => node.dispatchEvent(new Event(type, { bubbles: true }));
  const chooser = document.getElementById("model");
  chooser.value = model;
  fire(chooser, "change");
  return cases.map((entries) => {
    for (const [name, text] of Object.entries(entries)) document.getElementById(`input-${name}`).value = String(text);
    fire(document.getElementById("inputs"), "input");
    return Object.fromEntries([...document.querySelectorAll("#answer data")].map((d) => [d.className, d.value]));
  });
}"""
LEVELS_SCRIPT = "name => [...document.getElementById(`input-${name}`).options].map((o) => o.value).filter(Boolean)"
SQL_TYPES = {"number": "double", "boolean": "boolean", "category": "varchar"}


def test_the_papers_figures_are_there_marked_synthetic_and_inside_their_frames(report, visit):
    page = visit(report)
    captions = " ".join(page.locator("figcaption b, summary b").all_text_contents())
    for title in (
        *("Patient flow", "Baseline characteristics", "Missing data", "ROC curves", "Calibration", "Decision curves"),
        *("AUC by horizon", "Discrimination", "Nomogram", "The trade-off at each cut-off", "Selected features"),
        *("Odds ratio by benefit index", "Outcome probabilities", "Time to death_28d", "Drift by quarter", "TRIPOD+AI"),
    ):
        assert title in captions
    assert all("SYNTHETIC DATA" in text for text in page.locator("figure svg").all_text_contents())
    clipped_texts = page.evaluate("""() => [...document.querySelectorAll("svg text")].filter((text) => {
      const [inner, outer] = [text, text.closest("svg")].map((node) => node.getBoundingClientRect());
      return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2;
    }).map((text) => text.textContent)""")
    assert clipped_texts == []

    with page.expect_download() as download:
        page.locator("figure", has_text="ROC curves").first.get_by_text("Save as SVG").click()
    assert "Sensitivity" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())


def test_the_page_quotes_the_warehouse_and_names_no_patient(report, warehouse):
    text = report.read_text(encoding="utf-8")
    estimates = warehouse.sql("""
        select estimate, ci_lower, ci_upper from marts.metrics
        where analysis = 'positive_test' and subgroup = 'all' and metric in ('auc', 'calibration_slope')
    """).fetchall()
    assert estimates
    for row in estimates:
        assert ">{:.2f} ({:.2f} to {:.2f})<".format(*row) in text
    ids = {name for (name,) in warehouse.sql("select patient_id from core.patients").fetchall() if not name.isdigit()}
    assert ids and ids.isdisjoint(re.findall(r"[\w-]+", re.sub(r"<(svg|path|use|g|clipPath)\b[^>]*>", "", text)))
    assert not re.search(r"(n = |>)[1-4] / |n = [1-4]\b(?![,.]\d)", text)
    assert [path.name for path in report.parent.iterdir()] == ["index.html"]


def test_the_calculator_equals_the_sql_functions(report, warehouse, visit):
    page, rng = visit(report), random.Random(1)
    limits = {
        name: rest for name, *rest in warehouse.sql("select variable, lowest, highest from core.dictionary").fetchall()
    }
    catalog = warehouse.sql("""
        select analysis, model, score_function, risk_function, definition from marts.model_catalog
        where score_function is not null order by all
    """).fetchall()
    models = {(row[0], row[1]): (*row[2:4], Model.model_validate_json(row[4])) for row in catalog}
    notes = {model["score_function"]: model["notes"] for model in json.loads(page.text_content("#models"))["models"]}
    seen = set()
    for (analysis, _), entry in models.items():
        fallback = entry[2].benefit and entry[2].benefit.fallback
        chain = [entry, *([models.get((analysis, fallback)) or models[None, fallback]] if fallback else [])]
        types = {name: declared.type for *_, model in chain for name, declared in model.get_variables().items()}
        page.evaluate(FILL_SCRIPT, [entry[0], []])
        levels = {name: page.evaluate(LEVELS_SCRIPT, name) for name, kind in types.items() if kind == "category"}
        bounds = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", entry[2].model_dump_json(include={"terms"}))]
        cases = [
            _generate_case(rng, types, limits, levels, bounds, defect)
            for defect in [None] * 20 + ["missing"] * 6 + ["impossible"] * 2
        ]
        typed = [{name: "" if x is None else x for name, x in case.items()} for case in cases]
        page_results = page.evaluate(FILL_SCRIPT, [entry[0], typed])
        sql_results = zip(*(_score_in_sql(warehouse, *scorer, types, cases) for scorer in chain), strict=True)
        for case, actual, options in zip(cases, page_results, sql_results, strict=True):
            is_refused = any(_is_impossible(value, limits.get(name)) for name, value in case.items())
            expected = options[0] if is_refused else next(filter(None, options), {})
            actual = {key: text if "groups" in key else float(text) for key, text in actual.items()}
            approximate = {
                key: x if "groups" in key else pytest.approx(x, rel=1e-9, abs=1e-12) for key, x in expected.items()
            }
            if expected and OFFSET_NOTE in (notes[entry[0]] or ""):
                approximate["score"] = pytest.approx(expected["score"], abs=0.05)
            assert actual == approximate, (entry[0], case)
            seen |= {*expected, *([] if expected else ["nothing"]), *(["fallback"] if expected != options[0] else [])}
        assert any(page_results), entry[0]
    assert seen == {"score", "risk", "odds_ratio", "two_groups", "three_groups", "nothing", "fallback"}


def _generate_case(rng, types, limits, levels, bounds, defect):
    """Numbers are often on a band's boundary."""
    case = {}
    for name, kind in types.items():
        low, high = limits[name] if limits.get(name, [None])[0] is not None else (-5.0, 15.0)
        sample_value = low + (high - low) * rng.random() ** rng.choice([0.3, 1, 4])
        on_boundary = [bound for bound in bounds if low <= bound <= high]
        choices = {"number": [sample_value, rng.choice(on_boundary or [low])], "boolean": [True, False]}
        case[name] = rng.choice(levels.get(name) or choices[kind])
    limited = [name for name in types if limits.get(name, [None])[0] is not None]
    if defect == "missing":
        case[rng.choice([name for name in types if name == "blood_group"] + list(types)[:3] + list(types)[-1:])] = None
    if defect == "impossible" and limited:
        name = rng.choice(limited)
        case[name] = rng.choice([limits[name][0] - 0.5, limits[name][1] + 0.5])
    return case


def _is_impossible(value, limits):
    return isinstance(value, float) and limits and limits[0] is not None and not limits[0] <= value <= limits[1]


def _score_in_sql(warehouse, score_function, risk_function, model, types, cases):
    def value(case, name):
        return f"{'null' if case[name] is None else format_literal(case[name])}::{SQL_TYPES[types[name]]}"

    rows = ", ".join(f"({', '.join(value(case, name) for name in types)})" for case in cases)
    arguments = ", ".join(
        f"{quote_identifier(name)} := cases.{quote_identifier(name)}" for name in model.get_variables()
    )
    sql = model.to_sql()
    benefit = ", ".join(f"{sql[name]} as {name}" for name in ("odds_ratio", "two_groups", "three_groups"))
    risk = f"{risk_function}({arguments})" if risk_function else "null"
    result = warehouse.sql(f"""
        select *, {benefit} from (
            select {score_function}({arguments}) as score, {risk} as risk
            from (values {rows}) as cases({", ".join(map(quote_identifier, types))})
        )
    """)
    return [{key: x for key, x in zip(result.columns, row, strict=True) if x is not None} for row in result.fetchall()]


def test_the_calculator_converts_units_and_says_why_it_refuses(report, visit):
    page = visit(report)
    assert "not a medical device" in page.inner_text("#calculator")
    page.select_option("#model", "models.news2")
    for name, text in {"respiratory_rate": "16", "spo2": "97", "systolic_bp": "120", "heart_rate": "70"}.items():
        page.fill(f"#input-{name}", text)
    for name in ("on_oxygen", "altered_consciousness"):
        page.select_option(f"#input-{name}", "false")
    assert "missing: temperature" in page.inner_text("#answer")
    for text, problem in (("100.4", "Check the unit"), ("37,5", "no comma")):
        page.fill("#input-temperature", text)
        assert problem in page.inner_text("#inputs") and not page.locator("#answer data").count()
    page.select_option("#unit-temperature", label="F")
    for text, points in (("100.4", "0"), ("100.5", "1")):  # 100.4 F is 38 C exactly, the top of its band
        page.fill("#input-temperature", text)
        assert page.inner_text("#answer .score") == points
    assert "hypercapnic_target = no" in page.inner_text("#answer")


def test_a_users_text_stays_text_and_empty_tables_give_no_section(demo, tmp_path, visit):
    name = '_<img src=x></script>{{ 1 }}$x$ id="a" & \N{CJK UNIFIED IDEOGRAPH-6B66}'
    shutil.copy(demo / "warehouse.duckdb", tmp_path)
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("delete from marts.model_catalog where model <> 'qsofa'")
        connection.execute("update marts.model_catalog set title = $1, notes = $1", [name])
        tables = connection.sql("""
            select schema_name || '.' || table_name, bool_or(column_name = 'model') from duckdb_columns()
            group by 1 having bool_or(column_name = 'analysis') and any_value(table_name) <> 'analyses'
        """).fetchall()
        for table, has_model in tables:
            connection.execute(f"delete from {table} where analysis <> 'complete_cases'")
            if has_model:
                connection.execute(f"update {table} set model = ? where model = 'xie'", [name])
        connection.execute("update marts.findings set finding = ?", [name])
        connection.execute(
            "insert into audit.messages (analysis, message, document) values ('complete_cases', ?, ?)",
            [name, json.dumps(Message("name", "{name}", name=name).to_document())],
        )
    page = visit(write_report(Workspace(tmp_path)))
    assert not page.locator("img").count()
    for selector in (".conclusions", "table", "svg", "#about"):
        assert page.locator(selector, has_text=name[:18]).count(), selector
    assert page.locator("section", has=page.locator("figure", has_text="AUC")).count() == 1


def test_a_study_too_small_to_show_still_gives_a_page(demo, tmp_path):
    shutil.copy(demo / "warehouse.duckdb", tmp_path)
    text = write_report(Workspace(tmp_path), min_count=20_000).read_text(encoding="utf-8")
    assert "n = masked" in text and "ROC curves." not in text and not re.search(r"n = \d", text)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "There is no warehouse at"), (b"not a database", "cannot be read")]
)
def test_without_a_warehouse_it_says_so(tmp_path, content, message):
    if content:
        (tmp_path / "warehouse.duckdb").write_bytes(content)
    with pytest.raises(InputError, match=message):
        write_report(Workspace(tmp_path))
    assert not (tmp_path / "report").exists()
