"""From files to metrics on SYNTHETIC omics in CSV files, against the time that polars takes just to read them.

Usage: python -m benchmarks.omics_build [DIR] [--shape SHAPE]. The files, up to 0.8 GB, are kept in DIR if one
is given. The fixed cost is that of the same build with 20 features in each assay. Every build starts from nothing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import yaml


@dataclass(frozen=True)
class SyntheticAssay:
    n_features: int
    layout: str = "samples_in_rows"
    values: str = "as_is"
    missing_share: float = 0


# The number of patients, and the assays.
SHAPES = {
    "impacc": (
        1102,
        {
            "blood_rna": SyntheticAssay(58_302, "samples_in_columns", "counts"),
            "nasal_rna": SyntheticAssay(58_302),
            "plasma": SyntheticAssay(6396),
        },
    ),
    "biobank": (
        3000,
        {"rna": SyntheticAssay(25_000, values="counts"), "proteins": SyntheticAssay(11_000, missing_share=0.05)},
    ),
}
STUDY = """
datasets:
  cohort:
    synthetic: true
    patients: {file: patients.csv, id: id, site: site, variables: {age: age, severe: {column: severe, type: boolean}}}
outcomes:
  severe: {variable: severe}
analyses:
  severity:
    kind: develop
    dataset: cohort
    outcome: severe
    predictors: [age]
    method: logistic
    split: {test_share: 0.4}
    bootstraps: 0
    repeats: 0
"""
READ_WITH_POLARS = """
import sys, time, polars
wall, cpu = time.perf_counter(), time.process_time()
for path in sys.argv[1:]:
    polars.read_csv(path)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""
# The most features that an assay has in each study. The first is just large enough to compile every kernel.
STUDIES = {"warm_up": 200, "fixed": 20, "full": sys.maxsize}


@dataclass(frozen=True)
class ProcessUsage:
    wall: float
    cpu: float
    gigabytes: float
    output: str


def write_study(directory: Path, shape: str, max_features: int) -> None:
    """The first feature of each assay is a planted marker."""
    rng, (n_patients, assays) = np.random.default_rng(1), SHAPES[shape]
    ids, age = [f"P{i:04}" for i in range(n_patients)], rng.integers(20, 90, n_patients)
    severe = rng.random(n_patients) < 1 / (1 + np.exp(3.5 - 0.04 * age))
    directory.mkdir(parents=True, exist_ok=True)
    patients = {"id": ids, "site": rng.integers(0, 15, n_patients), "age": age, "severe": severe}
    pl.DataFrame(patients).write_csv(directory / "patients.csv")
    for name, assay in assays.items():
        size = min(assay.n_features, max_features)
        features = [f"{name}_{i}" for i in range(size)]
        levels = rng.standard_normal((size, n_patients), np.float32) + rng.uniform(4, 9, (size, 1)).astype(np.float32)
        levels[0] += severe
        if assay.missing_share:
            levels[rng.random(levels.shape, np.float32) < assay.missing_share] = np.nan
        values = np.exp2(levels).astype(np.int32) if assay.values == "counts" else levels
        if assay.layout == "samples_in_rows":
            frame = pl.DataFrame(values, features, orient="col").insert_column(0, pl.Series("id", ids))
        else:
            frame = pl.DataFrame(values, ids, orient="row").insert_column(0, pl.Series("gene", features))
        (frame.fill_nan(None) if assay.missing_share else frame).write_csv(directory / f"{name}.csv", float_precision=5)
    study = yaml.safe_load(STUDY)
    study["datasets"]["cohort"]["omics"] = [
        {"file": f"{name}.csv", "assay": name, "layout": assay.layout, "values": assay.values}
        for name, assay in assays.items()
    ]
    study["analyses"]["severity"]["omics"] = {"assays": list(assays), "max_features": 4}
    (directory / "wardhouse.yml").write_text(yaml.safe_dump(study))


def measure_process(*arguments: str | Path) -> ProcessUsage:
    """The memory is the peak of the largest process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return ProcessUsage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6, output)


def measure_clean_build(directory: Path) -> ProcessUsage:
    (directory / "warehouse.duckdb").unlink(missing_ok=True)
    shutil.rmtree(directory / ".wardhouse", ignore_errors=True)
    return measure_process("-m", "wardhouse", "build", directory)


def benchmark_shape(directory: Path, shape: str) -> None:
    # In a process of its own, since a child inherits its parent's peak memory.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for study, max_features in STUDIES.items():
            if not (directory / study / "wardhouse.yml").exists():
                pool.submit(write_study, directory / study, shape, max_features).result()
    _, fixed, build = (measure_clean_build(directory / study) for study in STUDIES)
    files = (directory / "full" / f"{assay}.csv" for assay in SHAPES[shape][1])
    read_wall, read_cpu = map(float, measure_process("-c", READ_WITH_POLARS, *files).output.split())
    for clock, total, overhead, peer in (
        ("Elapsed", build.wall, fixed.wall, read_wall),
        ("CPU", build.cpu, fixed.cpu, read_cpu),
    ):
        print(
            f"{clock}: build {total:.1f} s, fixed cost {overhead:.1f} s, polars.read_csv {peer:.1f} s; "
            f"the rest is {(total - overhead) / peer:.1f}x polars"
        )
    print(f"Peak memory: {build.gigabytes:.2f} GB")
    with duckdb.connect(directory / "full" / "warehouse.duckdb", read_only=True) as connection:
        model = "model = 'severity_plus_all_assays'"
        terms = connection.sql(f"select term from marts.coefficients where {model} order by 1").fetchall()
        [(auc,)] = connection.sql(f"""
            select estimate from marts.metrics
            where {model} and metric = 'auc' and evaluation = 'split_sample' and subgroup = 'all'
        """).fetchall()
    print(f"Test AUC {auc:.3f}, with {', '.join(term for (term,) in terms)}")


def main(directory: Path | None = None, shape: str = "impacc") -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        benchmark_shape((directory or Path(temp_directory)) / shape, shape)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="impacc")
    main(**vars(parser.parse_args()))
