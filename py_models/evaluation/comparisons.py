"""The paired difference between two AUCs, always on the patients who have both scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from py_models.evaluation.discrimination import DeLong
from py_models.evaluation.endpoint import Sample
from py_models.evaluation.pooling import average_repeats, pool_estimates
from py_models.evaluation.predictions import Predictions
from py_models.stats.estimates import Estimate, get_no_interval_reason

# One repeat's sample, then the AUC in each imputed set of the model and of the comparator.
PairedAucs = tuple[Sample, list[DeLong], list[DeLong]]
_UNKNOWN = Estimate(math.nan)


@dataclass(frozen=True)
class AucComparison:
    model: Predictions
    comparator: Predictions
    sizes: dict[str, int]
    auc: Estimate = _UNKNOWN
    comparator_auc: Estimate = _UNKNOWN
    difference: Estimate = _UNKNOWN
    reason: str | None = None

    @classmethod
    def from_repeats(cls, model: Predictions, comparator: Predictions, repeats: Sequence[PairedAucs]) -> Self:
        """Pool DeLong's test over the imputed sets of each repeat, and average the repeats.

        The AUCs are pooled untransformed, so that `difference` is the difference of the two.
        """
        pooled = []
        for sample, first, second in repeats:
            # A side that needed no imputation has one set, which is paired with every set of the other.
            n_sets = max(len(first), len(second))
            differences = [first[i % len(first)].estimate_difference(second[i % len(second)]) for i in range(n_sets)]
            by_set = [[area.estimate for area in first], [area.estimate for area in second], differences]
            pooled.append([pool_estimates(sets, complete_df=sample.n_persons - 1) for sets in by_set])
        auc, comparator_auc, difference = map(average_repeats, zip(*pooled, strict=True))
        reason = None
        if not difference.std_error > 0 or get_no_interval_reason(repeats[0][0].independent_y):
            difference = Estimate(difference.value)
            reason = "no test: both rank the patients alike, or there are too few events or non-events"
        aucs = auc.clip_interval((0, 1)), comparator_auc.clip_interval((0, 1))
        return cls(model, comparator, repeats[0][0].sizes, *aucs, difference.clip_interval((-1, 1)), reason)

    def swap_sides(self) -> Self:
        old = self.difference
        return replace(
            self,
            model=self.comparator,
            comparator=self.model,
            auc=self.comparator_auc,
            comparator_auc=self.auc,
            difference=replace(old, value=-old.value, lower=-old.upper, upper=-old.lower),
        )

    def to_columns(self) -> dict[str, Any]:
        aucs = {"model_estimate": self.auc.value, "comparator_estimate": self.comparator_auc.value}
        test = {**self.difference.to_columns(), "p_value": self.difference.p_value}
        return {"comparator": self.comparator.name, **aucs, **test, **self.sizes, "reason": self.reason}
