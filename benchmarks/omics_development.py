"""`kind: develop` with omics, on synthetic cohorts: the gain from pure noise, and time and memory at full size.

python -m benchmarks.omics_development [noise] [quick] [defaults]
"""

import resource
import sys
import time

import polars as pl

from tests.py_models.development_cohorts import run_development_analysis
from tests.py_models.omics_cohorts import simulate_omics_cohort

N_SEEDS = 100
PAPER_SETTINGS = {"split": {}, "balance": True, "method": "lasso_and_aic", "spline_knots": 0}


def simulate_noise_gain() -> None:
    """The paper's patients, with 2,000 features that have nothing to do with the outcome."""
    omics = {"assays": ["olink"], "alone": False}
    for label, settings in {"the paper's design": PAPER_SETTINGS, "the defaults, split": {"split": {}}}.items():
        cohorts = (simulate_omics_cohort(1102, seed, features=2000, effect=0) for seed in range(N_SEEDS))
        gains = pl.concat(
            run_development_analysis(cohort, omics=omics, outer_folds=5, **settings)["model_comparisons"]
            for cohort in cohorts
        )
        summary = gains.group_by("evaluation", maintain_order=True).agg(
            mean_gain=pl.mean("estimate"),
            std_error=pl.std("estimate") / N_SEEDS**0.5,
            share_significantly_above_zero=(pl.col("ci_lower") > 0).mean(),
        )
        print(label, summary, flush=True)


def time_full_size(**settings: int) -> None:
    cohort = simulate_omics_cohort(1102, features=123_000, noise_features=1)
    run_development_analysis(simulate_omics_cohort(100), omics={"assays": ["olink"]}, repeats=0)  # loads compiled code
    start = time.process_time()
    results = run_development_analysis(cohort, omics={"assays": ["olink"]}, **settings)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"1,102 x 123,000 with {settings}: {seconds:.1f} s of CPU; the process peaked at {peak:.2f} GB")
    print(results["findings"].filter(topic="new_plus_olink")["finding"].item(), flush=True)


if __name__ == "__main__":
    studies = {
        "noise": simulate_noise_gain,
        "quick": lambda: time_full_size(bootstraps=0, repeats=0),
        "defaults": lambda: time_full_size(bootstraps=1000, repeats=5),
    }
    for name in sys.argv[1:] or studies:
        studies[name]()
