"""Makes the small warehouse that ships with the source: `python -m wardhouse.demo.example FILE`.

It is the demo with fewer patients and analyses, which is what keeps it under 5 MB.
"""

import sys
import tempfile
import zlib
from pathlib import Path

import duckdb
import yaml

from ingest.study import STUDY_FILE
from py_models.model.sql import format_literal
from wardhouse.cli import build
from wardhouse.demo.study import write_demo

MAX_BYTES = 5_000_000
# One patient in this many is kept. Each of these files starts with the patient's id.
_SUBSAMPLE_STEPS = {"testing_registry*": 30, "plasma_*": 10, "omics_cohort*": 8}
_DATASETS = ("admissions", "testing_registry", "plasma_trials", "omics_cohort", "gene_markers")
_TEST_PREDICTORS = ["age", "sex", "covid_exposure", "family_covid", "cough", "fever"]
_ANALYSIS_OVERRIDES: dict[str, dict[str, object]] = {
    "published_scores": {
        "models": ["news2", "curb65", "isaric_4c_mortality", "xie"],
        "predictors": {"age": "higher", "spo2_room_air": "lower"},
        **{"common_outcomes": [], "subgroups": [], "refit": [], "recalibrate": [], "predictor_optimism": False},
    },
    "positive_test": {"predictors": _TEST_PREDICTORS},
    "plasma_benefit": {
        "validate_on": {},
        "leave_out": [],
        "candidates": None,
        "modifiers": ["who_score", "diabetes", "age"],
    },
    "severity": {"omics": {"assays": ["olink"], "max_features": 2}, "subgroups": []},
    "gene_expression": {"secondary_outcomes": []},
}


def make_example(target: Path) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        write_demo(directory)
        _reduce_study(directory)
        build(directory)
        compact_path = directory / "small.duckdb"
        # The storage format of DuckDB 1.2 spends 3 MB less on column statistics than the one that 1.0 can read.
        duckdb.connect().execute(f"""
            set zstd_min_string_length = 256;  -- compresses the models' SQL and definitions
            attach {format_literal(str(directory / "warehouse.duckdb"))} as built (read_only);
            attach {format_literal(str(compact_path))} as small (block_size 16384, storage_version 'v1.2.0');
            copy from database built to small;
            detach small;
        """)
        if (size := compact_path.stat().st_size) > MAX_BYTES:
            sys.exit(f"The example would take {size:,} bytes; cut it down further.")
        target.write_bytes(compact_path.read_bytes())


def _reduce_study(directory: Path) -> None:
    for pattern, step in _SUBSAMPLE_STEPS.items():
        for path in directory.glob(pattern):
            header, *rows = path.read_bytes().splitlines(keepends=True)
            path.write_bytes(b"".join([header, *(row for row in rows if zlib.crc32(row.split(b",")[0]) % step == 0)]))
    study = yaml.safe_load((directory / STUDY_FILE).read_bytes())
    study["datasets"] = {name: study["datasets"][name] for name in _DATASETS}
    registry = study["datasets"]["testing_registry"]["patients"]
    registry["variables"] = {name: registry["variables"][name] for name in ("pcr_positive", *_TEST_PREDICTORS)}
    del study["datasets"]["omics_cohort"]["omics"][1:]
    study["analyses"] = {name: study["analyses"][name] | overrides for name, overrides in _ANALYSIS_OVERRIDES.items()}
    (directory / STUDY_FILE).write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")


if __name__ == "__main__":
    make_example(Path(sys.argv[1]))
