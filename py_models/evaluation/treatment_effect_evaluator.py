"""Writes the treatment effects of one cohort: overall, by benefit group and by stratum."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc

from py_models.cohort import Cohort, EventStatus
from py_models.evaluation import treatment_effects as te
from py_models.evaluation.arms import UNKNOWN, Arms, OutcomeLevels, encode_outcome
from py_models.evaluation.incidence import build_incidence_curve
from py_models.evaluation.predictions import APPARENT
from py_models.model.benefit import ALL, B1, B2, B3, GROUPS, NB, NO_GROUP, B, build_group_masks
from py_models.model.design import Design, standardise_columns
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import withhold_interval
from py_models.stats.ordinal import compute_coefficient_influence
from py_models.stats.ordinal_laplace import approximate_posterior
from py_models.stats.survival import run_gray_test, run_log_rank_test
from py_models.tables.messages import Constant, Count, Message
from py_models.tables.results import Results, Row

COVARIATE_PRIOR_SD = 2.5
TRIAL_PRIOR_SD = 1.0
MAX_CURVE_STEPS = 60
INCIDENCE_TESTS = {"log_rank": run_log_rank_test, "gray": run_gray_test}


@dataclass(frozen=True)
class TreatmentEffectEvaluator:
    """The patients of one cohort who have an arm. Rows are written under `model` and `evaluation`."""

    results: Results
    label: str  # `main`, or the key under `validate_on`
    cohort: Cohort
    outcomes: Mapping[str, OutcomeLevels]  # in the order of `arms.codes`
    arms: Arms
    model: str
    evaluation: str = APPARENT

    @classmethod
    def from_cohort(cls, results: Results, label: str, cohort: Cohort, outcomes: Sequence[str], model: str) -> Self:
        """The first of `outcomes` is the analysis's. Any other is skipped if no patient has it."""
        levels = {name: encode_outcome(cohort.outcomes[name])[0] for name in outcomes if name in cohort.outcomes}
        levels = {name: each for name, each in levels.items() if name == outcomes[0] or not each.reason}
        return cls(results, label, cohort, levels, Arms.from_cohort(cohort, levels), model)

    def select(self, rows: Bools, matching_weights: Floats | None = None) -> Self:
        """Narrow to the patients `rows`, who have `matching_weights` if they were matched."""
        arms = replace(self.arms.take(rows), matching_weights=matching_weights)
        return replace(self, cohort=self.cohort.take(rows), arms=arms)

    @property
    def outcome(self) -> str:
        return next(iter(self.outcomes))

    @property
    def key(self) -> Row:
        names = {"model": self.model, "outcome": self.outcome, "evaluation": self.evaluation}
        return {"cohort": self.label, "dataset": self.cohort.dataset, **names}

    def add_row(self, table: str, **columns: Any) -> None:
        self.results.add_row(table, **self.key | columns)

    def add_exclusion(self, reason: str, excluded: Bools | int, **scope: str) -> None:
        self.results.add_exclusion(self.label, reason, excluded, model=self.model, **scope)

    def add_test(self, name: str, run_test: Callable[[], tuple[float, int]], **key: str) -> None:
        """`run_test` returns a chi-squared statistic and its degrees of freedom, or raises `NotComputable`."""
        try:
            chi_square, degrees = run_test()
            row = {"chi_square": chi_square, "degrees_of_freedom": degrees, "p_value": chdtrc(degrees, chi_square)}
            self.add_row("benefit_tests", test_name=name, **key, **row)
        except NotComputable as error:
            self.add_row("benefit_tests", test_name=name, **key, reason=str(error))

    def describe_outcomes(self) -> None:
        """Count the patients who lack each outcome, and report censoring and any levels that were merged."""
        for (name, levels), codes in zip(self.outcomes.items(), self.arms.codes, strict=True):
            is_unknown = (codes == UNKNOWN) & (self.cohort.outcomes[name].ending != EventStatus.NOT_AT_RISK)
            self.results.add_exclusion(self.label, "the outcome is not known", is_unknown, outcome=name)
            if levels.is_merged:
                template = "Some patients' {name} is a range that overlaps other levels, so in {cohort} it is analysed "
                template += f"in the categories {', '.join(levels.labels)}."
                message = Message("merged_levels", template, name=name, cohort=self.label)
                self.results.add_finding(f"{name} in {self.label}", message)
        if censored_count := self.arms.is_censored[0].sum():
            template = (
                "In {cohort}, {count:,} of {total:,} patients were censored before {name} was known. They are weighted "
                "for within each arm, which assumes that censoring is unrelated to risk."
            )
            counts = {"count": Count(int(censored_count)), "total": Count(np.sum(self.arms.codes[0] != UNKNOWN))}
            message = Message("censored_arms", template, cohort=self.label, name=self.outcome, **counts)
            self.results.add_finding(f"censoring in {self.label}", message)

    def add_ungrouped_effects(self, reported: Sequence[int] = (ALL,), reason: str | None = None) -> None:
        """Write the effects without an index: overall, or as the empty `reported` groups of one that failed."""
        effects = te.compute_effects(self.arms, np.full((2, len(self.cohort)), NO_GROUP))
        self.add_effects(effects[None], None, reported, dict.fromkeys(reported, reason))

    def add_group_effects(self, groups: Ints, reasons: Mapping[int, str]) -> None:
        """Write the effects in `groups` (2, n). The apparent effect in everyone is not repeated for each index."""
        has_both_arms = np.flatnonzero(self.arms.allocation % 1 > 0)
        is_randomised = self.arms.matching_weights is None
        values = te.compute_rule_values(self.arms, groups, has_both_arms)[None] if is_randomised else None
        reported = range(B if self.evaluation == APPARENT else ALL, len(GROUPS))
        self.add_effects(te.compute_effects(self.arms, groups)[None], values, reported, reasons)

    def add_effects(
        self, effects: Floats, values: Floats | None, reported: Sequence[int], reasons: Mapping[int, str | None]
    ) -> None:
        """Write the `reported` groups of `effects` (test sets, outcomes, GROUPS, statistics), and their contrast.

        `values` is (test sets, outcomes, POLICIES). `reasons` explains the groups that are known to be empty.
        """
        contrasts = _summarise_test_sets(te.build_contrast_columns(effects))
        columns = self._build_effect_columns(effects, reasons)
        for index, name in enumerate(self.outcomes):
            rows = [_get_row(columns, index * len(GROUPS) + group) for group in range(len(GROUPS))]
            for group in reported:
                self.add_row("treatment_effects", benefit_group=GROUPS[group], **rows[group])
            if B not in reported:
                continue
            contrast = _get_row(contrasts, index)
            if not np.isnan(contrast["ratio_b_to_nb"]):
                contrast["is_b_below_nb"] = contrast["ratio_b_to_nb"] < 1
            elif cause := rows[group := B if rows[B]["reason"] else NB]["reason"]:
                contrast["reason"] = Message("group_reason", "{group}: {cause}", group=GROUPS[group], cause=cause)
            else:
                contrast["reason"] = _explain_too_few_splits(contrast, len(effects))
            if not np.isnan(ratios := [rows[group]["odds_ratio"] for group in (B1, B2, B3)]).any():
                contrast["are_three_groups_ordered"] = ratios[0] < ratios[1] < ratios[2]
            if values is not None and self.arms.level_counts[index] == 2:
                contrast |= dict(zip(te.POLICIES, compute_median(values[:, index]), strict=True))
            self.add_row("benefit_contrasts", outcome=name, **contrast)

    def add_stratified_effects(self, effects: Floats, strata: Sequence[Row], *, test_interaction: bool = False) -> None:
        """Write `effects` (outcomes, strata, statistics), with the key columns of each of `strata`."""
        if strata:
            p_values = np.array([_test_homogeneity(each) if test_interaction else np.nan for each in effects])
            columns = self._build_effect_columns(effects[None], {})
            columns |= {name: [stratum[name] for stratum in strata] * len(effects) for name in strata[0]}
            columns |= {"interaction_p_value": p_values.repeat(len(strata))}
            self.results.add_rows("stratified_effects", **self.key | columns)

    def compute_stratified_effects(self, masks: Sequence[Bools]) -> Floats:
        """Return the effects (outcomes, strata, statistics) in the disjoint strata `masks`."""
        groups = np.select(masks, range(1, len(masks) + 1), NO_GROUP) if masks else np.full(len(self.cohort), NO_GROUP)
        return te.compute_effects(self.arms, groups[None], group_count=len(masks) + 1)[:, 1:]

    def add_subgroup_effects(self, variable: str, levels: Mapping[str, Bools]) -> None:
        strata = [{"variable": variable, "category": level} for level in levels]
        self.add_stratified_effects(self.compute_stratified_effects([*levels.values()]), strata, test_interaction=True)
        unassigned_count = len(self.cohort) - sum(int(mask.sum()) for mask in levels.values())
        self.add_exclusion(f"not in the subgroups of {variable}: it is missing", unassigned_count)

    def add_characteristics(self, variables: Sequence[str], groups: Ints) -> None:
        """Write, for each benefit group, the mean and SD of each number and the proportion of each other level."""
        design = Design.from_terms(variables, self.cohort, with_reference=True)
        x, key = design.build_matrix(self.cohort), {name: self.key[name] for name in ("model", "cohort", "dataset")}
        for group, is_member in build_group_masks(groups).items():
            for column, (name,), values in zip(design.names, design.term_variables, x[is_member].T, strict=True):
                if not len(known := values[~np.isnan(values)]):
                    continue
                row = {"category": column.partition("=")[2] or "true", "proportion": known.mean()}
                if design.inputs[name].type == "number":
                    row = {"mean": known.mean(), "std_dev": known.std(ddof=1) if len(known) > 1 else None}
                row |= {"grouped_by": "benefit_group", "patient_group": group, "characteristic": name}
                self.results.add_row("variable_summaries", **key, **row, n_available=len(known))

    def add_posteriors(self, groups: Mapping[str, Bools], adjust: Sequence[str], prior_sd: float) -> None:
        """Write the Bayesian odds ratio in each of `groups`, adjusted for the trial and the terms `adjust`."""
        covariates = Design.from_terms(adjust, self.cohort).build_matrix(self.cohort)
        is_complete = np.isfinite(covariates.sum(axis=1))
        if GROUPS[ALL] in groups:
            self.add_exclusion("no Bayesian odds ratio: a term under adjust is missing", ~is_complete)
        priors = (
            f"normal about 0, with SD {prior_sd:g} for the log odds ratio, {COVARIATE_PRIOR_SD:g} per SD of each "
            f"covariate and {TRIAL_PRIOR_SD:g} for each trial; flat for thresholds"
        )
        for index, (name, levels) in enumerate(self.outcomes.items()):
            for group, is_member in groups.items():
                used = is_member & is_complete & (self.arms.codes[index] != UNKNOWN)
                try:
                    row = _summarise_posterior(self.arms.take(used), index, covariates[used], prior_sd)
                except NotComputable as error:
                    row = {"reason": levels.reason or str(error)}
                row |= {"outcome": name, "benefit_group": group, "n_patients": used.sum(), "priors": priors}
                self.add_row("posterior_effects", **row)

    def add_incidence(self, groups: Mapping[str, Bools], outcome_name: str | None, test_name: str) -> None:
        """Write each group's cumulative incidence by arm, and the test between the arms, stratified by trial."""
        outcome, arms = self.cohort.outcomes.get(outcome_name or ""), self.arms
        if outcome is None or outcome.reason:
            return
        days, statuses = outcome.days_at_risk, outcome.ending

        def run_test(rows: Bools) -> tuple[float, int]:
            data = days[rows], statuses[rows], arms.treated[rows], arms.trial[rows], arms.persons[rows]
            return INCIDENCE_TESTS[test_name](*data), 1

        is_timed = (statuses > EventStatus.UNKNOWN) & np.isfinite(days)
        if GROUPS[ALL] in groups:
            reason = "the time to this outcome is not known"
            self.results.add_exclusion(
                self.label, reason, ~is_timed & (statuses != EventStatus.NOT_AT_RISK), outcome=outcome.name
            )
        for group, is_member in groups.items():
            used, key = is_member & is_timed, {"outcome": outcome.name, "benefit_group": group}
            self.add_test(test_name, partial(run_test, used), **key)
            for arm, rows in zip(te.ARM_NAMES, (used & ~arms.treated, used & arms.treated), strict=True):
                if rows.any():
                    end = max(outcome.horizon_days or days[rows].max(), 1)
                    curve = build_incidence_curve(days[rows], statuses[rows], arms.persons[rows], end, MAX_CURVE_STEPS)
                    self.results.add_rows("incidence_curves", **self.key | key, arm=arm, **curve)

    def _build_effect_columns(self, effects: Floats, reasons: Mapping[int, str | None]) -> Row:
        """Return the columns of `effects` (test sets, outcomes, groups, statistics), by outcome and then by group."""
        columns: Row = _summarise_test_sets(te.build_effect_columns(effects))
        cells = list(product(self.outcomes.items(), range(effects.shape[2])))
        columns["outcome"] = [name for (name, _), _ in cells]
        columns["risk_level"] = [levels.labels[-1] if levels.labels else None for (_, levels), _ in cells]
        columns["reason"] = [None] * len(cells)
        for index in np.flatnonzero(np.isnan(columns["odds_ratio"])):
            (_, levels), group = cells[index]
            cause = _explain_too_few_splits(_get_row(columns, index), len(effects))
            cause = cause or te.explain_missing_odds_ratio(effects[0, index // effects.shape[2], group])
            columns["reason"][index] = levels.reason or reasons.get(group) or cause
        return columns


def compute_median(values: Floats) -> Floats:
    """Return the median over the first axis; NaN unless at least half of the values are known."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.where(np.isnan(values).mean(axis=0) <= 0.5, np.nanmedian(values, axis=0), np.nan)


def _summarise_test_sets(columns: Mapping[str, Floats]) -> Row:
    """Return the flattened medians of `columns` (test sets, ...), and the first column's percentiles."""
    name, estimates = next(iter(columns.items()))
    summary = {name: compute_median(column) if len(column) > 1 else column[0] for name, column in columns.items()}
    if len(estimates) > 1:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            lower, upper = np.where(np.isnan(summary[name]), np.nan, np.nanquantile(estimates, [0.025, 0.975], axis=0))
        summary |= {"n_splits": (~np.isnan(estimates)).sum(axis=0), "split_lower": lower, "split_upper": upper}
    summary |= {name: np.rint(column).astype(int) for name, column in summary.items() if name.startswith("n_")}
    return {name: column.ravel() for name, column in summary.items()}


def _get_row(columns: Row, index: int | np.integer) -> Row:
    return {name: column[index] for name, column in columns.items()}


def _explain_too_few_splits(row: Row, split_count: int) -> str | None:
    if split_count == 1:
        return None
    template = "only {count} of {total} splits gave it; in the rest a group was empty or lacked events"
    return Message("too_few_splits", template, count=Constant(int(row["n_splits"])), total=Constant(split_count))


def _test_homogeneity(effects: Floats) -> float:
    """Return the p-value of Cochran's Q over the strata of `effects` (strata, statistics) that have an odds ratio."""
    from statsmodels.stats.meta_analysis import combine_effects

    effects = effects[~np.isnan(effects[:, te.LOG_ODDS_RATIO])]
    if len(effects) < 2:
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):  # in the random-effects statistics, which are not used
        return combine_effects(effects[:, te.LOG_ODDS_RATIO], effects[:, te.STD_ERROR] ** 2).test_homogeneity().pvalue


def _summarise_posterior(arms: Arms, outcome: int, covariates: Floats, prior_sd: float) -> Row:
    """Under censoring or repeated persons, the log-likelihood is divided by the treatment effect's design effect."""
    sample, treated = arms.select_sample(outcome), arms.treated
    ordinal = sample.to_ordinal(arms.trial)
    if treated.all() or not treated.any():
        raise NotComputable("no controls" if treated.any() else "no treated patients")
    x = np.column_stack([treated - treated.mean(), standardise_columns(covariates)[0]])
    columns, prior_sds = ordinal.gather_columns(x), np.r_[prior_sd, np.full(covariates.shape[1], COVARIATE_PRIOR_SD)]
    if outcome in arms.weighted_outcomes:
        mode = ordinal.fit(columns, penalty=prior_sds**-2, stratum_variance=TRIAL_PRIOR_SD**2)
        design_effect = sample.compute_design_effect(compute_coefficient_influence(mode, x, sample.y, arms.trial)[0])
        ordinal = replace(ordinal, weights=ordinal.weights / design_effect)
    posterior = approximate_posterior(ordinal, columns, prior_sds, TRIAL_PRIOR_SD**2)
    names = ("odds_ratio", "ci_lower", "ci_upper", "probability_below_1", "probability_below_0_8")
    values = *np.exp(posterior.ppf([0.5, 0.025, 0.975])), *posterior.cdf(np.log([1, 0.8]))
    known = sample.y[~sample.is_censored].astype(float)
    return withhold_interval(dict(zip(names, values, strict=True), reason=None), known)
