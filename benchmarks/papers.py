"""The five papers at their own sizes, on SYNTHETIC patients: `wardhouse demo --full`, and R on the same resampling.

Run as `python -m benchmarks.papers`, with `RSCRIPT` naming an R that has glmnet, rms and mice. R is timed on a few
resamples of the demo's patients, and extrapolated. Ratios are of CPU time.
"""

import io
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import yaml

from benchmarks.peers import measure_cpu_seconds, print_comparison, run_r
from ingest.study import STUDY_FILE
from py_models.stats.chained_equations import impute_by_chained_equations
from py_models.stats.resampling import create_rng
from wardhouse.bridge.cache import CPU_SECONDS

N_CANDIDATES = 24
# Few enough to be quick, and enough for an analysis's fixed cost not to blur the difference.
EXTRA_RESAMPLES = {"lasso": 60, "imputations": 20, "split": 200, "search": 100}

# Each of R's resamples is the fitting alone, where ours are also judged and written to tables.
R_SCRIPT = """
suppressMessages({library(glmnet); library(rms); library(mice)})
set.seed(1)
in_resample <- function(work, repeats) mean(replicate(repeats, {
  counts <- tabulate(sample(nrow(registry), replace = TRUE), nrow(registry))
  cpu_seconds(function() work(counts), 1)
}))
lasso <- function(counts) {
  columns <- lapply(registry[counts > 0, names(registry) != "y"], function(x) {
    if (is.factor(x)) return(model.matrix(~ replace(x, is.na(x), names(which.max(table(x)))))[, -1])
    x[is.na(x)] <- median(x, na.rm = TRUE)
    if (length(unique(x)) > 2) rcspline.eval(x, nk = 3, inclx = TRUE) else x
  })
  x <- cbind(do.call(cbind, columns), columns$age[, 1] * columns$sex)
  cv.glmnet(x, registry$y[counts > 0], counts[counts > 0], family = "binomial", type.measure = "auc")
}
chained <- function(counts) {
  mice(registry[rep(seq_along(counts), counts), ], m = 1, maxit = given$sweeps, method = "pmm", printFlag = FALSE)
}

training <- na.omit(trials)
training <- training[sample(nrow(training), nrow(training) * 2 / 3), ]
x <- model.matrix(~ . - y + arm:(age + who_score + diabetes + cardiovascular_disease), training)[, -1]
ordinal <- cpu_seconds(function() for (call in 1:50) orm.fit(x, training$y)) / 50

single <- lrm(y ~ age, na.omit(admissions[c("y", "age")]), x = TRUE, y = TRUE)
optimism <- cpu_seconds(function() validate(single, B = 100)) / 100

genes <- matrix(rnorm(given$patients * given$genes), given$patients)
offset <- rnorm(given$patients, -1.3, 1.5)
severe <- rbinom(given$patients, 1, plogis(offset))
search <- cpu_seconds(function() glmnet(genes, severe, "binomial", offset = offset, dfmax = 4, pmax = 500), 2)

report(
  lasso = in_resample(lasso, 3), chained = in_resample(chained, 2), ordinal = ordinal, optimism = optimism,
  search = search, versions = sapply(c("glmnet", "rms", "mice"), function(name) paste(name, packageVersion(name)))
)
"""


def time_wardhouse(*arguments: str | Path) -> tuple[float, float]:
    """Elapsed and CPU seconds."""
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "wardhouse", *arguments], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def read_analysis_seconds(directory: Path) -> dict[str, float]:
    """The CPU time that the last build recorded for each analysis."""
    seconds: dict[str, float] = defaultdict(float)
    for path in sorted((directory / ".wardhouse" / "cache").glob("*/*.parquet")):
        seconds[path.name.partition("-")[0]] += float(pl.read_parquet_metadata(path)[CPU_SECONDS])
    return seconds


def run_query(directory: Path, sql: str) -> pl.DataFrame:
    with duckdb.connect(directory / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(sql).pl()


def read_patients(directory: Path, dataset: str, outcome: str, columns: list[str], where: str = "true") -> pl.DataFrame:
    """A column for each variable, and the outcome as `y`."""
    sql = f"""
        with wide as (
            pivot (from core.baseline where dataset = '{dataset}') on variable
            using any_value(coalesce(label, value::varchar)) group by patient_id
        )
        select value as y, {", ".join(columns)}
        from core.patients join core.outcomes using (dataset, patient_id) join wide using (patient_id)
        where dataset = '{dataset}' and outcome = '{outcome}' and {where} order by patient_id
    """
    return run_query(directory, sql)


def time_r(directory: Path, analyses: dict[str, Any]) -> dict[str, Any]:
    """CPU seconds for one of each kind of resample."""
    registry, trials = analyses["positive_test"], analyses["plasma_benefit"]
    search_sql = """select n_patients as patients, n_candidate_terms as genes from marts.fit_summaries
        where model = 'severity_plus_transcriptomics'"""
    frames = {
        "registry": read_patients(
            directory, "testing_registry", "pcr_positive", registry["predictors"], registry["where"]
        ),
        "trials": read_patients(directory, "plasma_trials", "who_day_14", [*trials["adjust"], "blood_group", "arm"]),
        "admissions": read_patients(directory, "admissions", "deterioration_in_hospital", ["age"]),
        "given": run_query(directory, search_sql).with_columns(sweeps=registry["imputation_iterations"]),
    }
    return run_r(R_SCRIPT, frames)


def compare_totals(directory: Path, analyses: dict[str, Any], r_timings: dict[str, Any], total_seconds: float) -> None:
    """R is charged for the papers' resampling alone, and reuses each median fit as we do."""
    our_seconds, registry = read_analysis_seconds(directory), analyses["positive_test"]
    corrected_sql = """select count(estimate) from marts.metrics
        where analysis = 'published_scores' and evaluation = 'bootstrap_corrected' and metric = 'auc'"""
    n_corrected = run_query(directory, corrected_sql).item()
    peer_seconds = {
        "positive_test": registry["bootstraps"] * r_timings["lasso"]
        + registry["imputation_bootstraps"] * (r_timings["chained"] + r_timings["lasso"]),
        "plasma_benefit": analyses["plasma_benefit"]["splits"] * N_CANDIDATES * r_timings["ordinal"],
        "published_scores": analyses["published_scores"]["bootstraps"] * n_corrected * r_timings["optimism"],
    }
    print("  CPU seconds: " + ", ".join(f"{name} {seconds:.1f}" for name, seconds in our_seconds.items()))
    for name, seconds in peer_seconds.items():
        print_comparison(f"  All of {name}", "R's resampling", seconds, our_seconds[name])
    print_comparison("  The whole command", "R's resampling", sum(peer_seconds.values()), total_seconds)


def compare_marginal_cost(directory: Path, study: dict[str, Any], r_timings: dict[str, Any]) -> None:
    """One build runs each analysis with 2 resamples and with more, after once with 1 to load its compiled code."""
    analyses = study["analyses"]
    no_resampling = {
        "repeats": 0,
        "bootstraps": 0,
        "imputation_bootstraps": 0,
        "leave_one_site_out": False,
        "validate_on": {},
    }
    genes = {"omics": {"assays": ["transcriptomics"], "alone": False}, "imputation": "median", "method": "logistic"}
    genes |= {"max_predictors": None, "subgroups": [], "compare_with": {}}
    registry = analyses["positive_test"] | no_resampling
    trials = analyses["plasma_benefit"] | {"validate_on": {}, "bootstraps": 0, "leave_out": []}
    kinds = {
        "lasso": (registry, "bootstraps", "cv.glmnet", r_timings["lasso"]),
        "imputations": (
            registry,
            "imputation_bootstraps",
            "mice and 2 cv.glmnet",
            r_timings["chained"] + 2 * r_timings["lasso"],
        ),
        "split": (trials, "splits", f"{N_CANDIDATES} orm.fit", N_CANDIDATES * r_timings["ordinal"]),
        "search": (analyses["severity"] | no_resampling | genes, "bootstraps", "glmnet", r_timings["search"]),
    }
    runs = {
        f"{kind}_{count:03}": settings | {key: count}
        for kind, (settings, key, _, _) in kinds.items()
        for count in (1, 2, 2 + EXTRA_RESAMPLES[kind])
    }
    (directory / STUDY_FILE).write_text(yaml.safe_dump(study | {"analyses": runs}, sort_keys=False), encoding="utf-8")
    time_wardhouse("build", directory, "--workers", "1")
    our_seconds = read_analysis_seconds(directory)
    for kind, (_, _, peer, seconds) in kinds.items():
        extra_count = EXTRA_RESAMPLES[kind]
        marginal_seconds = (our_seconds[f"{kind}_{2 + extra_count:03}"] - our_seconds[f"{kind}_002"]) / extra_count
        print_comparison(f"One more resample in `wardhouse build`, {kind}", peer, seconds, marginal_seconds)


def compare_imputed_set(directory: Path) -> None:
    """In this process, on the variables that `published_scores` imputed. Scoring and judging the set are left out."""
    imputed_sql = """select distinct variable from marts.imputation_diagnostics
        where analysis = 'published_scores' and is_imputed order by variable"""
    names = ["age", "sex", *run_query(directory, imputed_sql)["variable"]]
    as_text = read_patients(directory, "admissions", "deterioration_in_hospital", list(dict.fromkeys(names)))
    table = pl.read_csv(io.StringIO(as_text.write_csv()), infer_schema_length=None)
    script = """
    one_set <- function() mice::mice(d, m = 1, maxit = 10, method = "pmm", printFlag = FALSE)
    report(seconds = cpu_seconds(one_set, 2))
    """
    peer_seconds = run_r(script, {"d": table})["seconds"]
    our_seconds = measure_cpu_seconds(lambda: impute_by_chained_equations(table, [create_rng(1)], 10))
    print_comparison(f"One more imputed set of {table.height} x {table.width}", "mice", peer_seconds, our_seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        elapsed, cpu = time_wardhouse("demo", "--full", directory)
        print(f"wardhouse demo --full: {elapsed:.0f} s, and {cpu:.0f} s of CPU", flush=True)
        study = yaml.safe_load((directory / STUDY_FILE).read_bytes())
        r_timings = time_r(directory, study["analyses"])
        print(f"  R has {', '.join(r_timings['versions'])}")
        compare_totals(directory, study["analyses"], r_timings, cpu)
        compare_imputed_set(directory)
        compare_marginal_cost(directory, study, r_timings)


if __name__ == "__main__":
    main()
