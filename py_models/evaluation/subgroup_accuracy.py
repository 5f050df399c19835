"""Tests whether sensitivity and specificity at a cut-off differ between subgroups, such as the sexes."""

from collections.abc import Mapping

import numpy as np

from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import Predictions
from py_models.evaluation.subgroups import MISSING_LEVEL
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import withhold_interval
from py_models.stats.two_sample_tests import run_contingency_test

# Each metric's class of the outcome, and the reason when a subgroup has nobody in it.
_CLASSES = {"sensitivity": (1, "no events"), "specificity": (0, "every patient had the event")}


def add_subgroup_accuracy(subgroups: Mapping[str, Evaluator], predictions: Predictions, cutoff: float) -> None:
    """Test each of `subgroups`, by level, against the largest known level. The test uses effective counts."""
    reference = max(subgroups, key=lambda level: (level != MISSING_LEVEL, subgroups[level].mask.sum()))
    rates = {level: each.estimate_proportions(predictions, np.array([cutoff])) for level, each in subgroups.items()}
    for metric, (outcome, empty_reason) in _CLASSES.items():
        counts = {
            level: np.round(np.nan_to_num(rate[metric].size * np.append(1 - rate[metric].value, rate[metric].value)))
            for level, rate in rates.items()
        }
        for level, evaluator in subgroups.items():
            in_class = evaluator.mask & (evaluator.endpoint.value == outcome)
            count = evaluator.cohort.count_patients(in_class & predictions.is_scored)
            row = {"metric": metric, "cutoff": cutoff, "n_patients": count, "reference": subgroups[reference].subgroup}
            reason = None
            if not count:
                unscored_reason = f"the score is missing for every patient {'with' if outcome else 'without'} the event"
                reason = unscored_reason if in_class.any() else empty_reason
            elif np.isnan(rates[level][metric].value).all():  # censoring weights cannot be estimated
                reason = evaluator.select_sample(predictions).reason
            elif level != reference:
                try:
                    row["test"], _, row["p_value"] = run_contingency_test(np.array([counts[level], counts[reference]]))
                except NotComputable as error:
                    reason = f"no test: {error}"
            y = evaluator.select_sample(predictions).independent_y
            interval = withhold_interval({**rates[level][metric].to_columns(), "reason": reason}, y[y == outcome])
            evaluator.results.add_row("population_accuracy", **evaluator.get_key(predictions), **row, **interval)
