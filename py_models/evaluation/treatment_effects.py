"""Unadjusted treatment effects within groups of patients, and the value of a treatment rule.

`groups` is (partitions, n): each row puts a patient in one group, numbered from 1, or in NO_GROUP. Group 0 is everyone.
"""

from contextlib import suppress

import numpy as np

from py_models.evaluation.arms import CENSORED_ARM_REASON, UNKNOWN, Arms, ArmSample
from py_models.model.benefit import GROUPS, NB, NO_GROUP, B
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Z_95, compute_kish_size
from py_models.stats.ordinal import EXACT_TOLERANCE, compute_coefficient_influence, fit_ordinal
from py_models.stats.ordinal_solver import initialise_thresholds, kernel, solve_ordinal

# Indices into the last axis of an array of effects. From PATIENTS on, each is the controls' and then the treated's.
# EVENTS and RISKS are of the worst level, and SIZES are the effective sample sizes of RISKS.
# COVARIANCE is of the log odds ratio with the previous group's, through the persons who have rows in both.
LOG_ODDS_RATIO, STD_ERROR, COVARIANCE = range(3)
PATIENTS, CENSORED, EVENTS, RISKS, SIZES, STATISTIC_COUNT = range(3, 15, 2)
ARM_NAMES = ("control", "treated")
POLICIES = ("rule_value", "treat_all_value", "treat_none_value")


def compute_effects(arms: Arms, groups: Ints, rows: Ints | None = None, group_count: int = len(GROUPS)) -> Floats:
    """Return the effects (outcomes, `group_count`, statistics) among the patients `rows`, by default all.

    Censoring weights are estimated within each arm of each group, so its risk is the Aalen-Johansen estimate.
    """
    rows = np.arange(len(arms.treated)) if rows is None else rows
    effects = _tabulate_effects(arms.codes, arms.level_counts, arms.treated, groups, group_count, rows)
    for outcome in arms.weighted_outcomes:
        followed, worst = rows[arms.codes[outcome, rows] != UNKNOWN], arms.level_counts[outcome] - 1
        influences = [np.zeros(0)]
        for group, effect in enumerate(effects[outcome]):
            members = followed[(groups[:, followed] == group).any(axis=0)] if group else followed
            influences.append(_reweight_effect(effect, arms.select_sample(outcome, members), worst))
            shared = min(map(len, influences[-2:]))  # the arrays end at the last person of each group
            effect[COVARIANCE] = influences[-1][:shared] @ influences[-2][:shared]
    return effects


def compute_rule_values(arms: Arms, groups: Ints, rows: Ints) -> Floats:
    """Return (outcomes, POLICIES): the risk of the worst level among `rows` if only B, all or none are treated.

    The patients whose arm agrees with a policy are weighted by the inverse of their probability of that arm,
    and for censoring.
    """
    weights = np.ones(arms.codes.shape)
    for outcome in arms.weighted_outcomes:
        used = rows[(arms.codes[outcome, rows] != UNKNOWN) & (groups[0, rows] != NO_GROUP)]
        sample = arms.select_sample(outcome, used)
        weights[outcome, used] = sample.weights if sample.is_usable else np.nan
    return _accumulate_rule_values(
        arms.codes, arms.level_counts, arms.treated, arms.allocation, weights, groups[0], rows
    )


def compute_log_ratios(effects: Floats) -> Floats:
    """Return ln(OR(B) / OR(NB)) from `effects` (..., GROUPS, statistics)."""
    return effects[..., B, LOG_ODDS_RATIO] - effects[..., NB, LOG_ODDS_RATIO]


def build_contrast_columns(effects: Floats) -> dict[str, Floats]:
    """Return the table columns of OR(B) / OR(NB) from `effects` (..., GROUPS, statistics)."""
    b, nb = effects[..., B, :], effects[..., NB, :]
    variance = b[..., STD_ERROR] ** 2 + nb[..., STD_ERROR] ** 2 - 2 * nb[..., COVARIANCE]
    return build_ratio_columns("ratio_b_to_nb", compute_log_ratios(effects), np.sqrt(np.maximum(variance, 0)))


def build_ratio_columns(name: str, log_ratio: Floats, std_error: Floats) -> dict[str, Floats]:
    """Return the column `name` with exp(`log_ratio`), and the columns of its Wald interval."""
    with np.errstate(over="ignore"):
        quantiles = {name: 0, "ci_lower": -Z_95, "ci_upper": Z_95}
        return {column: np.exp(log_ratio + z * std_error) for column, z in quantiles.items()}


def build_effect_columns(effects: Floats) -> dict[str, Floats]:
    """Return the table columns of `effects`. The risk difference has Newcombe's interval, which allows zero events."""
    from statsmodels.stats.proportion import confint_proportions_2indep

    columns = build_ratio_columns("odds_ratio", effects[..., LOG_ODDS_RATIO], effects[..., STD_ERROR])
    for prefix, index in {"n": PATIENTS, "n_censored": CENSORED, "n_events": EVENTS, "risk": RISKS}.items():
        columns |= {f"{prefix}_{name}": effects[..., index + arm] for arm, name in enumerate(ARM_NAMES)}
    treated, control = (
        (effects[..., RISKS + arm] * effects[..., SIZES + arm], effects[..., SIZES + arm]) for arm in (1, 0)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = confint_proportions_2indep(*treated, *control, method="newcomb")
    difference = columns["risk_treated"] - columns["risk_control"]
    return columns | {"risk_difference": difference, "risk_difference_lower": lower, "risk_difference_upper": upper}


def explain_missing_odds_ratio(effect: Floats) -> str:
    """Return why `effect` (statistics,) has no odds ratio."""
    n_control, n_treated = effect[PATIENTS : PATIENTS + 2]
    if not n_control or not n_treated:
        return "no controls" if n_treated else "no treated patients" if n_control else "no patients"
    if np.isnan(effect[RISKS : RISKS + 2]).any():
        return CENSORED_ARM_REASON
    if (np.isclose(effect[SIZES : SIZES + 2], 1) & (effect[PATIENTS : PATIENTS + 2] > 1)).any():
        return "one arm's rows are all one person's"
    return "the arms' outcomes do not overlap, as when one or both have no events"


def _reweight_effect(effect: Floats, sample: ArmSample, worst: np.integer) -> Floats:
    """Replace the estimates in `effect` by those of the weighted `sample`, with sandwich variances.

    Return each person's influence on the log odds ratio, which is empty if there is none.
    """
    is_estimable, effect[: STD_ERROR + 1] = sample.is_usable and not np.isnan(effect[LOG_ODDS_RATIO]), np.nan
    for arm, is_member in enumerate((~sample.treated, sample.treated)):
        effect[CENSORED + arm], effect[RISKS + arm] = np.sum(sample.is_censored & is_member), np.nan
        is_estimable &= not sample.is_one_person(is_member)
        if is_member.any() and not sample.is_censored_out(is_member):
            weights, is_worst = sample.weights * is_member, sample.y == worst
            effect[RISKS + arm] = risk = np.sum(weights * is_worst) / np.sum(weights)
            design_effect = sample.compute_design_effect(is_worst - risk, is_member)
            effect[SIZES + arm] = compute_kish_size(sample.counts[is_member]) / design_effect
    if is_estimable:
        with suppress(NotComputable):
            x = sample.treated[:, None].astype(float)
            fit = fit_ordinal(x, sample.y, sample.weights)
            influence = sample.compute_influence(compute_coefficient_influence(fit, x, sample.y))
            effect[: STD_ERROR + 1] = fit.coefficients[0], np.linalg.norm(influence)
            return influence[0]
    return np.zeros(0)


@kernel
def _tabulate_effects(
    codes: Ints, level_counts: Ints, treated: Bools, groups: Ints, group_count: int, rows: Ints
) -> Floats:
    effects = np.zeros((len(codes), group_count, STATISTIC_COUNT))
    for outcome in range(len(codes)):
        tables = np.zeros((group_count, max(level_counts[outcome], 1), 2))
        for row in rows:
            level, arm = codes[outcome, row], int(treated[row])
            if level != UNKNOWN:
                tables[0, level, arm] += 1
                for partition in range(len(groups)):
                    if groups[partition, row] != NO_GROUP:
                        tables[groups[partition, row], level, arm] += 1
        for group in range(group_count):
            effect, table = effects[outcome, group], tables[group]
            for arm in range(2):
                effect[PATIENTS + arm] = effect[SIZES + arm] = table[:, arm].sum()
                effect[EVENTS + arm], effect[RISKS + arm] = table[-1, arm], table[-1, arm] / effect[SIZES + arm]
            effect[LOG_ODDS_RATIO], effect[STD_ERROR] = _estimate_log_odds_ratio(table)
    return effects


@kernel
def _estimate_log_odds_ratio(table: Floats) -> tuple[float, float]:
    """Return the proportional-odds log odds ratio and its standard error from `table` (levels, arms) of counts."""
    counts, arm, starts = np.zeros(2 * len(table)), np.zeros(2 * len(table)), np.zeros(len(table) + 1, np.int64)
    all_controls, all_treated = table[:, 0].sum(), table[:, 1].sum()
    n_levels, worse, better, controls_below, treated_below = 0, 0.0, 0.0, 0.0, 0.0
    for level in range(len(table)):
        controls, treated = table[level, 0], table[level, 1]
        if controls + treated > 0:
            counts[2 * n_levels], counts[2 * n_levels + 1], arm[2 * n_levels + 1] = controls, treated, 1
            n_levels += 1
            starts[n_levels] = 2 * n_levels
            worse += (all_treated - treated_below) * controls_below
            better += (all_controls - controls_below) * treated_below
            controls_below, treated_below = controls_below + controls, treated_below + treated
    if worse == 0 or better == 0:
        return np.nan, np.nan
    if n_levels == 2:
        a, b, c, d = counts[0], counts[1], counts[2], counts[3]
        return np.log(a * d / (b * c)), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    n, starts, parameters = 2 * n_levels, starts[: n_levels + 1], np.zeros(n_levels + 1)
    initialise_thresholds(counts, starts, n_levels, parameters)
    # Start from the Mantel-Haenszel odds ratio over the thresholds.
    parameters[n_levels - 1] = np.log(worse / better)
    for k in range(n_levels - 1):
        parameters[k] -= parameters[n_levels - 1] * treated_below / (treated_below + controls_below)
    column, offset, penalty = arm[:n].reshape(1, n), np.zeros(n), np.zeros((0, 0))
    value, factor = solve_ordinal(column, offset, counts[:n], starts, n_levels, penalty, parameters, EXACT_TOLERANCE)
    if np.isnan(value):
        return np.nan, np.nan
    return parameters[n_levels - 1], 1 / factor[n_levels - 1, n_levels - 1]


@kernel
def _accumulate_rule_values(
    codes: Ints, level_counts: Ints, treated: Bools, allocation: Floats, weights: Floats, group: Ints, rows: Ints
) -> Floats:
    events, totals = np.zeros((len(codes), 3)), np.zeros((len(codes), 3))
    for outcome in range(len(codes)):
        for row in rows:
            if codes[outcome, row] != UNKNOWN and group[row] != NO_GROUP:
                arm = int(treated[row])
                weight = weights[outcome, row] / abs(1 - arm - allocation[row])
                follows, is_worst = (group[row] == B) == treated[row], codes[outcome, row] == level_counts[outcome] - 1
                totals[outcome, 0] += weight * follows
                totals[outcome, 2 - arm] += weight
                events[outcome, 0] += weight * follows * is_worst
                events[outcome, 2 - arm] += weight * is_worst
    return events / totals
