"""Writes workspace.tar.xz and scores.json with a checkout of the released commit 88b732a.

    python tests/released/make_fixture.py CHECKOUT

The fixture stands for what users have stored, so it is never regenerated with later code. All patients are synthetic.
"""

import lzma
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

OUTPUT_DIRECTORY = Path(__file__).parent
STORED_PATHS = ("wardhouse.yml", "ward.csv", "new_patients.csv", "library", "history", "warehouse.duckdb")
STUDY = """\
datasets:
  ward:
    synthetic: true
    patients:
      file: ward.csv
      id: ID
      index_time: Admitted
      variables:
        age: Age
        sex: Sex
        crp: {column: CRP, unit: mg/L}
        died: {column: Died, type: boolean}
outcomes:
  died: {variable: died}
analyses:
  check: {kind: validate, dataset: ward, outcome: died, models: [lu], missing: complete_case}
  fit: {kind: develop, dataset: ward, outcome: died, predictors: [age, sex, crp], bootstraps: 10, repeats: 1}
"""


def simulate_patients(row_count: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    age, crp = rng.integers(20, 95, row_count), np.round(rng.lognormal(4, 1, row_count).clip(1, 600), 1)
    is_male = rng.random(row_count) < 0.5
    columns = {
        "ID": [f"{seed}-{index:03d}" for index in range(row_count)],
        "Admitted": np.datetime64("2020-03-01") + rng.integers(0, 120, row_count),
        "Age": age,
        "Sex": np.where(is_male, "M", "F"),
        "CRP": np.where(rng.random(row_count) < 0.1, np.nan, crp),
        "Died": rng.random(row_count) < 1 / (1 + np.exp(5.5 - 0.06 * age - 0.008 * crp - 0.8 * is_male)),
    }
    return pl.DataFrame(columns).fill_nan(None)


def reset_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write_fixture(checkout: Path, workspace: Path) -> None:
    def run_released(*arguments: str) -> bytes:
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        command = [sys.executable, "-m", "wardhouse", *arguments]
        return subprocess.check_output(command, cwd=workspace, env=environment)

    (workspace / "wardhouse.yml").write_text(STUDY)
    for row_count in (160, 200):
        simulate_patients(200, seed=0).head(row_count).write_csv(workspace / "ward.csv")
        run_released("build")
    run_released("freeze", "fit")
    simulate_patients(20, seed=1).drop("Died").write_csv(workspace / "new_patients.csv")
    model_options = ["--model", "fit", "--model", "fit_v1", "--model", "lu"]
    scores = run_released("score", "new_patients.csv", *model_options, "--format", "json")
    (OUTPUT_DIRECTORY / "scores.json").write_bytes(scores)
    with tarfile.open(OUTPUT_DIRECTORY / "workspace.tar.xz", "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
        for name in STORED_PATHS:
            archive.add(workspace / name, name, filter=reset_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        write_fixture(Path(sys.argv[1]).resolve(), Path(directory))
