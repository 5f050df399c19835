"""How often pooled 95% intervals hold the truth when values are missing at random. All data are synthetic.

python -m benchmarks.validation_coverage [COHORTS]
"""

import sys

import polars as pl

from benchmarks.synthetic_validation import build_linear_model, run_validation, simulate_cohort
from py_models.analyses.validation.settings import Validate
from py_models.cohort import Cohort
from py_models.stats.resampling import create_rng

OUTCOME = "death_in_hospital"
MODELS = {"miscalibrated": build_linear_model(-2.6, [0.5, 1.2, 0.8], OUTCOME)}


def compute_metrics(cohort: Cohort, missing: str, seed: int) -> pl.DataFrame:
    keys = {"outcome": OUTCOME, "models": "all", "predictors": {"x1": "higher"}, "missing": missing}
    settings = Validate.model_validate({"kind": "validate", "dataset": cohort.dataset, **keys})
    results = run_validation(settings, cohort, MODELS, seed)
    return results["metrics"].drop_nulls("estimate").with_columns(missing=pl.lit(missing))


def main(n_cohorts: int) -> None:
    population = compute_metrics(simulate_cohort(2_000_000, create_rng(1, "truth"), missing=0), "complete_case", 1)
    runs = [
        compute_metrics(simulate_cohort(411, create_rng(1, "cohort", index)), missing, index)
        for index in range(n_cohorts)
        for missing in ("impute", "complete_case")
    ]
    truth = pl.col("truth")
    summary = (
        pl.concat(runs)
        .join(population.select("model", "metric", truth="estimate"), on=["model", "metric"])
        .group_by("missing", "model", "metric")
        .agg(
            truth.first(),
            bias=(pl.col("estimate") - truth).mean(),
            coverage=truth.is_between("ci_lower", "ci_upper").mean(),
        )
    )
    print(summary.sort("missing", "model", "metric").write_csv(float_precision=3))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
