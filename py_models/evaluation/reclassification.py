"""Two binary tests on the same patients: their concordance, and the net reclassification improvement (NRI)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from py_models.evaluation.diagnostic_accuracy import PATIENT_GROUPS
from py_models.evaluation.endpoint import Sample
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest
from py_models.evaluation.predictions import Predictions
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.evaluation.thresholds import is_at_or_above
from py_models.stats.arrays import Bools, Floats
from py_models.stats.estimates import Z_95, Estimate, withhold_interval

CELLS = ("n_both_right", "n_only_model_right", "n_only_comparator_right", "n_both_wrong")


def compute_nri(directions: Floats, y: Floats, weights: Floats) -> tuple[float, float, float]:
    """Return the net proportions of events moved up and of non-events moved down, and their sum.

    `directions` (n,) is 1 for up, -1 for down, or 0.
    """
    events, non_events = weights * y, weights * (1 - y)
    moved_up, moved_down = directions @ events / events.sum(), -directions @ non_events / non_events.sum()
    return moved_up, moved_down, moved_up + moved_down


@dataclass(frozen=True)
class Agreement:
    """The paired table of two tests among events, or among non-events, in the order of `CELLS`."""

    counts: Floats  # weighted
    size: float  # the effective number of independent patients

    @classmethod
    def from_classifications(cls, level: int, new: Bools, old: Bools, sample: Sample) -> Self:
        """`new` and `old` (sets, rows) mark the positive patients. The counts are the mean over the sets."""
        weights = sample.row_weights * (sample.y == level)
        cells = 2 * (new != level) + (old != level)
        counts = np.mean([np.bincount(set_cells, weights, minlength=4) for set_cells in cells], axis=0)
        gains = np.mean((new == level).astype(float) - (old == level), axis=0)
        return cls(counts, sample.compute_effective_size(gains, sample.y == level))

    @property
    def discordant(self) -> Floats:
        return self.counts[1:3] * self.size / self.counts.sum()

    @property
    def p_value(self) -> float:
        """McNemar's exact test, through the beta distribution because effective counts are not integers."""
        from scipy.stats import beta

        fewer, more = np.sort(self.discordant)
        return min(1.0, 2 * float(beta.cdf(0.5, more, fewer + 1))) if more > 0 else 1.0


def estimate_net_gain(groups: Sequence[Agreement]) -> Estimate:
    """Return the sum over `groups` of (only the model right - only the comparator right) / n.

    The interval is Bonett and Price's: Wald's, after one patient is added to each discordant cell.
    """
    value = center = variance = 0.0
    for group in groups:
        gained, lost = (group.discordant + 1) / (group.size + 2)
        value += (group.discordant[0] - group.discordant[1]) / group.size
        center += gained - lost
        variance += (gained + lost - (gained - lost) ** 2) / (group.size + 2)
    margin = Z_95 * math.sqrt(variance)
    return Estimate(value, math.sqrt(variance), *np.clip([center - margin, center + margin], -len(groups), len(groups)))


def compare_index_tests(evaluator: Evaluator, test: IndexTest, comparator: IndexTest) -> None:
    """Write the reclassification of `comparator` by `test`, among the patients whom both classify."""
    evaluator = evaluator.select(test.is_classified & comparator.is_classified)
    if test.cutoff is None or comparator.cutoff is None:
        reason = f"{(test if test.cutoff is None else comparator).name} has no cut-off"
    elif not (reason := evaluator.select_sample(test.predictions, comparator.predictions).reason or ""):
        add_reclassification(evaluator, (test.predictions, comparator.predictions), (test.cutoff, comparator.cutoff))
        return
    key = {**evaluator.get_labels(test.predictions), "comparator": comparator.name, "patient_group": WHOLE_COHORT}
    evaluator.results.add_row("reclassification", **key, reason=reason)


def add_reclassification(
    evaluator: Evaluator,
    pair: tuple[Predictions, Predictions],
    cutoffs: tuple[float, float],
    fitted_gains: Mapping[str, Estimate] | None = None,
) -> None:
    """Write the paired table of a model and its comparator, for events, non-events and all patients.

    Models that were fitted to these patients give `fitted_gains` by patient group, whose intervals allow for the fit.
    """
    sample, key = evaluator.select_sample(*pair), {**evaluator.get_labels(pair[0]), "comparator": pair[1].name}
    new, old = (
        is_at_or_above(sample.select(each.cutoff_values), each.sign * cutoff)
        for each, cutoff in zip(pair, cutoffs, strict=True)
    )
    note = None if sample.weights is None else "the counts are weighted to allow for censoring"
    for group, levels in ({name: [level] for name, level in PATIENT_GROUPS.items()} | {WHOLE_COHORT: [1, 0]}).items():
        tables = [Agreement.from_classifications(level, new, old, sample) for level in levels]
        counts = dict(zip(CELLS, np.sum([table.counts for table in tables], axis=0), strict=True))
        if fitted_gains:
            gain, p_value, y = fitted_gains[group], None, sample.independent_y
        else:  # a gain within one class depends on that class alone
            gain, y = estimate_net_gain(tables), sample.independent_y[np.isin(sample.independent_y, levels)]
            p_value = tables[0].p_value if len(tables) == 1 else None
        columns = withhold_interval({**gain.to_columns(), "p_value": p_value, "reason": note}, y)
        evaluator.results.add_row("reclassification", **key, patient_group=group, **counts, **columns)
