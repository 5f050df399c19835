"""Times `build` and `score` as the variables grow: `python -m benchmarks.many_variables [PATIENTS:VARIABLES...]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.build import time_command
from benchmarks.registries import write_many_variables

CASES = tuple(f"{n_patients}:{n_variables}" for n_patients in (8, 5000) for n_variables in (50, 500, 1500))


def main(cases: tuple[str, ...] = CASES) -> None:
    for case in cases:
        n_patients, n_variables = map(int, case.split(":"))
        print(f"{n_patients:,} patients, {n_variables:,} variables", flush=True)
        with tempfile.TemporaryDirectory() as temp_directory:
            directory = Path(temp_directory)
            write_many_variables(directory, n_patients, n_variables)
            time_command("build", directory, "-m", "wardhouse", "build")
            time_command("score", directory, "-m", "wardhouse", "score", "patients.csv", "--model", "impacc_death_age")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or CASES)
