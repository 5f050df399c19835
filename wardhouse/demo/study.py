"""Writes the demo's source files and its study file."""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ingest.errors import InputError
from ingest.study import STUDY_FILE

COHORTS = ("admissions", "testing_registry", "plasma_trials", "omics_cohort", "gene_markers")
_SEED = 1
REDUCED_DEMO_NOTE = (
    "This demo is cut down to fewer resamples and omics features. `wardhouse demo --full` has the papers' own."
)
_FULL_VALUE_PATTERN = re.compile(r"^( +\w+): .*# in full: (.*)$", re.MULTILINE)
_HEADER = """\
# The Wardhouse demo. Every patient is SYNTHETIC: no result here reproduces a paper's findings.
# Copy from it to describe your own files, then run `wardhouse build`.
"""


def write_demo(directory: Path, cohorts: Sequence[str] = COHORTS, *, full: bool = False) -> None:
    """Only into a new or empty directory, or over an unedited demo, so that nobody's own work is lost."""
    study, text = directory / STUDY_FILE, _build_study_text(cohorts, full)
    if study.is_file() and study.read_bytes() == text.encode():
        return
    if directory.exists() and any(directory.iterdir()):
        raise InputError(
            f"{directory} has files that the demo could overwrite. Name a new directory, or use `wardhouse build`."
        )
    directory.mkdir(parents=True, exist_ok=True)
    # Staged, so that a full disk leaves `directory` empty for the next attempt.
    with TemporaryDirectory(prefix=".partial-", dir=directory) as staging_name:
        staging_directory = Path(staging_name)
        for cohort in cohorts:
            options = {"full": full} if cohort == "omics_cohort" else {}  # the others always have their papers' sizes
            import_module(f"wardhouse.demo.{cohort}").write(staging_directory, np.random.default_rng(_SEED), **options)
        (staging_directory / STUDY_FILE).write_bytes(text.encode())
        for path in sorted(staging_directory.iterdir(), key=lambda path: path.name == STUDY_FILE):
            path.replace(directory / path.name)


def _build_study_text(cohorts: Sequence[str], full: bool) -> str:
    """Joins the cohorts' parts section by section, as text, to keep their comments."""
    sections: dict[str, list[str]] = {"datasets": [], "outcomes": [], "analyses": []}
    for cohort in cohorts:
        part = (files("wardhouse.demo") / f"{cohort}.yml").read_text(encoding="utf-8")
        for name, body in re.findall(r"^(\w+):\n((?:(?: .*)?\n)*)", part, re.MULTILINE):
            sections[name].append(body.rstrip() + "\n")
    text = "".join(f"\n{name}:\n" + "\n".join(bodies) for name, bodies in sections.items() if bodies)
    text = f"seed: {_SEED}\n{text}"
    return _HEADER + (_FULL_VALUE_PATTERN.sub(r"\1: \2", text) if full else f"# {REDUCED_DEMO_NOTE}\n{text}")
