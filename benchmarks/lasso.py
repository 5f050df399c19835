"""One bootstrap resample of the cross-validated lasso, against cv.glmnet and adelie: speed and exactness.

python -m benchmarks.lasso [SHAPE ...]. `ADELIE_PYTHON` names a Python that has adelie; without it that peer is skipped.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from py_models.learners.lasso import tune_lasso
from py_models.stats.arrays import Floats, Ints
from py_models.stats.resampling import Resampler, create_rng

# patients, columns, event rate, correlation between columns
SHAPES = {
    "registry": (11_672, 80, 0.07, 0.0),
    "small": (300, 20, 0.3, 0.0),
    "separable": (200, 80, 0.3, 0.0),
    "correlated": (11_672, 80, 0.07, 0.8),
    "rare": (11_672, 80, 0.01, 0.0),
    "large": (100_000, 200, 0.07, 0.0),
}

GLMNET = """
suppressMessages(library(glmnet))
x <- as.matrix(columns)
fit <- function(...) glmnet(x, rows$y, "binomial", weights = rows$weight, lambda = grid$penalty, ...)
seconds <- cpu_seconds(function() tuned <<- cv.glmnet(
  x, rows$y, weights = rows$weight, foldid = rows$fold + 1, family = "binomial", type.measure = "auc"
), if (nrow(x) > 20000) 1 else 2)
report(
  seconds = seconds, auc = max(tuned$cvm), n_penalties = length(tuned$lambda),
  usual = t(as.matrix(fit()$beta)), exact = t(as.matrix(fit(thresh = 1e-13, maxit = 1e7)$beta))
)
"""

ADELIE = """
import sys, time
import adelie, numpy as np
data = np.load(sys.argv[1])
z, y, weights, folds = np.asfortranarray(data["z"]), data["y"], data["weights"], data["folds"]
def seconds():
    start = time.process_time()
    for fold in range(-1, 10):
        kept = weights * (folds != fold)
        glm = adelie.glm.binomial(y, weights=kept / kept.sum())
        adelie.grpnet(z, glm, lmda_path=data["penalties"], early_exit=False, progress_bar=False, n_threads=1)
    return time.process_time() - start
print(min(seconds(), seconds()))
"""


def simulate_resample(n: int, p: int, rate: float, correlation: float) -> tuple[Floats, Floats, Floats, Ints]:
    """The distinct rows of a resample. A quarter of the columns matter; unless correlated, three quarters are flags."""
    rng = create_rng(1, "lasso benchmark")
    x = np.sqrt(1 - correlation) * rng.normal(size=(n, p)) + np.sqrt(correlation) * rng.normal(size=(n, 1))
    if not correlation:
        x[:, p // 4 :] = x[:, p // 4 :] > rng.uniform(0, 1.8, p - p // 4)
    signal = x[:, ::4] @ rng.normal(size=p // 4)
    signal *= 1.5 / signal.std()
    intercept = brentq(lambda value: expit(value + signal).mean() - rate, -30, 30)
    y = (rng.random(n) < expit(intercept + signal)).astype(float)
    resampler = Resampler(np.arange(n), y)
    weights = resampler.draw_bootstrap(rng)
    is_in_bag = weights > 0
    return (
        np.asfortranarray(x[is_in_bag]),
        y[is_in_bag],
        weights[is_in_bag],
        resampler.assign_folds(rng, 10, weights)[is_in_bag],
    )


def time_adelie(python: str, **arrays: Floats | Ints) -> float:
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "resample.npz"
        np.savez(file, allow_pickle=False, **arrays)
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return float(subprocess.check_output([python, "-c", ADELIE, file], env=one_thread))


def compare_lasso(shape: str) -> None:
    x, y, weights, folds = simulate_resample(*SHAPES[shape])
    workload = "{}, {:,} x {}".format(shape, *SHAPES[shape])
    seconds = measure_cpu_seconds(lambda: tune_lasso(x, y, weights, folds, "auc"))
    tuned = tune_lasso(x, y, weights, folds, "auc")
    rows = pl.DataFrame({"y": y, "weight": weights, "fold": folds})
    glmnet = run_r(
        GLMNET, {"columns": pl.DataFrame(x), "rows": rows, "grid": pl.DataFrame({"penalty": tuned.penalties})}
    )
    print_comparison(workload, "cv.glmnet", glmnet["seconds"], seconds)

    centred = x - np.average(x, axis=0, weights=weights)
    scale = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    if shape == "registry" and (python := os.environ.get("ADELIE_PYTHON")):
        peer = time_adelie(python, z=centred / scale, y=y, weights=weights, folds=folds, penalties=tuned.penalties)
        print_comparison(workload, "adelie", peer, seconds)
    errors = [
        np.abs((path - np.array(glmnet["exact"])) * scale).max()
        for path in (tuned.coefficients[:, 1:], glmnet["usual"])
    ]
    print("  furthest standardised coefficient from thresh = 1e-13: Wardhouse {:.1e}, glmnet {:.1e}".format(*errors))
    print(f"  penalties: Wardhouse {len(tuned.penalties)}, glmnet {glmnet['n_penalties']}")
    print(f"  best cross-validated AUC: Wardhouse {tuned.criterion.max():.5f}, glmnet {glmnet['auc']:.5f}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or SHAPES:
        compare_lasso(name)
