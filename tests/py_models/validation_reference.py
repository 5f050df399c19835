"""The synthetic cohort of tests/reference/validation.R, and R's results for it."""

import json
from pathlib import Path

import numpy as np
import pytest

R = json.loads((Path(__file__).parents[1] / "reference" / "validation.json").read_text())
AGE, MARKER, Y, COUNTS, DAYS, CAUSE = (
    np.array(R["data"][name], dtype=float) for name in ("age", "marker", "y", "counts", "days", "cause")
)
LOGITS = -1 + AGE + MARKER


def approximate_reference(expected):
    return pytest.approx(expected, abs=1e-6)


def get_interval(row):
    return [row["estimate"], row["ci_lower"], row["ci_upper"]]
