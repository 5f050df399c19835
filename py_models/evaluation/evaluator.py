"""The evaluator: from predictions and an outcome to rows of the result tables, for every kind of analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, pairwise
from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import expit

from py_models.cohort import HOURS_COLUMN, HOURS_GROUPING, Cohort, EventStatus
from py_models.evaluation import calibration, decision_curves, thresholds
from py_models.evaluation.alerts import AlertEvaluator
from py_models.evaluation.comparisons import AucComparison
from py_models.evaluation.discrimination import DeLong, compute_delong, select_roc_cutoffs
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.metrics import METRICS, MetricResult
from py_models.evaluation.optimism import compute_se_inflation, correct_curve, correct_optimism
from py_models.evaluation.pooling import average_repeats, pool_estimates, pool_proportions, pool_sites
from py_models.evaluation.predictions import APPARENT, BOOTSTRAP_CORRECTED, Predictions, is_true_in_all_sets
from py_models.evaluation.reasons import explain_exclusions, explain_unscored_class
from py_models.evaluation.subgroups import MISSING_LEVEL, WHOLE_COHORT, build_subgroups
from py_models.evaluation.thresholds import ACCURACY, Proportions
from py_models.model.model import Model
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Bools, Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, withhold_interval
from py_models.stats.resampling import map_threads
from py_models.tables.messages import join_messages
from py_models.tables.results import Results, Row

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Evaluator:
    """Evaluates predictions against `endpoint` among the patients of `mask`, and writes rows to `results`.

    Every array is over the whole of `cohort`. Imputed sets are pooled by Rubin's rules. The repeats of a
    cross-validation are averaged in metrics and comparisons; curves, cut-offs and counts use the first.
    """

    results: Results
    cohort: Cohort
    endpoint: Endpoint
    mask: Bools
    label: str = MAIN_COHORT  # of the cohort, in its analysis
    subgroup: str = WHOLE_COHORT
    note: str | None = None  # the `reason` of each metric that has no other
    exclusions: tuple[tuple[str, Bools], ...] = ()  # each reason, and the patients whom it took out of `mask`

    @classmethod
    def from_cohort(
        cls, results: Results, cohort: Cohort, outcome: str, label: str = MAIN_COHORT, reason: str | None = None
    ) -> Self:
        """Given a `reason`, the outcome is known for nobody."""
        return cls(results, cohort, Endpoint.from_cohort(cohort, outcome, reason), np.ones(len(cohort), bool), label)

    def map_threads(
        self, function: Callable[[Self, Item], Value], items: Iterable[Item], *, workers: int
    ) -> list[Value]:
        """Return `function(evaluator, item)` for each of `items`. Rows keep their order, for any `workers`."""
        jobs = [(replace(self, results=Results()), item) for item in items]
        values = map_threads(lambda job: function(*job), jobs, workers=workers)
        for evaluator, _ in jobs:
            self.results.extend(evaluator.results)
        return values

    # Selecting patients

    @property
    def is_followed(self) -> Bools:
        return self.mask & self.endpoint.is_followed

    def select(self, mask: Bools, subgroup: str | None = None) -> Self:
        """Narrow to the patients of `mask`. `subgroup` is appended to the name of the current one."""
        names = [name for name in (self.subgroup, subgroup) if name and name != WHOLE_COHORT]
        exclusions = tuple((reason, is_excluded & mask) for reason, is_excluded in self.exclusions)
        return replace(self, mask=self.mask & mask, subgroup=", ".join(names) or WHOLE_COHORT, exclusions=exclusions)

    def exclude(self, is_excluded: Bools, reason: str, **scope: str) -> Self:
        """Leave out the patients `is_excluded`, and count them. `scope` names the model, if it is only one."""
        if not (is_excluded := is_excluded & self.mask).any():
            return self
        self.count_excluded(is_excluded, reason, **scope)
        return replace(self, mask=self.mask & ~is_excluded, exclusions=(*self.exclusions, (reason, is_excluded)))

    def count_excluded(self, is_excluded: Bools, reason: str, **scope: str) -> None:
        """Count the patients of the rows `is_excluded`. Those who keep another prediction time are counted apart."""
        patient_count = self.cohort.count_patients(is_excluded)
        lost_count = self.cohort.count_patients(self.mask | is_excluded)
        lost_count -= self.cohort.count_patients(self.mask & ~is_excluded)
        self.results.add_exclusion(self.label, reason, lost_count, **scope)
        if patient_count > lost_count:
            reason, scope = (
                join_messages(", ", ["at some prediction times", reason]),
                {"outcome": self.endpoint.name} | scope,
            )
            self.results.add_exclusion(self.label, reason, patient_count - lost_count, **scope)

    def split_by_hour(self) -> list[Self]:
        """Return an evaluator for each of several fixed prediction times, unless this one is for a subgroup."""
        hours = self.cohort.prediction_times and self.cohort.prediction_times.hours
        if not hours or len(hours) == 1 or self.subgroup not in (WHOLE_COHORT, f"cohort={self.label}"):
            return []
        column = self.cohort.patients[HOURS_COLUMN].to_numpy()
        return [self.select(column == hour, f"{HOURS_GROUPING}={hour:.10g}") for hour in sorted(hours)]

    def split(self, grouping: str) -> dict[str, Self]:
        """Return an evaluator for each level of the column `grouping`, or none if it has only one level."""
        levels = build_subgroups(self.cohort, [grouping], self.mask).get(grouping, {})
        return {level: self.select(mask, f"{grouping}={level}") for level, mask in levels.items()}

    def select_sample(self, *predictions: Predictions, requires: str = "scores") -> Sample:
        """Return the followed patients who have the values that a metric `requires` from all of `predictions`."""
        is_eligible = is_scored = self.is_followed
        for each in predictions:
            is_scored = is_scored & each.is_scored
            if requires != "scores" and each.logits is not None:
                is_valid = np.isfinite(each.logits) if requires == "finite_logits" else ~np.isnan(each.logits)
                is_scored &= is_true_in_all_sets(is_valid)
        sample = self.endpoint.select_sample(is_scored)
        if sample.reason:
            return replace(sample, reason=self._explain_unusable(sample, predictions, is_eligible, is_scored))
        folds = predictions[0].folds if predictions else None
        return sample if folds is None else replace(sample, folds=folds[sample.rows])

    def _explain_unusable(
        self, sample: Sample, predictions: Sequence[Predictions], is_eligible: Bools, is_scored: Bools
    ) -> str | None:
        """Return the first cause that applies: the model, the outcome, censoring, missing scores, or exclusions."""
        if reason := next((each.reason for each in predictions if each.reason), self.endpoint.reason):
            return reason
        if sample.is_censored_out:
            return sample.reason
        y, inputs = self.endpoint.value, [name for each in predictions for name in each.inputs or [each.name]]
        with_counts = self.subgroup == WHOLE_COHORT
        reason = explain_unscored_class(self.cohort, inputs, y, is_eligible, is_scored, with_counts=with_counts)
        reason = reason or explain_exclusions(y, is_eligible, self.exclusions)
        if reason is None and sample.n_patients == 0 and self.mask.any():
            return f"no patient has both {'scores' if len(predictions) > 1 else 'the outcome and a score'}"
        return reason or sample.reason

    def count_unknown_outcomes(self) -> None:
        reason, is_unknown = self.endpoint.reason or "the outcome is not known", self.mask & ~self.endpoint.is_followed
        if outcome := self.cohort.outcomes.get(self.endpoint.name):
            is_unknown &= outcome.ending != EventStatus.NOT_AT_RISK
        self.count_excluded(is_unknown, reason, outcome=self.endpoint.name)

    def count_unscored(self, predictions: Predictions, reason: str = "an input is missing or cannot be scored") -> None:
        is_unscored = self.is_followed & ~predictions.is_scored
        scope = {"model": predictions.name, "outcome": self.endpoint.name}
        self.count_excluded(is_unscored, predictions.reason or reason, **scope)

    def get_labels(self, predictions: Predictions) -> dict[str, str]:
        labels = {"model": predictions.name, "dataset": self.cohort.dataset, "outcome": self.endpoint.name}
        return {**labels, "evaluation": predictions.evaluation}

    def get_key(self, predictions: Predictions) -> dict[str, str]:
        return {**self.get_labels(predictions), "subgroup": self.subgroup}

    # Metrics

    def estimate_metric(self, predictions: Predictions, name: str) -> MetricResult:
        metric, repeats = METRICS[name], predictions.list_repeats()
        samples, estimates = [self.select_sample(each, requires=metric.requires) for each in repeats], []
        try:
            for repeat, sample in zip(repeats, samples, strict=True):
                values = repeat.scores if metric.requires == "scores" else repeat.logits
                if values is None:
                    reason = sample.reason if sample.n_patients == 0 else None
                    raise NotComputable(reason or "it gives a score, not a risk")
                sets = [metric.estimate(each, sample) for each in sample.select(values)]
                estimates.append(pool_estimates(sets, metric.scale, sample.n_persons - metric.n_parameters))
        except NotComputable as error:
            return MetricResult.from_failure(samples[0], str(error))
        note = None if metric.requires == "scores" else predictions.calibration_note
        return MetricResult.from_sample(average_repeats(estimates), samples[0], note)

    def add_metrics(self, predictions: Predictions, names: Iterable[str] | None = None) -> dict[str, MetricResult]:
        """Write and return the metrics `names`, or by default every metric that `predictions` allow."""
        if names is None:
            has_risks = predictions.logits is not None
            names = [name for name, metric in METRICS.items() if has_risks or metric.requires == "scores"]
        metrics = {name: self.estimate_metric(predictions, name) for name in names}
        for name, result in metrics.items():
            self.add_metric(predictions, name, result)
        self.results.mark_used(self.label, self.is_followed & predictions.is_scored)
        for evaluator in self.split_by_hour():
            evaluator.add_metrics(predictions, metrics)
        return metrics

    def add_metric(self, predictions: Predictions, name: str, result: MetricResult) -> None:
        columns = result.to_columns() | {"reason": result.reason or self.note}
        self.results.add_row("metrics", **self.get_key(predictions), metric=name, **columns)

    def add_failure(self, model: str, evaluation: str, reason: str) -> None:
        """Write every metric as NULL, with the counts of all the followed patients."""
        predictions = Predictions.from_failure(model, evaluation, len(self.cohort), reason)
        result = MetricResult.from_failure(self.select_sample(), reason)
        for name in METRICS:
            self.add_metric(predictions, name, result)

    def add_corrected_metrics(
        self, predictions: Predictions, apparent: Floats, optimism: Floats, curve_points: Floats | None = None
    ) -> None:
        """Write each metric less its optimism. `apparent` (k,) and `optimism` (resamples, k) are `ResampleScorer`'s."""
        sample, corrected = self.select_sample(predictions), replace(predictions, evaluation=BOOTSTRAP_CORRECTED)
        se_inflation = 1.0 if sample.reason else compute_se_inflation(sample.select(predictions.scores), sample)
        for index, (name, metric) in enumerate(METRICS.items()):
            try:
                sample.require_usable()
                estimate = correct_optimism(apparent[index], optimism[:, index], metric.scale.bounds, se_inflation)
                self.add_metric(corrected, name, MetricResult.from_sample(estimate, sample))
            except NotComputable as error:
                self.add_metric(corrected, name, MetricResult.from_failure(sample, str(error)))
        if curve_points is not None:
            curve = correct_curve(curve_points, apparent[len(METRICS) :], optimism[:, len(METRICS) :])
            self._add_curve("calibration_curves", corrected, **curve)

    def add_site_pooling(self, predictions: Predictions, by_site: Mapping[str, Mapping[str, MetricResult]]) -> None:
        """Write the random-effects meta-analysis of what `add_metrics` returned for each site."""
        sites = [metrics for site, metrics in by_site.items() if site != MISSING_LEVEL]
        for name in next(iter(sites), {}):
            if (metric := METRICS[name]).is_pooled_over_sites:
                note = None if metric.requires == "scores" else predictions.calibration_note
                columns = {"reason": note} | pool_sites([site[name].estimate for site in sites], metric.scale)
                self.results.add_row("site_pooling", **self.get_labels(predictions), metric=name, **columns)

    def add_sample_sizes(self, model: str, rows: Iterable[Row]) -> None:
        """Write the `rows` of a `SampleSizeCheck`."""
        key = {"model": model, "dataset": self.cohort.dataset, "outcome": self.endpoint.name}
        for row in rows:
            self.results.add_row("sample_sizes", **key, **row)

    # Paired comparisons

    def compare_aucs(self, pairs: Iterable[tuple[Predictions, Predictions]]) -> list[AucComparison]:
        """Return DeLong's test of each model against its comparator, ranked within the folds of the model."""
        full_sample_aucs: dict[int, list[DeLong]] = {}  # by the `id` of predictions, which most pairs can share

        def compute_aucs(predictions: Predictions, sample: Sample) -> list[DeLong]:
            n_scored = np.count_nonzero(self.is_followed & predictions.is_scored)
            is_full_sample = sample.n_patients == n_scored and sample.folds is None
            cache = full_sample_aucs if is_full_sample else {}
            if id(predictions) not in cache:
                design = sample.y, sample.weights, sample.clusters, sample.folds
                cache[id(predictions)] = [compute_delong(each, *design) for each in sample.select(predictions.scores)]
            return cache[id(predictions)]

        def compare_pair(model: Predictions, comparator: Predictions) -> AucComparison:
            repeats = []
            try:
                for first, second in zip(model.list_repeats(), cycle(comparator.list_repeats())):
                    sample = self.select_sample(first, second)
                    repeats.append((sample, compute_aucs(first, sample), compute_aucs(second, sample)))
            except NotComputable as error:
                return AucComparison(model, comparator, self.select_sample(model, comparator).sizes, reason=str(error))
            return AucComparison.from_repeats(model, comparator, repeats)

        return [compare_pair(*pair) for pair in list(pairs)]  # the list keeps each `id` alive

    def add_comparisons(self, comparisons: Iterable[AucComparison], **references: str | None) -> None:
        """Each of `references` names a flag column, and the comparator for which it is true."""
        for comparison in comparisons:
            key = self.get_key(comparison.model)
            if comparison.comparator.evaluation == APPARENT:
                key["evaluation"] = APPARENT
            flags = {column: comparison.comparator.name == name for column, name in references.items()}
            self.results.add_row("model_comparisons", **key, **flags, **comparison.to_columns())

    # Cut-offs and curves

    def estimate_proportions(
        self, predictions: Predictions, cutoffs: Floats, names: Sequence[str] = ACCURACY
    ) -> dict[str, Proportions]:
        """Return the `RATES` `names` at each of `cutoffs`, which are raw values in the order of rising risk.

        A sample with one class has the rates that it gives a denominator, unless censoring is the cause.
        """
        sample = self.select_sample(predictions)
        if sample.is_censored_out:
            sample = self.endpoint.select_sample(np.zeros(len(self.cohort), dtype=bool))
        sets = [
            thresholds.estimate_rates(values, sample, predictions.sign * np.asarray(cutoffs, dtype=float), names)
            for values in predictions.cutoff_values.take(sample.rows, axis=1)
        ]
        return {name: pool_proportions([rates[name] for rates in sets]) for name in names}

    def add_cutoff_metrics(
        self, predictions: Predictions, cutoffs: Sequence[float] | None = None, names: Sequence[str] = ACCURACY
    ) -> dict[str, Proportions]:
        """Write and return the `RATES` `names` at `cutoffs`: by default, round risks or the levels of the score."""
        sample, sign = self.select_sample(predictions), predictions.sign
        if cutoffs is not None:
            levels = np.unique(sign * np.asarray(cutoffs, dtype=float))
        elif predictions.has_risk_cutoffs:
            levels = thresholds.RISK_CUTOFFS
        else:
            scores = sample.select(predictions.scores)
            levels = thresholds.select_score_levels(scores, is_points=predictions.is_points, patients=sample.patients)
        rates = self.estimate_proportions(predictions, sign * levels, names)
        columns = thresholds.build_rate_columns(rates, sample) | {"cutoff": np.tile(sign * levels, len(names))}
        columns["reason"] = [reason or self.note for reason in columns["reason"]]
        self.results.add_rows("threshold_metrics", **self.get_key(predictions), **columns)
        if self.cohort.prediction_times and not sample.reason:
            self._add_alert_metrics(predictions, sample, levels)
        for evaluator in self.split_by_hour():
            evaluator.add_cutoff_metrics(predictions, list(sign * levels), names)
        return rates

    def _add_alert_metrics(self, predictions: Predictions, sample: Sample, levels: Floats) -> None:
        is_scored = self.is_followed & predictions.is_scored
        alerts = AlertEvaluator(self.cohort, self.endpoint, sample, is_scored, predictions.cutoff_values)
        for point, (previous, level) in enumerate(pairwise([-np.inf, *levels]), 1):
            key = {**self.get_key(predictions), "cutoff": predictions.sign * level}
            self.results.add_row("alert_counts", **key, point=point, **alerts.count_patients(level, previous))
            for metric, columns in alerts.estimate_metrics(level).items():
                self.results.add_row("alert_metrics", **key, metric=metric, **columns)

    def add_curves(self, predictions: Predictions) -> None:
        """Write the ROC curve, and the calibration curve if there are risks. An unusable sample has neither."""
        if (sample := self.select_sample(predictions)).reason:
            return
        values = sample.select(predictions.cutoff_values)
        cutoffs = select_roc_cutoffs(values.ravel())
        accuracy = thresholds.compute_mean_accuracy(values, sample, cutoffs)
        self._add_curve("roc_curves", predictions, cutoff=predictions.sign * cutoffs, **accuracy)
        if predictions.logits is None or (sample := self.select_sample(predictions, requires="logits")).reason:
            return
        risks = expit(sample.select(predictions.logits))
        points = calibration.select_curve_points(risks.ravel())
        sets = [calibration.estimate_calibration_curve(each, sample, points) for each in risks]
        curve = withhold_interval(pool_proportions(sets).to_columns(), sample.independent_y)
        observed = curve.pop("estimate")
        self._add_curve("calibration_curves", predictions, predicted_risk=points, observed_risk=observed, **curve)

    def add_risk_by_points(self, predictions: Predictions, model: Model) -> None:
        """Write the observed risk at each total of points, beside its published risk."""
        sample = self.select_sample(predictions)
        scores = sample.select(predictions.scores)
        levels = thresholds.select_score_levels(scores, is_points=True)
        counts, risks = zip(*(calibration.estimate_risk_by_level(each, sample, levels) for each in scores), strict=True)
        n_patients, n_events = np.mean(counts, axis=0)
        published = model.predict_from_scores(levels).risk
        columns = {"points": levels, "n_patients": n_patients, "n_events": n_events, "published_risk": published}
        columns |= pool_proportions(risks).to_columns()
        self.results.add_rows("risk_by_points", **self.get_labels(predictions), **columns)

    def add_decision_curve(
        self,
        predictions: Predictions,
        comparator: Predictions | None = None,
        *,
        recalibrate: bool = False,
        cutoff: float | None = None,
    ) -> None:
        """Write the net benefit, and the gain over `comparator` on the patients who have both scores.

        With `recalibrate`, the risks are fitted to the scores of these patients, as they are for a comparator that
        has none. With `cutoff`, a raw value, `predictions` are a binary test. Otherwise every scored patient needs a
        risk, or nothing is written.
        """

        def compute_curve(source: Predictions, sample: Sample, *, is_refitted: bool) -> dict[str, Floats] | None:
            if is_refitted:
                risks = decision_curves.recalibrate_scores(sample.select(source.scores), sample)
            elif cutoff is not None:  # a test gives the same decision at every threshold, 0 included
                is_positive = thresholds.is_at_or_above(sample.select(source.cutoff_values), source.sign * cutoff)
                risks = np.where(is_positive, np.inf, -np.inf)
            elif source.logits is None or np.isnan(risks := expit(sample.select(source.logits))).any():
                return None
            return decision_curves.compute_decision_curve(risks, sample)

        sample = self.select_sample(predictions)
        if sample.reason or not (curve := compute_curve(predictions, sample, is_refitted=recalibrate)):
            return
        columns: dict[str, Any] = {"calibration": "recalibrated" if recalibrate else "original", **curve}
        if comparator is not None and not (shared := self.select_sample(predictions, comparator)).reason:
            if shared.n_patients < sample.n_patients:
                curve = compute_curve(predictions, shared, is_refitted=recalibrate)
            if curve and (other := compute_curve(comparator, shared, is_refitted=comparator.logits is None)):
                gain = curve["net_benefit"] - other["net_benefit"]
                columns |= {"best_predictor": comparator.name, "gain_over_best_predictor": gain}
        self.results.add_rows("decision_curves", **self.get_key(predictions), **columns)

    def add_useful_thresholds(self, predictions: Predictions) -> None:
        """Write the range of thresholds over which the risks beat treating everyone and treating nobody."""
        if (sample := self.select_sample(predictions, requires="logits")).reason or predictions.logits is None:
            return
        try:
            limits = decision_curves.find_useful_thresholds(expit(sample.select(predictions.logits)), sample)
            results = [MetricResult(Estimate(limit), sample.sizes) for limit in limits]
        except NotComputable as error:
            results = [MetricResult.from_failure(sample, str(error))] * 2
        for name, result in zip(("useful_from_threshold", "useful_to_threshold"), results, strict=True):
            self.add_metric(predictions, name, result)

    def _add_curve(self, table: str, predictions: Predictions, **columns: Floats) -> None:
        point = 1 + np.arange(len(next(iter(columns.values()))))
        self.results.add_rows(table, **self.get_key(predictions), point=point, **columns)
