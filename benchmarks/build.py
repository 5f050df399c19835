"""Times every command on a synthetic registry, beside bare DuckDB: `python -m benchmarks.build [CASE...]`.

A case is a shape and a number of patients, such as `long:1000000`. The shapes are `long` and `wide`, and `imputed`,
which is `long` with a fifth of its laboratory baselines missing and the default imputation. Bare DuckDB loads the same
files into a database, with no checks, and picks the baselines.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import registries

CASES = ("long:1000", "wide:1000", "wide:200000", "long:1000000")
_DBT = ("-c", "from dbt.cli.main import cli; cli()")
_DBT_PATHS = ("--target-path", ".wardhouse/target", "--log-path", ".wardhouse/logs")
_WARDHOUSE = ("-m", "wardhouse")
_MAX_REBUILD_PATIENTS = 1_000_000


def time_command(label: str, directory: Path, *arguments: str) -> float:
    """Memory is the highest sum over the command and its children, sampled five times a second."""
    has_ended = threading.Event()

    def sample_peak_memory() -> int:
        peak = 0
        while not has_ended.wait(0.2):
            with suppress(psutil.Error):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
        return peak

    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as sampler:
        started, peak = time.perf_counter(), sampler.submit(sample_peak_memory)
        process = subprocess.run([sys.executable, *arguments], cwd=directory, stdout=output, stderr=output, check=False)
        seconds = time.perf_counter() - started
        has_ended.set()
        output.seek(0)
        assert process.returncode == 0, output.read().decode()[-3000:]
    print(f"  {label:<36}{seconds:8.2f} s {peak.result() / 1e9:6.2f} GB", flush=True)
    return seconds


def time_duckdb(directory: Path, sql: str, database: str) -> float:
    script = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute('set enable_progress_bar = false;' + sys.argv[2])"
    seconds = time_command(f"bare DuckDB, {database}", directory, "-c", script, database, sql)
    (directory / database).unlink(missing_ok=True)
    return seconds


def time_first_build(directory: Path, shape: str, n_patients: int) -> None:
    (registries.write_wide_registry if shape == "wide" else registries.write_long_registry)(directory, n_patients)
    if shape == "imputed":
        replace_in_file(directory / "wardhouse.yml", "    missing: complete_case\n", "")
        replace_in_file(
            directory / "wardhouse.yml", "synthetic: true", "synthetic: true\n    baseline_window_hours: 16"
        )
    sql = registries.WIDE_BASELINE_SQL if shape == "wide" else registries.LONG_BASELINE_SQL
    duckdb_seconds = time_duckdb(directory, sql, "bare.duckdb")
    if n_patients <= _MAX_REBUILD_PATIENTS:
        time_duckdb(directory, sql, ":memory:")
    build_seconds = time_command("build", directory, *_WARDHOUSE, "build")
    nodes = json.loads((directory / ".wardhouse/target/run_results.json").read_text())["results"]
    slowest = sorted(nodes, key=lambda node: -node["execution_time"])[:10]
    steps = ", ".join(f"{node['unique_id'].split('.')[2][:30]} {node['execution_time']:.1f}" for node in slowest)
    print(f"    {build_seconds / duckdb_seconds:.1f} times bare DuckDB. Slowest dbt steps: {steps}")


def time_read_commands(directory: Path) -> None:
    (directory / "one.csv").write_text("age,crp (mg/L)\n66,96.7\n")
    time_command("build, nothing changed", directory, *_WARDHOUSE, "build")
    time_command("dbt parse", directory, *_DBT, "parse", *_DBT_PATHS)
    time_command("--help", directory, *_WARDHOUSE, "--help")
    time_command("query", directory, *_WARDHOUSE, "query", "from marts.metrics")
    time_command("score, one patient", directory, *_WARDHOUSE, "score", "one.csv", "--model", "lu")
    time_command("report", directory, *_WARDHOUSE, "report")
    time_command("export", directory, *_WARDHOUSE, "export")


def time_stepwise_rebuild(directory: Path) -> None:
    """As a scheduler would, after a change to the analysis and to no file."""
    replace_in_file(directory / "wardhouse.yml", "    kind: validate\n", "    kind: validate\n    where: age >= 20\n")
    time_command("ingest, one analysis changed", directory, *_WARDHOUSE, "ingest")
    time_command("plain dbt build", directory, *_DBT, "build", *_DBT_PATHS)
    time_command("publish", directory, *_WARDHOUSE, "publish")


def replace_in_file(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new))


def main(cases: tuple[str, ...] = CASES) -> None:
    for case in cases:
        shape, size = case.split(":")
        print(f"{shape}, {int(size):,} patients", flush=True)
        with tempfile.TemporaryDirectory() as temp_directory:
            time_first_build(Path(temp_directory), shape, int(size))
            time_read_commands(Path(temp_directory))
            if shape != "imputed" and int(size) <= _MAX_REBUILD_PATIENTS:
                time_stepwise_rebuild(Path(temp_directory))


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or CASES)
