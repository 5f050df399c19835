"""Forest imputation against missForest, on 411 x 40 with 20 incomplete columns: time and error.

RSCRIPT=/path/to/Rscript python -m benchmarks.forest_imputation, with an R that has missForest.
"""

from functools import partial

import numpy as np
import polars as pl

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from py_models.stats.forest_imputation import impute_by_forest
from py_models.stats.resampling import create_rng

MISS_FOREST = """
set.seed(1)
seconds <- cpu_seconds(function() done <<- missForest::missForest(x, maxiter = 10, ntree = 100), 1)
report(seconds = seconds, filled = as.matrix(done$ximp))
"""


def main() -> None:
    rng = create_rng(1, "forest benchmark")
    truth = rng.normal(size=(411, 4)) @ rng.normal(size=(4, 40)) + rng.normal(size=(411, 40))
    is_missing = (rng.random(truth.shape) < 0.15) & (np.arange(40) < 20)
    x = np.where(is_missing, np.nan, truth)
    impute = partial(impute_by_forest, x, np.zeros(40, dtype=bool), np.ones(411), rng, 100)
    peer = run_r(MISS_FOREST, {"x": pl.DataFrame(x).fill_nan(None)})
    imputations = []
    print_comparison(
        "411 x 40", "missForest", peer["seconds"], measure_cpu_seconds(lambda: imputations.append(impute()), 1)
    )
    filled = {"Wardhouse": imputations[-1], "missForest": np.array(peer["filled"]), "medians": np.nanmedian(x, axis=0)}
    for name, values in filled.items():
        print(f"  {name}: root mean squared error {np.sqrt(np.mean((values - truth)[is_missing] ** 2)):.3f}")


if __name__ == "__main__":
    main()
