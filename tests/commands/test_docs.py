"""The docs' commands and queries run, and their links lead somewhere."""

import re
import shlex

import duckdb
import polars as pl
import pytest
import yaml

from tests.commands.ward import simulate_patients
from tests.studies import ROOT, run_wardhouse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def find_code_blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    table = simulate_patients().drop("Site").rename({"ID": "Patient ID"})
    table.with_columns(pl.col("Died").replace_strict({True: "yes", False: "no"})).write_csv(tmp_path / "admissions.csv")
    for language, text in find_code_blocks(ROOT / "docs" / "tutorial.md", "sh", "yaml"):
        if language == "yaml":
            assert "confirm" in run_wardhouse("build", tmp_path / "study", expect_success=False).stderr
            (tmp_path / "study" / "wardhouse.yml").write_text(text)
            continue
        for line in text.splitlines():
            stdout = run_wardhouse(*shlex.split(line)[1:], cwd=tmp_path).stdout
    assert len(stdout.splitlines()) == 301
    assert "our_model" in (tmp_path / "study" / "report" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if find_code_blocks(page, "sql")], ids=lambda page: page.stem)
def test_queries_run_on_the_demo(demo, page):
    with duckdb.connect(demo / "warehouse.duckdb", read_only=True) as connection:
        for _, query in find_code_blocks(page, "sql"):
            assert connection.execute(query).fetchall(), query


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve_and_yaml_parses(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for _, text in find_code_blocks(page, "yaml"):
        assert isinstance(yaml.safe_load(text), dict)
