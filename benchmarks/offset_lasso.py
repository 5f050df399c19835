"""The lasso with an offset to four of 58,302 features, against glmnet: speed, and the features that each picks.

python -m benchmarks.offset_lasso
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from py_models.stats.lasso_wide import WideFeatures, select_features
from py_models.stats.resampling import create_rng

N_PATIENTS, N_FEATURES, MAX_SELECTED = 658, 58_302, 4
# Each of three planted markers' effect, and the share of a feature's variance that comes from one of 20 modules.
SHAPES = {"planted markers": (0.7, 0.0), "pure noise": (0.0, 0.0), "correlated features": (0.7, 0.7)}

# `dfmax` stops glmnet as soon as it has too many features, so it does no more of the path than we do.
GLMNET = """
suppressMessages(library(glmnet))
x <- matrix(readBin(given$file |> as.character(), "double", nrow(rows) * given$p, size = 4), nrow(rows))
fit <- function(...) glmnet(x, rows$y, "binomial", rows$weight, rows$offset, dfmax = given$most, pmax = 500, ...)
seconds <- cpu_seconds(function() path <<- fit())
last <- min(which(path$df > given$most)) - 1
at_ours <- fit(lambda = given$penalty, thresh = 1e-12)
report(
  seconds = seconds, grid = path$lambda,
  on_grid = I(unname(which(path$beta[, last] != 0)) - 1), at_ours = I(unname(which(at_ours$beta[, 1] != 0)) - 1)
)
"""


def compare_selection(shape: str, effect: float, shared_variance: float) -> None:
    rng = create_rng(1, "offset lasso", shape)
    x = rng.standard_normal((N_FEATURES, N_PATIENTS), dtype=np.float32) * np.float32(np.sqrt(1 - shared_variance))
    x += (np.sqrt(shared_variance) * rng.normal(size=(20, N_PATIENTS))).astype(np.float32)[np.arange(N_FEATURES) % 20]
    offset = rng.normal(-1.3, 1.5, N_PATIENTS)
    y = (rng.random(N_PATIENTS) < expit(offset + effect * x[:3].sum(axis=0))).astype(float)
    weights = 0.5 / np.where(y, y.mean(), 1 - y.mean())

    pick = partial(select_features, WideFeatures([x]), y, weights, [offset], MAX_SELECTED)
    seconds, [selection] = measure_cpu_seconds(pick), pick()
    with tempfile.TemporaryDirectory() as directory:
        x.tofile(file := Path(directory) / "features")
        parameters = pl.DataFrame(
            {"file": str(file), "p": N_FEATURES, "most": MAX_SELECTED, "penalty": selection.penalty}
        )
        glmnet = run_r(
            GLMNET, {"rows": pl.DataFrame({"y": y, "weight": weights, "offset": offset}), "given": parameters}
        )
    print_comparison(f"{shape}, {N_PATIENTS} x {N_FEATURES:,}", "glmnet", glmnet["seconds"], seconds)
    [on_grid] = pick(penalties=np.array(glmnet["grid"]))
    for label, result, peer in (("glmnet's grid", on_grid, "on_grid"), ("our penalty", selection, "at_ours")):
        features = sorted(result.features.tolist())
        print(f"  on {label}: {features}, {'the same as glmnet' if features == glmnet[peer] else glmnet[peer]}")


if __name__ == "__main__":
    for name, (size, correlation) in SHAPES.items():
        compare_selection(name, size, correlation)
