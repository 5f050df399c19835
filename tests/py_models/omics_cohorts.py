"""Synthetic cohorts with assays, for the tests and benchmarks of `omics` in `kind: develop`."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from py_models.cohort import Assay
from tests.py_models.development_cohorts import build_cohort

MARKERS = {"IL-6": 1.0, "FGF.23": 0.8, "LTA": -0.8}


def simulate_omics_cohort(
    n=500, seed=0, *, features=60, noise_features=60, effect=1.0, has_missing=False, dataset="ward"
):
    """`olink` starts with the markers, and `rna` is noise. `has_missing` removes some values and samples."""
    rng = np.random.default_rng(seed)
    oxygen, age, crp = rng.normal(330, 90, n).round(), rng.normal(60, 14, n).round(), rng.lognormal(3, 0.7, n)
    olink, rna = (rng.standard_normal((size, n), dtype=np.float32).T for size in (features, noise_features))
    logits = -1.6 - 0.012 * (oxygen - 330) + 0.04 * (age - 60) + effect * olink[:, :3] @ list(MARKERS.values())
    y = rng.random(n) < expit(logits)
    olink += 8
    if has_missing:
        crp[rng.random(n) < 0.1] = age[rng.random(n) < 0.05] = np.nan
        olink[rng.random(olink.shape) < 0.03] = np.nan
        olink[rng.random(n) < 0.1] = rna[rng.random(n) < 0.1] = np.nan
    columns = {"oxygen": oxygen, "age": age, "crp": crp, "sex": rng.choice(["female", "male"], n, p=[0.4, 0.6])}
    assays = {
        "olink": Assay([*MARKERS, *(f"P{j}" for j in range(3, features))], olink),
        "rna": Assay([f"G{j}" for j in range(noise_features)], rna),
    }
    return replace(build_cohort(columns, y, dataset=dataset, sites=rng.integers(5, size=n)), assays=assays)
