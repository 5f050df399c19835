"""Why a sample lacks events or non-events when the cohort that it came from has both."""

from collections.abc import Iterable, Sequence

import numpy as np

from py_models.cohort import Cohort
from py_models.stats.arrays import Bools, Floats
from py_models.tables.messages import Count, Message, join_messages


def explain_unscored_class(
    cohort: Cohort, inputs: Iterable[str], y: Floats, is_included: Bools, is_scored: Bools, *, with_counts: bool
) -> str | None:
    """Return a reason if `y` has both classes among `is_included`, but not among those of them who are `is_scored`.

    Arrays are (n,) over `cohort`, and `y` is NaN where censored. `inputs` are the variables that the score reads.
    `with_counts` must be false for a subgroup, because masking checks a reason against whole-cohort counts only.
    """
    is_unscored = is_included & ~is_scored
    if not is_unscored.any():
        return None
    if not _has_both_classes(y[is_included]) or _has_both_classes(scored_y := y[is_included & is_scored]):
        return None
    cause = _describe_missing_inputs(cohort, inputs, is_included, is_unscored)
    patients = "every patient"
    if len(scored_y):
        patients += " without the event" if (scored_y == 1).any() else " with the event"
    if not with_counts or not len(scored_y):
        return f"{cause} for {patients}"
    template = "{cause} for {n_unscored:,} of {n_patients:,} patients, including {patients}"
    counts = {
        "n_unscored": Count(cohort.count_patients(is_unscored)),
        "n_patients": Count(cohort.count_patients(is_included)),
    }
    return Message("unscored_class", template, cause=cause, patients=patients, **counts)


def explain_exclusions(y: Floats, is_retained: Bools, exclusions: Sequence[tuple[str, Bools]]) -> str | None:
    """Return a reason if `exclusions`, each a cause and its patients, removed a class from those `is_retained`.

    Arrays are (n,), and `y` is NaN where it is not known.
    """
    causes = {cause: is_excluded for cause, is_excluded in exclusions if is_excluded.any()}
    if not causes or _has_both_classes(retained_y := y[is_retained]):
        return None
    patients, has_event = "every patient", y[np.any(list(causes.values()), axis=0)] == 1
    if len(retained_y):
        has_lost_events = not (retained_y == 1).any()
        if not (has_event == has_lost_events).any():
            return None
        patients += " with the event" if has_lost_events else " without the event"
    template = "{patients} is excluded ({causes})"
    return Message("excluded_class", template, patients=patients, causes=join_messages("; ", causes))


def _has_both_classes(y: Floats) -> bool:
    return bool((y == 1).any() and (y == 0).any())


def _describe_missing_inputs(cohort: Cohort, inputs: Iterable[str], is_included: Bools, is_unscored: Bools) -> str:
    """Name the `inputs` whose absence accounts for exactly the patients `is_unscored`, if there are such inputs."""
    missing: dict[str, Bools] = {}
    for name in (name for name in inputs if name in cohort.variables):
        is_missing = cohort.patients[name].is_null().to_numpy() & is_included
        if name in cohort.ranges:
            is_missing &= np.isnan(cohort.ranges[name][:, 0])
        # An input that a scored patient lacks was imputed or is optional, so it is not the cause.
        if is_missing.any() and is_unscored[is_missing].all():
            missing[name] = is_missing
    if names := [name for name, is_missing in missing.items() if is_missing[is_unscored].all()]:
        return f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing"
    if missing and np.any(list(missing.values()), axis=0)[is_unscored].all():
        return f"{' or '.join(missing)} is missing"
    return "the score is missing or unusable"
