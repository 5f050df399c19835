"""Imputation against mice, DeLong's interval against pROC, and whole analyses. All data are synthetic.

python -m benchmarks.validation [--million]   (--million also imputes a million patients, which takes minutes)
"""

import sys
import time
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from benchmarks.synthetic_validation import build_model_library, run_validation, simulate_cohort
from py_models.analyses.validation.settings import Validate
from py_models.evaluation.discrimination import compute_delong
from py_models.stats.chained_equations import impute_by_chained_equations
from py_models.stats.resampling import create_rng

MICE_ITERATIONS = 5  # its default, given to both


def simulate_incomplete_table(n: int) -> pl.DataFrame:
    """40 related columns, of which 16 numbers, 3 yes/no and a four-level category are incomplete."""
    rng = create_rng(1, "table")
    x = rng.normal(size=(n, 40)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, 40)) / 2
    columns = [pl.Series(f"x{j}", np.exp(x[:, j] / 2) if j % 2 else x[:, j]) for j in range(40)]
    for j in (16, 17, 18):
        columns[j] = pl.Series(f"x{j}", np.where(x[:, j] > 0.5, "yes", "no"))
    columns[19] = pl.Series("x19", np.array(list("abcd"))[np.digitize(x[:, 19], [-1, 0, 1])])
    for j, fraction in enumerate([0.55, 0.63, *np.linspace(0.02, 0.3, 18)]):
        columns[j] = columns[j].scatter(np.flatnonzero(rng.random(n) < fraction), None)
    return pl.DataFrame(columns)


def impute_table(table: pl.DataFrame, iterations: int) -> None:
    impute_by_chained_equations(table, [create_rng(1, index) for index in range(10)], iterations)


def compare_imputation() -> None:
    table = simulate_incomplete_table(411)
    script = f"report(seconds = cpu_seconds(function() mice::mice(d, 10, maxit = {MICE_ITERATIONS}, print = FALSE), 2))"
    peer = run_r(script, {"d": table})["seconds"]
    for iterations in (MICE_ITERATIONS, 10):
        seconds = measure_cpu_seconds(partial(impute_table, table, iterations))
        print_comparison(f"10 imputations of 411 x 40, ours with {iterations} sweeps", "mice", peer, seconds)


def compare_delong() -> None:
    rng = create_rng(1, "auc")
    score = rng.normal(size=1_000_000)
    y = (rng.random(len(score)) < expit(score - 1)).astype(float)
    script = """
    interval <- function() as.vector(pROC::ci.auc(pROC::roc(d$y, d$score, direction = "<", quiet = TRUE)))
    report(seconds = cpu_seconds(interval), interval = interval())
    """
    peer, estimate = (
        run_r(script, {"d": pl.DataFrame({"score": score, "y": y})}),
        compute_delong(score, y).estimate,
    )
    seconds = measure_cpu_seconds(lambda: compute_delong(score, y).estimate)
    print_comparison("AUC with DeLong's interval, 1,000,000 patients", "pROC", peer["seconds"], seconds)
    differences = np.subtract([estimate.lower, estimate.value, estimate.upper], peer["interval"])
    print(f"  largest difference {np.abs(differences).max():.1e}")


def time_analysis(n: int, n_models: int, **keys: object) -> None:
    settings = Validate.model_validate({"kind": "validate", "dataset": "synthetic", "models": "all", **keys})
    cohort, models = simulate_cohort(n, create_rng(1, "cohort"), n_sites=3), build_model_library(n_models)
    seconds = measure_cpu_seconds(partial(run_validation, settings, cohort, models, seed=1), 1)
    print(f"{n_models} models, {n:,} patients, {keys}: {seconds:.1f} s")


if __name__ == "__main__":
    compare_imputation()
    compare_delong()
    time_analysis(411, 30, predictors={f"x{j}": "higher" for j in range(5)})
    time_analysis(1_000_000, 5, outcome="death_in_hospital", missing="complete_case", subgroups=[])
    time_analysis(1_000_000, 5, outcome="death_in_hospital", missing="complete_case")
    if "--million" in sys.argv:
        large, start = simulate_incomplete_table(1_000_000), time.process_time()
        with threadpool_limits(1):
            impute_by_chained_equations(large, [create_rng(1)], 10)
        print(f"One imputed set of 1,000,000 x 40, 10 sweeps: {time.process_time() - start:.0f} s")
