"""Proportional odds against rms::orm.fit: one fit, and the whole cross-validation of 24 candidates.

Run as `python -m benchmarks.benefit`, with `RSCRIPT` naming an R that has rms 8.
"""

import numpy as np
import polars as pl

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from py_models.analyses.benefit.cohorts import TrialCohorts
from py_models.analyses.benefit.derivation import Derivation
from py_models.stats.ordinal import fit_ordinal
from tests.py_models.benefit_cohorts import ADJUST, build_inputs, simulate_plasma_cohorts

N_PATIENTS, N_COLUMNS, N_CALLS, N_SPLITS = 1525, 22, 200, 1000

R_SCRIPT = f"""
suppressMessages(library(rms))
x <- as.matrix(patients[, -1])
seconds <- cpu_seconds(function() for (call in 1:{N_CALLS}) orm.fit(x, patients$y)) / {N_CALLS}
coefficients <- unname(tail(coef(orm.fit(x, patients$y)), {N_COLUMNS}))
report(seconds = seconds, coefficients = coefficients, version = as.character(packageVersion("rms")))
"""


def main() -> None:
    rng = np.random.default_rng(1)
    x = rng.normal(size=(N_PATIENTS, N_COLUMNS))
    y = np.digitize(x @ rng.normal(0, 0.2, N_COLUMNS) + rng.logistic(size=N_PATIENTS), np.linspace(-3, 3, 10)).astype(
        float
    )
    peer = run_r(R_SCRIPT, {"patients": pl.DataFrame(x).insert_column(0, pl.Series("y", y))})
    name = f"rms {peer['version']} orm.fit"
    seconds = measure_cpu_seconds(lambda: [fit_ordinal(x, y).objective for _ in range(N_CALLS)]) / N_CALLS
    print_comparison(
        f"One fit from a cold start, {N_PATIENTS} x {N_COLUMNS}, 11 levels", name, peer["seconds"], seconds
    )
    difference = np.abs(fit_ordinal(x, y).coefficients - peer["coefficients"]).max()
    print(f"  largest difference in a coefficient: {difference:.0e}")

    cohort = simulate_plasma_cohorts(1)["plasma_trials"]
    inputs = build_inputs(cohort, candidates="convalescent_plasma", adjust=ADJUST, splits=N_SPLITS)
    candidates = inputs.settings.expand_candidates(inputs.name)

    def cross_validate() -> None:
        """With nested selection, three groups, six outcomes and both leave-one-out schemes, written to tables."""
        Derivation.from_cohorts(TrialCohorts(inputs), inputs.name).cross_validate()

    n_fits = len(candidates) * N_SPLITS
    workload = f"{len(candidates)} candidates x {N_SPLITS} splits, evaluation included"
    print_comparison(
        workload, f"{n_fits} x {name} (extrapolated)", n_fits * peer["seconds"], measure_cpu_seconds(cross_validate, 1)
    )


if __name__ == "__main__":
    main()
