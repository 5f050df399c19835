"""Regression checks of effect modification: the test of heterogeneity, Brant's test, and curves along an index."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from py_models.cohort import Variable
from py_models.evaluation.arms import UNKNOWN
from py_models.evaluation.predictions import APPARENT
from py_models.evaluation.treatment_effect_evaluator import TreatmentEffectEvaluator
from py_models.evaluation.treatment_effects import ARM_NAMES, build_ratio_columns
from py_models.learners.benefit_index import (
    MAIN_EFFECT_RIDGE,
    BenefitIndexLearner,
    MainEffectsFit,
    select_complete_cases,
)
from py_models.model.model import Model
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import build_wald_estimate
from py_models.stats.ordinal import compute_coefficient_influence
from py_models.stats.ordinal_brant import ThresholdFits, fit_thresholds
from py_models.stats.rounding import round_limits
from py_models.stats.splines import build_spline_basis, select_knots
from py_models.tables.results import Row

INDEX = "benefit_index"
NO_SCORES_REASON = "this index could score no patient"
CURVE_POINT_COUNT = 21
CURVE_KNOT_COUNT = 4
BRANT_TERMS = ("treatment", "treatment_by_index")
BRANT_TESTS = {"brant": [0, 1], "brant_treatment": [0], "brant_treatment_by_index": [1]}  # indices into BRANT_TERMS


def run_heterogeneity_test(learner: BenefitIndexLearner) -> tuple[float, int]:
    """Return the robust score test of all arm-by-modifier terms: its chi-squared statistic and degrees of freedom.

    The null model has one odds ratio, every main effect and the trials' intercepts. Nothing is selected on the
    outcome, so the test needs no held-out patients. Its variance allows for the censoring weights, repeated persons
    and a misspecified null model.
    """
    arms, end, m = learner.arms, learner.first_interaction, learner.modifiers.shape[1]
    x = np.hstack([learner.design[:, :end], learner.modifiers, learner.design[:, end:]])
    sample, penalty = learner.build_sample(), np.insert(learner.penalty, end, np.full(m, MAIN_EFFECT_RIDGE))
    columns, fit = sample.gather_columns(x), partial(sample.fit, stratum_variance=learner.trial_variance)
    null = fit(columns[:-m], penalty=penalty[:-m])
    at_null = np.insert(null.parameters, null.slopes.stop, np.zeros(m))
    # With an infinite tolerance, the solver takes one Newton step and returns the information at the null.
    stepped = fit(columns, penalty=penalty, start=at_null, tolerance=np.inf)
    tested = len(columns) - m + np.flatnonzero(~stepped.aliased[stepped.slopes][-m:])
    if not len(tested):
        raise NotComputable("no modifier varies")
    scores = compute_coefficient_influence(replace(stepped, parameters=at_null), x, arms.codes[0], arms.trial)
    influence, step = arms.select_sample(0).compute_influence(scores[tested]), stepped.coefficients[tested]
    return float(step @ np.linalg.lstsq(influence @ influence.T, step)[0]), len(tested)


def add_index_tests(
    evaluator: TreatmentEffectEvaluator, index: Floats, adjust: Sequence[str], *, selects_main_effects: bool
) -> None:
    """Test `index` (n,) for an interaction with the arm, unless it was fitted here, and for proportional odds."""

    @cache
    def build_learner() -> BenefitIndexLearner:
        if np.isnan(index).all():
            raise NotComputable(NO_SCORES_REASON)
        cohort, arms = evaluator.cohort, evaluator.arms
        patients = cohort.patients.with_columns(pl.Series(INDEX, index, nan_to_null=True))
        cohort = replace(cohort, patients=patients, variables={**cohort.variables, INDEX: Variable("number")})
        rows, _ = select_complete_cases(cohort, arms, [INDEX, *adjust])
        return BenefitIndexLearner.from_cohort(
            cohort.take(rows), arms.take(rows), adjust, {INDEX: [INDEX]}, selects_main_effects=selects_main_effects
        )

    @cache
    def fit_levels() -> ThresholdFits:
        """The main effects enter as one prognostic score, because a rare level cannot support each of them."""
        learner = build_learner()
        arm, prognosis = learner.design[:, 0], MainEffectsFit(learner).compute_prognostic_score()
        interaction = arm * (learner.modifiers[:, 0] * learner.scales + learner.centers)
        x = np.column_stack([arm, interaction, prognosis] if np.ptp(prognosis) > 1e-6 else [arm, interaction])
        return fit_thresholds(x, learner.arms.codes[0], learner.arms.persons)

    if evaluator.evaluation != APPARENT:
        evaluator.add_test("index_interaction", lambda: run_heterogeneity_test(build_learner()))
    if len(labels := evaluator.outcomes[evaluator.outcome].labels) <= 2:
        return
    for name, columns in BRANT_TESTS.items():
        evaluator.add_test(name, partial(lambda columns: fit_levels().run_brant_test(columns), columns))
    with suppress(NotComputable):  # the tests' rows give the reason
        fits = fit_levels()
        for level, label in enumerate(labels[1:], start=1):
            for column, term in enumerate(BRANT_TERMS):
                row: Row = {"reason": "too few patients are on one side of this level"}
                for k in np.flatnonzero(fits.levels == level):
                    std_error = fits.covariance[k, column, k, column] ** 0.5
                    row = build_wald_estimate(fits.coefficients[k, column], std_error).to_columns()
                row |= {"regression": "level_logistic", "outcome_level": label, "term": term}
                evaluator.add_row("auxiliary_coefficients", **row)


def add_index_curves(evaluator: TreatmentEffectEvaluator, index: Floats, model: Model) -> None:
    """Regress each outcome on `index` (n,), the arm and their product. The bands treat the index as fixed."""
    for outcome, name in enumerate(evaluator.outcomes):
        try:
            _add_outcome_curves(evaluator, outcome, index, model)
        except NotComputable as error:
            evaluator.add_row("benefit_index_curves", outcome=name, measure="odds_ratio", point=0, reason=str(error))


def _add_outcome_curves(evaluator: TreatmentEffectEvaluator, outcome: int, index: Floats, model: Model) -> None:
    (name, levels), scale = list(evaluator.outcomes.items())[outcome], model.benefit
    used = (evaluator.arms.codes[outcome] != UNKNOWN) & ~np.isnan(index)
    if not used.any():
        raise NotComputable(levels.reason or NO_SCORES_REASON)
    index, sample = index[used], evaluator.arms.select_sample(outcome, used)
    knots = select_knots(np.round(index, 9), CURVE_KNOT_COUNT) if scale and scale.cubes else np.empty(0)

    def build_design(values: Floats, arm: Floats) -> Floats:
        basis = build_spline_basis(values, knots)
        return np.column_stack([basis, arm, arm[:, None] * basis])

    x, ordinal = build_design(index, sample.treated.astype(float)), sample.to_ordinal()
    fit = ordinal.fit(ordinal.gather_columns(x))
    if fit.aliased[fit.slopes].any():
        raise NotComputable("the index does not vary enough in both arms")
    covariance = fit.covariance[fit.slopes, fit.slopes]
    if outcome in evaluator.arms.weighted_outcomes:
        influence = sample.compute_influence(compute_coefficient_influence(fit, x, sample.y))
        covariance = influence @ influence.T
    grid = np.linspace(*round_limits(index.min(), index.max(), CURVE_POINT_COUNT - 1), CURVE_POINT_COUNT)
    key = evaluator.key | {"outcome": name, "point": np.arange(len(grid)), "benefit_index": grid}
    add_curve = partial(evaluator.results.add_rows, "benefit_index_curves", **key)
    control, treated = designs = [build_design(grid, np.full(len(grid), arm)) for arm in (0.0, 1.0)]
    contrast = treated - control
    std_errors = np.sqrt(np.sum(contrast @ covariance * contrast, axis=1))
    add_curve(measure="odds_ratio", **build_ratio_columns("estimate", contrast @ fit.coefficients, std_errors))
    if name == model.outcome and scale and scale.slope is not None:
        add_curve(measure="modelled_odds_ratio", estimate=np.exp(scale.compute_log_odds_ratios(grid)))
    for arm, design in zip(ARM_NAMES, designs, strict=True):
        for rank, estimate in zip(fit.levels.astype(int), fit.predict_probabilities(design).T, strict=True):
            add_curve(
                measure="probability", arm=arm, level_rank=rank, outcome_level=levels.labels[rank], estimate=estimate
            )
