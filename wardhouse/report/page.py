"""Assembles the report and writes it."""

import base64
import gc
import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2
import matplotlib.style

from ingest.errors import InputError
from py_models.stats.rounding import DEFAULT_MIN_COUNT
from wardhouse.query import open_warehouse
from wardhouse.report.alerts import build_alert_blocks
from wardhouse.report.benefit import build_benefit_blocks
from wardhouse.report.biomarker import build_biomarker_blocks
from wardhouse.report.blocks import MASKED, Blocks, Chart, ReportTable
from wardhouse.report.calculator import build_calculator_data
from wardhouse.report.cohort import build_cohort_blocks
from wardhouse.report.development import build_development_blocks
from wardhouse.report.masked_warehouse import MaskedWarehouse, ReportAnalysis
from wardhouse.report.model_ranking import rank_by_outcome
from wardhouse.report.plotting import STYLE
from wardhouse.report.svg import render_svg
from wardhouse.report.tripod import FOR_THE_AUTHOR, build_tripod_blocks
from wardhouse.report.validation import build_validation_blocks, select_intended_models
from wardhouse.workspace import Workspace

_KINDS: dict[str, tuple[str, Callable[[ReportAnalysis], Blocks]]] = {
    "validate": ("Validation of existing models in {}.", build_validation_blocks),
    "develop": ("A model developed in {}.", build_development_blocks),
    "biomarker": ("Evaluation of markers in {}.", build_biomarker_blocks),
    "benefit": ("Who benefits from treatment in {}.", build_benefit_blocks),
}
_NUMERIC_CELL = re.compile(r"(?:[\d\W]|to|masked)+")


@dataclass(frozen=True)
class RenderedChart:
    """A chart without its figure, whose thousands of objects every garbage collection would traverse."""

    title: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Section:
    key: str
    analysis: ReportAnalysis
    purpose: str
    conclusions: list[str]
    parts: dict[str, list[tuple[str, RenderedChart | ReportTable]]]  # the blocks under each heading, with their numbers


def write_report(workspace: Workspace, *, min_count: int = DEFAULT_MIN_COUNT) -> Path:
    gc.freeze()  # exclude the imported objects from garbage collection
    with open_warehouse(workspace.warehouse) as connection:
        page = render_page(MaskedWarehouse(connection, min_count))
    path = workspace.directory / "report" / "index.html"
    try:
        path.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as staging_directory:
            staged = Path(staging_directory) / path.name
            staged.write_text(page, encoding="utf-8")
            staged.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def render_page(warehouse: MaskedWarehouse) -> str:
    if not (builds := warehouse.get_rows("builds", is_current=True)):
        raise InputError("This warehouse.duckdb was not published by Wardhouse. Run `wardhouse build`.")
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the text, in a font that has the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        sections = [_build_section(number, analysis) for number, analysis in enumerate(warehouse.list_analyses(), 1)]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["cell_class"] = _get_cell_class
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = _read_asset("calculator.js") + _read_asset("page.js")
    return (
        environment.from_string(_read_asset("page.html"))
        .render(
            build=builds[0],
            min_count=warehouse.min_count,
            sections=sections,
            calculator=build_calculator_data(warehouse),
            style=_read_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        .lstrip()
    )


def _build_section(number: int, analysis: ReportAnalysis) -> Section:
    purpose, build_results = _KINDS[analysis.kind]
    counts: Counter[type] = Counter()
    references: dict[str, str] = {}

    def number_blocks(blocks: Blocks) -> list[tuple[str, RenderedChart | ReportTable]]:
        numbered_blocks: list[tuple[str, RenderedChart | ReportTable]] = []
        for block in blocks:
            counts[type(block)] += 1
            label = f"{number}.{counts[type(block)]}"
            references.setdefault(block.title, f"{'Figure' if isinstance(block, Chart) else 'Table'} {label}")
            if isinstance(block, Chart):
                markup = render_svg(block.figure, f"f{label}", is_synthetic=analysis.is_synthetic)
                numbered_blocks.append((label, RenderedChart(block.title, block.caption, markup)))
            else:
                numbered_blocks.append((label, block))
        return numbered_blocks

    parts = {
        "Patients": number_blocks(build_cohort_blocks(analysis)),
        "Results": number_blocks(chain(build_results(analysis), build_alert_blocks(analysis))),
    }
    parts["Reporting"] = number_blocks(build_tripod_blocks(analysis, dict(references)))
    return Section(f"analysis-{number}", analysis, purpose.format(analysis.dataset), _list_conclusions(analysis), parts)


def _list_conclusions(analysis: ReportAnalysis) -> list[str]:
    findings = analysis.get_rows("findings")
    if analysis.kind == "validate":
        outcome_order = list(select_intended_models(analysis, rank_by_outcome(analysis)))
        findings.sort(
            key=lambda row: outcome_order.index(row["topic"]) if row["topic"] in outcome_order else len(outcome_order)
        )
    return [row["finding"] for row in findings]


def _get_cell_class(text: str) -> str:
    return {MASKED: "masked", FOR_THE_AUTHOR: "author"}.get(text) or ("figure" if _NUMERIC_CELL.fullmatch(text) else "")


def _read_asset(name: str) -> str:
    return (files("wardhouse.report") / "assets" / name).read_text(encoding="utf-8")
