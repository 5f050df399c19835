"""A held-out cohort that lacks a predictor is reported as such, and its AUC is not recommended."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from tests.py_models.development_cohorts import build_cohort, run_development_analysis
from tests.report.test_privacy import build_auc_row, read_masked_table
from wardhouse.summary import _format_finding_lines


def simulate_age_cohort(dataset, missing_count=0, slope=3.0):
    rng = np.random.default_rng(len(dataset))
    age = rng.normal(size=200)
    y = rng.random(200) < expit(slope * age)
    age[:missing_count] = np.nan
    return build_cohort({"age": age}, y, dataset=dataset)


def get_findings(main, later):
    results = run_development_analysis(main, {"later": later}, method="logistic", spline_knots=0)
    return dict(results["findings"].rows())


@pytest.mark.parametrize(("missing_count", "percent"), [(180, 90), (199, 99)])
def test_a_mostly_missing_predictor_is_named(missing_count, percent):
    findings = get_findings(simulate_age_cohort("ward"), simulate_age_cohort("other", missing_count))
    assert findings["missing in later"].startswith(f"age is missing for {percent}% of the later cohort")
    assert "in place of the missing age" in findings["validation on later"]
    assert "trust" not in findings["validation on later"]


def test_a_lower_auc_is_trusted_where_missingness_is_as_in_development():
    findings = get_findings(simulate_age_cohort("ward", 60), simulate_age_cohort("other", 70, slope=0))
    assert "missing in later" not in findings
    assert "trust this lower figure" in findings["validation on later"]


def test_the_summary_never_omits_missing_predictors():
    rows = [*((f"validation on {label}", label) for label in "abcd"), ("missing in d", "age is missing")]
    assert _format_finding_lines(rows) == [
        "  a",
        "  b",
        "  c",
        "  age is missing",
        "  ... and 1 more in marts.findings",
    ]


def test_an_export_masks_the_percentage():
    main, later = simulate_age_cohort("ward"), simulate_age_cohort("other", 180)
    results = run_development_analysis(main, {"later": later}, method="logistic", spline_knots=0)
    findings, messages = (results[name].with_columns(analysis=pl.lit("a")) for name in ("findings", "messages"))
    analyses = [{"analysis": "a", "kind": "develop", "dataset": "d", "settings": "{}"}]
    tables = {"analyses": analyses, "metrics": [build_auc_row(200, 80)], "audit.messages": messages}
    masked = read_masked_table("marts.findings", findings.filter(topic="missing in later"), **tables)
    assert masked["finding"].item().startswith("age is missing for masked% of the later cohort")
