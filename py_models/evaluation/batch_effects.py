"""Whether the assay batch of a sample is associated with the outcome, so that a batch effect would mimic a marker."""

import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import SIGNIFICANCE_LEVEL
from py_models.stats.two_sample_tests import run_contingency_test
from py_models.tables.messages import Count, Message, Source, Statistic
from py_models.tables.results import Results


def check_batches(cohort: Cohort, batches: pl.DataFrame) -> Results:
    """Test each panel against each binary outcome. `batches` has the patient_id, assay, panel and batch of samples."""
    members = batches.drop_nulls("batch").join(cohort.patients.select("patient_id").with_row_index("row"), "patient_id")
    members, results = members.group_by("assay", "panel", "batch").agg("row").sort("assay", "panel", "batch"), Results()
    for outcome in cohort.outcomes:
        endpoint = Endpoint.from_cohort(cohort, outcome)
        most_significant: dict[str, tuple[float, pl.DataFrame]] = {}
        for (assay, _), panel in members.group_by("assay", "panel", maintain_order=True):
            samples = [endpoint.take(rows.unique().to_numpy()).select_sample() for rows in panel["row"]]
            try:
                *_, p_value = run_contingency_test(np.array([_compute_effective_counts(each) for each in samples]))
            except NotComputable:
                continue
            table = panel.drop("row").hstack(pl.DataFrame([each.sizes for each in samples]))
            table = table.filter(pl.col("n_patients") > 0)
            test = {"p_value": p_value, "is_confounded": p_value < SIGNIFICANCE_LEVEL}
            results.add_rows("batch_confounding", dataset=cohort.dataset, outcome=outcome, **table.to_dict(), **test)
            if p_value < most_significant.get(assay, (SIGNIFICANCE_LEVEL,))[0]:
                most_significant[assay] = p_value, table
        for assay, (p_value, table) in most_significant.items():
            results.add_finding("batch", _build_finding(assay, outcome, p_value, table))
    return results


def _compute_effective_counts(sample: Sample) -> Floats:
    """Return a batch's events and non-events as independent patients, or zeros if its risk cannot be estimated."""
    if sample.is_censored_out or not len(sample.y):
        return np.zeros(2)
    risk = sample.compute_mean(sample.y)
    return np.rint(sample.compute_effective_size(sample.y) * np.array([risk, 1 - risk]))


def _build_finding(assay: str, outcome: str, p_value: float, table: pl.DataFrame) -> Message:
    """Name the batch of `table` with the largest standardised excess of events."""
    n_patients, n_events = table["n_patients"].to_numpy(), table["n_events"].to_numpy()
    index = int(np.argmax((n_events - n_patients * n_events.sum() / n_patients.sum()) / np.sqrt(n_patients)))
    evidence = Message(
        "batch_counts",
        "(p = {p_value:.2g}): {n_events} of {n_patients} patients in '{batch}' had it, against {others}",
        Source("batch_confounding", {"outcome": outcome, "assay": assay}),
        p_value=Statistic(p_value),
        n_events=Count(n_events[index]),
        n_patients=Count(n_patients[index]),
        batch=table["batch"][index],
        others=Message(
            "other_batch_counts",
            "{n_events} of {n_patients} elsewhere",
            n_events=Count(n_events.sum() - n_events[index]),
            n_patients=Count(n_patients.sum() - n_patients[index]),
        ),
    )
    template = (
        "Batch is confounded with {outcome} in {assay} {evidence}. A feature's association with it may be the batch's."
    )
    return Message("batch", template, outcome=outcome, assay=assay, evidence=evidence)
