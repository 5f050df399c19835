"""Times the mixed model against statsmodels, and simulates a marker that adds nothing."""

import numpy as np
import polars as pl
from statsmodels.regression.mixed_linear_model import MixedLM

from benchmarks.peers import measure_cpu_seconds, print_comparison
from py_models.stats.linear_mixed import fit_mixed
from tests.py_models.biomarker_cohorts import (
    get_added_value,
    run_biomarker_analysis,
    simulate_cohort,
    simulate_repeated_samples,
)

N_PATIENTS, N_COHORTS = 350, 200


def time_mixed_model() -> None:
    cohort = simulate_cohort(N_PATIENTS)
    samples = simulate_repeated_samples(cohort).filter(variable="IFI27")
    groups, days, y = (samples[name].to_numpy() for name in ("patient_id", "days", "value"))
    groups = groups.astype(np.int64)
    event = cohort.outcomes["severe"].value[groups]
    x = np.column_stack([np.ones(len(y)), days, event, days * event])
    peer_seconds = measure_cpu_seconds(lambda: MixedLM(y, x, groups, exog_re=x[:, :2]).fit(), repeats=1)
    seconds = measure_cpu_seconds(lambda: fit_mixed(y, x, groups, days))
    print_comparison(f"Mixed model, {len(y)} samples", "statsmodels", peer_seconds, seconds)


def simulate_null_marker() -> None:
    entry = {"markers": {"noise": {"direction": "higher"}}, "predictors": ["age", "IFI27"], "bootstraps": 40}
    cohorts = (simulate_cohort(N_PATIENTS, seed, missing=0.2) for seed in range(N_COHORTS))
    table = pl.concat(get_added_value(run_biomarker_analysis(cohort, **entry)) for cohort in cohorts)
    print("Share with p < 0.05:", (table["p_value"] < 0.05).mean())
    gains = table.filter(pl.col("metric").is_in(["auc", "nri", "continuous_nri"]))
    summary = gains.group_by("metric", "evaluation").agg(
        mean=pl.col("estimate").mean(),
        std_error=pl.col("estimate").std() / N_COHORTS**0.5,
        share_clearly_above_zero=(pl.col("ci_lower") > 0).mean(),
    )
    print(summary.sort("metric", "evaluation"))


if __name__ == "__main__":
    time_mixed_model()
    simulate_null_marker()
