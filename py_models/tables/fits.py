"""The tables that describe a fitted model and how it was developed."""

from py_models.tables import common
from py_models.tables.table import BOOLEAN, INTEGER, TEXT, Key, Label, Measure, PatientCount, declare_table

_STD_ERROR = Measure("std_error", "The standard error, where the method gives a valid one.")
_TERM = Key("term", "A linear term is named as its variable.")

declare_table(
    "fit_summaries",
    "How each prediction model or candidate benefit index was fitted.",
    common.FITTED_MODEL,
    Label("method", "The analysis's `method`, lasso_then_refit for omics features, or benefit_index."),
    Label("imputation", "How training values were filled: median, chained or forest."),
    *common.SAMPLE_SIZE,
    Measure("n_candidate_terms", "Terms that could be estimated, without the intercept.", INTEGER),
    Measure("n_selected_terms", "Terms in the final model, without the intercept.", INTEGER),
    Measure("penalty", "The lasso's chosen penalty, on glmnet's scale."),
    Measure("is_firth", "Whether separation was found, so that the coefficients carry Firth's correction.", BOOLEAN),
    Measure("n_bootstraps", "Resamples in which a model could be fitted.", INTEGER),
    Measure("headline_evaluation", "The internal evaluation to trust: bootstrap_corrected or cross_validated.", TEXT),
    Label("candidate", "A benefit index's term set, with its cut-offs where several were tried."),
    Label("terms", "The index's terms."),
    Measure("is_selected", "Whether the index had the lowest median OR(B) / OR(NB) over the splits.", BOOLEAN),
    Measure("share_of_splits_selected", "The share of training sets whose inner split preferred the index."),
    Measure("main_effects", "The prognostic terms kept beside the index.", TEXT),
    Measure("trial_sd", "Standard deviation of the trials' intercepts; null for one trial."),
    Measure("benefit_from", "The index at which a straight link's odds ratio is 1."),
    Measure("b2_from", "The index at which B2 starts."),
    Measure("b1_from", "The index at which B1 starts."),
    Label("fallback", "The index that scores patients whom this one cannot."),
    common.REASON.with_description("Why no model was fitted."),
)
declare_table(
    "coefficients",
    "The equation of each fitted model.",
    common.FITTED_MODEL,
    common.OUTCOME,
    _TERM,
    *common.INTERVAL,
    _STD_ERROR,
    common.REASON,
)
declare_table(
    "auxiliary_coefficients",
    "The coefficients of regressions that examine a marker or an index, and score no patient.",
    Key(
        "regression",
        "marker_trajectory (a linear mixed model of repeated samples, in the marker's units) or level_logistic (the "
        "log odds of `outcome_level` or worse, which checks proportional odds).",
    ),
    common.MODEL,
    common.COHORT,
    common.DATASET,
    common.OUTCOME,
    common.EVALUATION.with_description("For level_logistic, how the index was evaluated; otherwise null."),
    Key("outcome_level", "For level_logistic, the outcome's level or range of levels; otherwise null."),
    _TERM.with_description(
        "For level_logistic, treatment (at an index of 0) or treatment_by_index. For marker_trajectory, intercept, "
        "event, days, days*event, a time point or a stage; or sd(patient), sd(days) or sd(residual)."
    ),
    *common.INTERVAL,
    _STD_ERROR,
    common.P_VALUE,
    PatientCount("n_patients", "For marker_trajectory, patients with a sample and a known outcome."),
    Measure("n_samples", "Their samples.", INTEGER),
    common.REASON,
)
declare_table(
    "term_selection",
    "How often the bootstrap selects each candidate term.",
    common.FITTED_MODEL,
    _TERM,
    Label("predictor", "The variable that it comes from; a*b for an interaction."),
    Measure("is_selected", "Whether the final model has it.", BOOLEAN),
    Measure("selection_frequency", "The share of resamples that selected it; null without bootstraps."),
    Measure("predictor_selection_frequency", "The share of resamples that selected any term of its predictor."),
)
declare_table(
    "penalty_paths",
    "The cross-validation that chose the lasso's penalty.",
    common.FITTED_MODEL,
    common.POINT.with_description("The penalty's position on the path, from 0 at the largest."),
    Measure("penalty", "The penalty, on glmnet's scale."),
    Measure("n_selected_terms", "Terms with a coefficient other than zero.", INTEGER),
    Label("metric", "auc, or deviance per patient."),
    Measure("estimate", "The metric's mean over the tuning folds. Its best value is optimistic."),
    Measure("is_chosen", "Whether the model uses this penalty.", BOOLEAN),
)
declare_table(
    "nomograms",
    "Points for each predictor's values, and the risk at each total.",
    common.FITTED_MODEL,
    Key("axis", "A predictor; a*b for predictors that interact; or 'total points'."),
    common.POINT.with_description("The row's position on its axis, from 0."),
    Measure("label", "The predictor's value as text; for a*b, both values in that order.", TEXT),
    Measure("predictor_value", "The value, where the axis is one number."),
    Measure("points", "The value's points, or on 'total points' their sum. The widest predictor spans 0 to 100."),
    Measure("risk", "The risk at this total; only on 'total points'."),
    common.REASON.with_description("Why there is no nomogram."),
)
declare_table(
    "prediction_stability",
    "How much each development patient's risk depends on the sample.",
    common.FITTED_MODEL,
    common.DATASET,
    common.PATIENT_ID,
    Measure("risk", "The final model's risk."),
    Label("fold", "The patient's outer fold, from 1, in the first repeat of nested cross-validation.", INTEGER),
    Measure("cross_validated_risk", "The risk under the model developed without that fold."),
    Measure("risk_lower", "The 2.5th percentile of the risks under the bootstrap's models."),
    Measure("risk_upper", "The 97.5th percentile of those risks."),
    Measure("mean_absolute_difference", "The mean distance of those risks from the final model's."),
)
