"""The tables of how well a model, predictor or marker performs."""

from py_models.tables import common
from py_models.tables.table import BOOLEAN, INTEGER, REAL, TEXT, Key, Label, Measure, PatientCount, Share, declare_table

declare_table(
    "metrics",
    "Discrimination, calibration and overall accuracy.",
    *common.SUBGROUP_KEY,
    Key("metric", "auc, calibration_slope, calibration_in_the_large, oe_ratio, brier, ipa and so on."),
    *common.INTERVAL,
    *common.SAMPLE_SIZE,
    common.REASON,
)
declare_table(
    "threshold_metrics",
    "Performance as a test, at each cut-off.",
    *common.SUBGROUP_KEY,
    Key("cutoff", "A patient is positive at or beyond this risk, score or value.", REAL),
    Key("metric", "sensitivity, specificity and so on."),
    *common.INTERVAL,
    common.REASON,
)
declare_table(
    "population_accuracy",
    "Accuracy at a model's one cut-off in other populations: each subgroup, and for a marker each assumed prevalence.",
    *common.SUBGROUP_KEY,
    Key("prevalence", "For ppv and npv, the assumed share of patients with the outcome; otherwise null.", REAL),
    Key("metric", "sensitivity, specificity, ppv or npv."),
    Measure("cutoff", "A marker's or comparator's own cut-off, or for a fitted model the training event rate."),
    *common.INTERVAL,
    PatientCount("n_patients", "The denominator: events for sensitivity, non-events for specificity."),
    Label("reference", "The largest subgroup of the same grouping, which the others are tested against."),
    Measure("test", "chi_squared, or fisher where an expected count is under 5; null for the reference.", TEXT),
    common.P_VALUE,
    common.REASON,
)
declare_table(
    "roc_curves",
    "Empirical ROC curves.",
    *common.SUBGROUP_KEY,
    common.POINT,
    Measure("cutoff", "The risk, score or value that gives this point."),
    common.SENSITIVITY,
    common.SPECIFICITY,
)
declare_table(
    "binormal_roc_curves",
    "The smooth ROC curve of a marker that is normal among events and among non-events.",
    *common.EVALUATION_KEY,
    common.POINT,
    common.SENSITIVITY,
    common.SPECIFICITY,
)
declare_table(
    "calibration_curves",
    "LOESS-smoothed observed risk against predicted risk.",
    *common.SUBGROUP_KEY,
    common.POINT,
    Measure("predicted_risk", "The model's risk."),
    Share("observed_risk", "The smoothed share who had the outcome at that risk."),
    *common.CONFIDENCE_LIMITS,
)
declare_table(
    "decision_curves",
    "Net benefit at each threshold probability.",
    *common.SUBGROUP_KEY,
    Key("calibration", "`original`, or `recalibrated` to these patients."),
    Key("threshold", "The risk at or above which one would act.", REAL),
    Measure("net_benefit", "True positives less weighted false positives, per patient."),
    Measure("net_benefit_treat_all", "The net benefit of acting on everyone."),
    Measure("gain_over_treat_all", "The difference between those two."),
    Measure("best_predictor", "The best single predictor, or `clinical`.", TEXT),
    Measure("gain_over_best_predictor", "The net benefit less that predictor's, on the same patients."),
    common.SENSITIVITY,
    common.SPECIFICITY,
)
declare_table(
    "risk_by_points",
    "Observed risk at each total of a points score.",
    *common.EVALUATION_KEY,
    Measure("points", "The total; with more than 50 distinct totals, the rounded start of a decile.", is_key=True),
    Measure("n_patients", "Patients with this total whose outcome is settled, averaged over imputed sets."),
    Measure("n_events", "Their events, averaged over imputed sets."),
    Share("estimate", "The share with the event, weighted for censoring."),
    *common.CONFIDENCE_LIMITS,
    Measure("published_risk", "The risk that the model's own table gives this total, if it has one."),
)
declare_table(
    "model_comparisons",
    "Two models compared on the same patients. In validation each pair of models appears in both orders.",
    *common.SUBGROUP_KEY,
    Key(
        "comparison",
        "models (paired DeLong); added_marker (the clinical predictors with the marker `model`, against without it); "
        "linearity (a three-knot spline of the predictor `model`, against its value); or imputation (median against "
        "chained imputation, on the patients that each bootstrap resample leaves out).",
        default="models",
    ),
    Key("comparator", "A model or single predictor; or by `comparison`, clinical, linear or chained."),
    Key(
        "metric",
        "auc, or another metric of `marts.metrics`. For an added marker also net_benefit, odds_ratio (adjusted, for "
        "one unit more), and nri and continuous_nri, each also with _events and _non_events.",
        default="auc",
    ),
    Measure("is_best_predictor", "Whether the comparator is the best single predictor by AUC.", BOOLEAN, default=False),
    Label("is_clinical_model", "Whether the comparator is the analysis's clinical model.", BOOLEAN, default=False),
    Measure("risk_threshold", "The risk at or above which a patient is positive, for nri and net_benefit."),
    Measure("model_estimate", "The model's own value of the metric, on the shared patients."),
    Measure("model_lower", "Lower limit of its 95% interval, where the comparison is resampled."),
    Measure("model_upper", "Upper limit of that interval."),
    Measure("comparator_estimate", "The comparator's value of the metric, on the same patients."),
    Measure("comparator_lower", "Lower limit of its 95% interval, where the comparison is resampled."),
    Measure("comparator_upper", "Upper limit of that interval."),
    common.ESTIMATE.with_description("The model's value less the comparator's, or the odds ratio or NRI itself."),
    *common.CONFIDENCE_LIMITS,
    common.P_VALUE.with_description(
        "Two-sided and unadjusted: DeLong's test, or Wald's of the marker or the cubic term."
    ),
    *common.SAMPLE_SIZE,
    Measure("n_bootstraps", "For imputation, the resamples in which both methods gave the metric.", INTEGER),
    common.REASON,
)
declare_table(
    "reclassification",
    "Concordant and discordant patients under two tests, as means over imputed sets, and the net reclassification.",
    *common.EVALUATION_KEY,
    Key("comparator", "One of the analysis's `comparators`, or `clinical`."),
    Key("patient_group", "events, non_events or all."),
    Measure("n_both_right", "Patients whom both classify correctly."),
    Measure("n_only_model_right", "Patients whom only the model classifies correctly."),
    Measure("n_only_comparator_right", "Patients whom only the comparator classifies correctly."),
    Measure("n_both_wrong", "Patients whom both misclassify."),
    Share("estimate", "The net share of the group that the model corrects. For `all`, the sum of the other two."),
    *common.CONFIDENCE_LIMITS,
    Measure("p_value", "McNemar's exact test, within events or non-events, for stated cut-offs."),
    common.REASON,
)
declare_table(
    "site_pooling",
    "Random-effects meta-analysis of each metric over sites.",
    *common.EVALUATION_KEY,
    Key("metric", "auc, calibration_slope, calibration_in_the_large or oe_ratio."),
    *common.INTERVAL,
    Measure("prediction_lower", "Lower limit of the 95% prediction interval for a new site."),
    Measure("prediction_upper", "Upper limit of that interval."),
    Measure("tau", "Standard deviation between sites: on the logit scale for auc, the log scale for oe_ratio."),
    Measure("i_squared", "The share, from 0 to 1, of the variation that is between sites."),
    Measure("n_sites", "Sites pooled.", INTEGER),
    Measure("n_sites_left_out", "Sites that had no estimate with a standard error.", INTEGER),
    common.REASON,
)
declare_table(
    "sample_sizes",
    "Whether the cohort is large enough, by Riley's criteria.",
    common.MODEL,
    common.DATASET,
    common.OUTCOME,
    Key("criterion", "What is to be estimated precisely enough."),
    Measure("target", "The required precision or limit."),
    Measure("n_required", "Patients needed.", INTEGER),
    *common.SAMPLE_SIZE,
    Measure("is_met", "True where there are enough.", BOOLEAN),
    common.REASON,
)
