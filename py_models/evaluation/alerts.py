"""What an alert is judged by: the events that it catches, how early, and how much work it makes.

Each prediction at or beyond the cut-off is an alert. It catches an event that falls in its own window.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from py_models.cohort import Cohort
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.pooling import pool_estimates, pool_proportions
from py_models.evaluation.thresholds import Proportions, estimate_rates, is_at_or_above
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.clustering import compute_sandwich
from py_models.stats.estimates import LOG, Estimate, build_wald_estimate, resolve_weights, withhold_interval

Columns = dict[str, Any]


@dataclass(frozen=True)
class AlertEvaluator:
    """`values` (sets, n) are over `cohort`, and higher is riskier. `sample` is usable.

    `is_scored` (n,) marks the rows of `sample` and the censored ones, which raise alerts and add time like any other.
    """

    cohort: Cohort
    endpoint: Endpoint
    sample: Sample
    is_scored: Bools
    values: Floats

    def estimate_metrics(self, cutoff: float) -> dict[str, Columns]:
        """Return the estimate, interval and reason of each metric."""
        alerts = is_at_or_above(self.values, cutoff)
        metrics = {
            "events_caught": self._estimate_caught(alerts),
            "lead_time_hours": self._estimate_lead_time(alerts),
            "number_needed_to_evaluate": self._estimate_number_needed(alerts),
        }
        y = self.sample.independent_y
        metrics = {name: withhold_interval({"reason": None, **row}, y[y == 1]) for name, row in metrics.items()}
        return metrics | {"alerts_per_100_patient_days": self._estimate_alert_rate(alerts)}

    def count_patients(self, cutoff: float, previous_cutoff: float) -> dict[str, int]:
        """Return the columns of `alert_counts`. The last three are the least, above 0, of any imputed set."""
        patients, has_event = self._patients[self.sample.rows], self.sample.y == 1
        alerts = is_at_or_above(self.values, cutoff)
        settled = alerts[:, self.sample.rows]
        bands = is_at_or_above(self.values[:, self.sample.rows], previous_cutoff) & ~settled

        def count_by_set(masks: Bools) -> list[int]:
            return [int(np.count_nonzero(np.bincount(patients[mask]))) for mask in masks]

        caught, sizes = count_by_set(settled & has_event), self.sample.sizes
        cells = [sizes["n_events"] - count for count in caught]
        cells += [n for side in (settled, ~settled) for y in (has_event, ~has_event) for n in count_by_set(side & y)]
        smallest = {
            "n_smallest_cell": cells,
            "n_band_events": count_by_set(bands & has_event),
            "n_band_others": count_by_set(bands & ~has_event),
        }
        return {
            **sizes,
            "n_caught": round(float(np.mean(caught))),
            "n_predictions": int(self.is_scored.sum()),
            "n_alerts": round(alerts[:, self.is_scored].sum(axis=1).mean()),
            **{name: min(filter(None, counts), default=0) for name, counts in smallest.items()},
        }

    @cached_property
    def _patients(self) -> Ints:
        patients = self.endpoint.patients
        assert patients is not None
        return patients

    @cached_property
    def _event_rows(self) -> tuple[Ints, Ints]:
        """The cohort's rows whose window holds an event, and the index among them of each patient's first."""
        rows = self.sample.rows[self.sample.y == 1]
        return rows, np.flatnonzero(np.diff(self._patients[rows], prepend=-1))

    @cached_property
    def _events(self) -> Sample:
        """One element for each event, with the censoring weight of the last prediction before it."""
        rows, starts = self._event_rows
        last = np.append(starts[1:], len(rows)) - 1
        weights = resolve_weights(self.sample.weights, len(self.sample.y))[self.sample.y == 1][last]
        persons = np.unique(self.endpoint.persons[rows[last]], return_inverse=True)[1]
        return Sample(rows[last], np.ones(len(last)), len(last), weights, persons)

    def _estimate_caught(self, alerts: Bools) -> Columns:
        times, horizon_days = self.cohort.prediction_times, self.cohort.outcomes[self.endpoint.name].horizon_days
        if times and times.interval_hours and horizon_days and times.interval_hours > 24 * horizon_days + 1e-6:
            return {"reason": "interval_hours is longer than the outcome's window, so some events are in no window"}
        rows, starts = self._event_rows
        caught = np.logical_or.reduceat(alerts[:, rows], starts, axis=1)
        return _to_columns(pool_proportions([_estimate_share(each, self._events, "sensitivity") for each in caught]))

    def _estimate_lead_time(self, alerts: Bools) -> Columns:
        """Return the median hours from the first alert that catches an event, with Woodruff's interval."""
        (rows, starts), events = self._event_rows, self._events
        if np.isnan(days := self.endpoint.days[rows]).any():
            return {"reason": "some events have no time"}
        leads = np.fmax.reduceat(np.where(alerts[:, rows], np.round(24 * days, 6), np.nan), starts, axis=1)
        if not (is_caught := ~np.isnan(leads)).any():
            return {"reason": "no event is caught"}
        weights = resolve_weights(events.weights, len(events.y)) * is_caught

        def compute_quantile(probability: float) -> float:
            """Where `probability` falls on a step of the distribution, return the step's middle."""
            either_side = np.clip(probability + np.array([-1e-9, 1e-9]), 0, 1)
            options: dict[str, Any] = {"method": "inverted_cdf", "weights": weights[is_caught]}
            return float(np.quantile(leads[is_caught], either_side, **options).mean())

        median = compute_quantile(0.5)
        sets = [
            _estimate_share(lead <= median, Sample(events.rows, events.y, len(lead), weight, events.clusters))
            for lead, weight in zip(leads, weights, strict=True)
        ]
        limits = _to_columns(Proportions(np.full(1, 0.5), pool_proportions(sets).size))
        if limits["ci_lower"] < 0.5 / is_caught.sum(axis=1).mean():
            return {"estimate": median, "reason": "no interval: too few events are caught"}
        return {name: compute_quantile(probability) for name, probability in limits.items()}

    def _estimate_number_needed(self, alerts: Bools) -> Columns:
        """Return the alerts for each one whose window holds an event: 1 / PPV."""
        sets = [_estimate_share(each[self.sample.rows], self.sample, "ppv") for each in alerts]
        ppv = _to_columns(pool_proportions(sets))
        if not ppv["estimate"] > 0:
            return {"reason": "no event is caught"}
        return {"estimate": 1 / ppv["estimate"], "ci_lower": 1 / ppv["ci_upper"], "ci_upper": 1 / ppv["ci_lower"]}

    def _estimate_alert_rate(self, alerts: Bools) -> Columns:
        """Each prediction covers the time until the next, or until the patient is no longer at risk."""
        times, days_left = self.cohort.prediction_times, self.cohort.outcomes[self.endpoint.name].days_left
        if times is None or times.interval_hours is None or days_left is None:
            return {"reason": "patient-days need interval_hours"}
        days, persons = np.fmin(days_left[self.is_scored], times.interval_hours / 24), self.endpoint.persons
        counts = alerts[:, self.is_scored]
        if not counts.any() or not days.any():
            return {"estimate": 0.0 if days.any() else math.nan, "reason": "no interval: no alerts, or no time at risk"}
        sets: list[Estimate] = []
        for count in counts:
            rate = count.sum() / days.sum()
            variance = compute_sandwich((count - rate * days) / days.sum(), persons[self.is_scored])
            sets.append(build_wald_estimate(100 * rate, 100 * math.sqrt(variance), LOG))
        return pool_estimates(sets, LOG, self.sample.n_persons - 1).to_columns()


def _estimate_share(is_positive: Bools, sample: Sample, rate: str = "sensitivity") -> Proportions:
    return estimate_rates(is_positive.astype(float), sample, np.ones(1), [rate])[rate]


def _to_columns(proportion: Proportions) -> dict[str, float]:
    return {name: float(values[0]) for name, values in proportion.to_columns().items()}
