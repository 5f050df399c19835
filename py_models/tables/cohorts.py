"""The tables that describe an analysis's patients."""

from py_models.tables import common
from py_models.tables.table import BOOLEAN, INTEGER, REAL, TEXT, Key, Label, Measure, PatientCount, Share, declare_table

_GROUPING_INDEX = common.MODEL.with_description("The index whose benefit groups these are; otherwise null.")
_CATEGORY = Key("category", "A category's level, `true` for a yes/no, or `all` for a number.", default="all")

declare_table(
    "patient_assignments",
    "Which patients were held back for testing under `split`, and which were matched in a treated-only cohort.",
    common.COHORT,
    Key("design", "split, exact_matching or nearest_matching."),
    common.DATASET.with_description("The patient's dataset; a matched control's is the main cohort's."),
    common.PATIENT_ID,
    Label("patient_group", "training or test in a split; treated or control in a matching."),
    Label("subclass", "The cell or pair of a matching.", INTEGER),
    Measure("weight", "The matching weight."),
)
declare_table(
    "variable_summaries",
    "Observed values in the patients analysed: every variable and outcome in the cohort, the covariates by benefit "
    "group, and each marker by outcome. `marts.baseline_characteristics` describes the eligible patients.",
    _GROUPING_INDEX,
    common.COHORT,
    common.DATASET,
    common.OUTCOME.with_description("The outcome whose groups these are; otherwise null."),
    common.SUBGROUP.with_description("`all`, a subgroup such as `site=A`, or a time point such as `day=3`."),
    Key("grouped_by", "cohort, benefit_group or outcome.", default="cohort"),
    Key("patient_group", "all, a benefit group, events or non_events.", default="all"),
    Key("characteristic", "A variable, a marker, a multi-gene score or an outcome."),
    Key("is_outcome", "Whether the characteristic is an outcome.", BOOLEAN, default=False),
    _CATEGORY,
    Label("unit", "The unit of a number, in the cohort's rows."),
    PatientCount("n_patients", "Patients in the cohort, in the cohort's rows."),
    PatientCount("n_available", "Patients of the group with an exact value."),
    PatientCount("n_in_category", "Those in this category, in the cohort's rows."),
    Share("proportion", "The share of n_available in this category."),
    Measure("mean", "The mean of a number, by benefit group."),
    Measure("std_dev", "Its sample standard deviation."),
    *common.QUARTILES,
)
declare_table(
    "incidence_curves",
    "Cumulative incidence (Aalen-Johansen) of each outcome that has times, in a cohort or by benefit group and arm.",
    _GROUPING_INDEX,
    common.COHORT,
    common.DATASET,
    common.OUTCOME,
    common.EVALUATION.with_description("How that index was evaluated; otherwise null."),
    common.BENEFIT_GROUP,
    Key("arm", "treated, control, or all for a whole cohort.", default="all"),
    Key("days", "Days since the index time.", REAL),
    Share("estimate", "The share who have had the event by then; null beyond the last follow-up."),
    *common.CONFIDENCE_LIMITS,
    PatientCount("n_at_risk", "Patients still followed and still able to have the event, at the start of that day."),
)
declare_table(
    "imputation_diagnostics",
    "Each incomplete variable, whether it was imputed, and how imputed values compare with observed ones.",
    common.DATASET,
    Key("variable", "The incomplete variable."),
    _CATEGORY.with_description("A level, `true` for a yes/no, or `all` for a number or a variable not imputed."),
    PatientCount("n_observed", "Patients with an exact value."),
    PatientCount("n_ranges", "Patients whose value is known only as a range."),
    PatientCount("n_missing", "Patients with neither."),
    Measure("is_imputed", "Whether it was imputed.", BOOLEAN),
    Measure("observed_mean", "The mean of the observed values, or the share in this category."),
    Measure("imputed_mean", "The same for the imputed values, over all sets."),
    Measure("observed_sd", "The standard deviation of the observed values of a number."),
    Measure("imputed_sd", "The same for the imputed values."),
    Measure("r_hat", "Gelman-Rubin ratio of the chains' means; well above 1.2, raise `imputation_iterations`."),
    common.REASON.with_description("Why it was not imputed."),
)
declare_table(
    "outcome_group_tests",
    "Each predictor's and omics feature's observed values, compared by outcome in training and test patients together.",
    common.DATASET,
    common.OUTCOME,
    Key("source", "predictors, or the name of an assay."),
    Key("characteristic", "A predictor or a feature."),
    _CATEGORY.with_description("all for a number; otherwise a level. Every level carries the variable's one test."),
    PatientCount("n_events", "Patients with the outcome who have a value."),
    PatientCount("n_non_events", "Patients without the outcome who have a value."),
    Measure("mean_in_events", "The mean, or the share at this level, among patients with the outcome."),
    Measure("mean_in_non_events", "The same among patients without it."),
    Measure("sd_in_events", "A number's standard deviation among patients with the outcome."),
    Measure("sd_in_non_events", "The same among patients without it."),
    Measure("test", "welch or chi_squared; with small counts, fisher or the approximate sparse_chi_squared.", TEXT),
    Measure("statistic", "t, which is positive where the mean is higher with the outcome, or chi-squared."),
    common.P_VALUE,
    Measure("q_value", "For a feature, the Benjamini-Hochberg false discovery rate within its assay."),
    common.REASON,
)
declare_table(
    "batch_confounding",
    "Whether a yes/no outcome differs between the batches of an assay that the analysis uses.",
    common.DATASET,
    common.OUTCOME,
    *common.ASSAY_KEY,
    Key("batch", "The batch of the patients' baseline samples."),
    PatientCount("n_patients", "Patients in the batch whose outcome is known."),
    PatientCount("n_events", "Those who had the outcome."),
    Measure("p_value", "Of the test that the event rate is the same in all batches of the panel."),
    Measure("is_confounded", "True where that p-value is below 0.05.", BOOLEAN),
)
declare_table(
    "matching_balance",
    "Covariate balance before and after matching.",
    common.COHORT,
    Key("matching", "none (before matching), exact or nearest."),
    Key("term", "A variable, or one level of a category."),
    Measure("mean_treated", "The mean or share in the treated."),
    Measure("mean_control", "The weighted mean or share in controls."),
    Measure("standardised_difference", "Their difference, in standard deviations of all the treated."),
    *common.ARM_SIZES,
    Measure("effective_controls", "Kish's effective number of controls."),
)
