"""`kind: develop` as a whole: its time at the defaults, its answer on pure noise, and its intervals' coverage.

python -m benchmarks.development [speed] [noise] [coverage]
"""

import sys
import time

import numpy as np
from scipy.special import expit

from py_models.analyses.inputs import Frames
from py_models.evaluation.discrimination import compute_auc
from tests.py_models import development_cohorts as synthetic

INTERNAL_EVALUATIONS = ("apparent", "bootstrap_corrected", "cross_validated")


def measure_speed() -> None:
    """10 numbers with splines and 60 flags are 80 terms. The numbers are missing for a third of patients."""
    rng, n = np.random.default_rng(1), 11_672
    numbers, flags = rng.normal(size=(10, n)), rng.random((60, n)) < rng.uniform(0.03, 0.5, (60, 1))
    signal = 0.4 * np.tanh(numbers[:4]).sum(axis=0) + rng.normal(0, 0.6, 20) @ flags[:20] + rng.logistic(size=n)
    numbers[rng.random(numbers.shape) < 1 / 3] = np.nan
    columns = {f"x{j}": column for j, column in enumerate([*numbers, *flags])}
    cohort = synthetic.build_cohort(columns, signal > np.quantile(signal, 0.93))
    synthetic.run_development_analysis(cohort, bootstraps=2, outer_folds=2)  # loads the compiled code
    wall, cpu = time.perf_counter(), time.process_time()
    synthetic.run_development_analysis(cohort, bootstraps=1000, repeats=5, workers=2)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"11,672 x 80 at the defaults on 2 workers: {wall:.0f} s, and {cpu:.0f} s of CPU")


def simulate_noise() -> None:
    runs = [
        synthetic.run_development_analysis(
            synthetic.simulate_noise_cohort(seed), seed=seed, spline_knots=0, bootstraps=40
        )
        for seed in range(50)
    ]
    _print_summary("noise, 200 x 40", runs, [0.5] * len(runs))


def simulate_coverage() -> None:
    """The truth is each fitted model's AUC in 50,000 new patients."""
    slopes = np.append([0.8, -0.6, 0.4, 0.3], np.zeros(6))

    def simulate_data(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(n, len(slopes)))
        return x, (rng.random(n) < expit(x @ slopes - 1.3)).astype(float)

    new_x, new_y = simulate_data(50_000, 0)
    runs, true_aucs = [], []
    for seed in range(1, 151):
        x, y = simulate_data(600, seed)
        cohort = synthetic.build_cohort({f"x{j}": column for j, column in enumerate(x.T)}, y)
        runs.append(synthetic.run_development_analysis(cohort, seed=seed, spline_knots=0, bootstraps=40))
        true_aucs.append(compute_auc(new_x @ runs[-1]["coefficients"]["estimate"].to_numpy()[1:], new_y))
    _print_summary("signal, 600 x 10", runs, true_aucs)


def _print_summary(label: str, runs: list[Frames], true_aucs: list[float]) -> None:
    print(f"{label}, {len(runs)} seeds: the true AUC averages {np.mean(true_aucs):.3f}")
    for evaluation in INTERNAL_EVALUATIONS:
        rows = [synthetic.get_metric_row(results, evaluation) for results in runs]
        mean = np.mean([row["estimate"] for row in rows])
        coverage_rate = np.mean(
            [row["ci_lower"] <= true_auc <= row["ci_upper"] for row, true_auc in zip(rows, true_aucs, strict=True)]
        )
        print(f"  {evaluation}: mean {mean:.3f}; {coverage_rate:.0%} of intervals hold the truth", flush=True)


if __name__ == "__main__":
    studies = {"speed": measure_speed, "noise": simulate_noise, "coverage": simulate_coverage}
    for name in sys.argv[1:] or studies:
        studies[name]()
