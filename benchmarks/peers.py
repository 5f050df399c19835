"""Times Wardhouse and its peers alike: CPU seconds on one core. `RSCRIPT` names the R to use."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

_R_PRELUDE = """
cpu_seconds <- function(call, repeats = 3) {
  min(replicate(repeats, sum(system.time(call())[c("user.self", "sys.self")])))
}
report <- function(...) jsonlite::write_json(list(...), "report.json", auto_unbox = TRUE, digits = NA)
"""


def measure_cpu_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of `repeats` calls, after one that loads compiled code."""
    with threadpool_limits(1):
        call()
        times = []
        for _ in range(repeats):
            start = time.process_time()
            call()
            times.append(time.process_time() - start)
    return min(times)


def run_r(script: str, frames: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    """Runs R with each frame under its name, and returns what the script passes to `report(name = value)`.

    The script can time a function with `cpu_seconds(function() ..., repeats)`.
    """
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for label, frame in frames.items():
            frame.write_csv(directory / f"{label}.csv", null_value="NA")
        loads = [f'{label} <- read.csv("{label}.csv", stringsAsFactors = TRUE)' for label in frames]
        (directory / "peer.R").write_text("\n".join([_R_PRELUDE, *loads, script]))
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), "peer.R"], cwd=directory, env=one_thread, check=True)
        return json.loads((directory / "report.json").read_text())


def print_comparison(workload: str, peer: str, peer_seconds: float, our_seconds: float) -> None:
    print(f"{workload}: {peer} {peer_seconds:.4g} s, Wardhouse {our_seconds:.4g} s, {peer_seconds / our_seconds:.1f}x")
