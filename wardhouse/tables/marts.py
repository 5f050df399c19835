"""The marts that SQL builds."""

from py_models.tables.common import DATASET, MODEL, PATIENT_ID, QUARTILES, SUBGROUP, SUBGROUP_KEY
from py_models.tables.table import BOOLEAN, INTEGER, REAL, TEXT, Key, Label, Measure, PatientCount, Share
from wardhouse.tables.core import PATIENT_COLUMNS
from wardhouse.tables.sql_table import ANALYSIS, IS_SYNTHETIC, declare_sql_table

_NO_RISK = "Null for a model that gives no risk."


def _declare_metric_columns(metric: str, description: str) -> tuple[Measure, ...]:
    return (
        Measure(metric, description),
        Measure(f"{metric}_lower", "Lower limit of its 95% interval."),
        Measure(f"{metric}_upper", "Upper limit of its 95% interval."),
    )


declare_sql_table(
    "scored_cohort",
    "A column for each baseline variable, named omics feature, cohort, outcome, score and benefit group, which "
    "`marts.scored_cohort_columns` lists. Values are as observed, never imputed.",
    *PATIENT_COLUMNS,
    IS_SYNTHETIC,
    has_study_columns=True,
)
declare_sql_table(
    "scored_cohort_columns",
    "What the study's own columns of `marts.scored_cohort` hold.",
    Key("column_name", "Its name. One that would clash with another, or pass 63 characters, ends in a checksum."),
    Label("position", "Its position among these columns.", INTEGER),
    Label(
        "kind",
        "variable, range_low, range_high, cohort, eligibility, outcome, score, risk, benefit_index, "
        "benefit_group or two_way_group.",
    ),
    Label("analysis", "The analysis of a cohort, a fitted model or a benefit index; null for a library model."),
    Label("name", "The variable, cohort, outcome or model."),
    Label("description", "The comment that the column has."),
)
declare_sql_table(
    "model_leaderboard",
    "Each model's metrics side by side, for whole cohorts, ranked by AUC. A rank is no test; "
    "`marts.model_comparisons` has those.",
    ANALYSIS,
    *SUBGROUP_KEY,
    Label("title", "The model's title in `marts.model_catalog`."),
    Label("is_single_predictor", "True for a variable or marker that is evaluated alone.", BOOLEAN),
    Label("is_intended_outcome", "Whether the model was made for this outcome.", BOOLEAN),
    Measure(
        "auc_rank", "1 for the highest AUC with the same analysis, dataset, outcome, evaluation and subgroup.", INTEGER
    ),
    *_declare_metric_columns("auc", "The area under the ROC curve."),
    *_declare_metric_columns("calibration_slope", f"1 is ideal; below 1, the risks are too extreme. {_NO_RISK}"),
    *_declare_metric_columns("calibration_in_the_large", f"0 is ideal; above 0, the risks are too low. {_NO_RISK}"),
    *_declare_metric_columns("oe_ratio", f"Observed over expected events. {_NO_RISK}"),
    *_declare_metric_columns("brier", f"The mean squared error of the risks. {_NO_RISK}"),
    *_declare_metric_columns("ipa", f"The share by which the Brier score beats one risk for everyone. {_NO_RISK}"),
    PatientCount("n_patients", "Patients that the AUC rests on; with complete cases, models may differ in this."),
    PatientCount("n_events", "Those of them who had the outcome."),
    Label("reason", "Why the AUC is null, or what to bear in mind about it."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "baseline_characteristics",
    "Table 1: observed baseline values in each cohort of an analysis, and by outcome, arm, site, trial, quarter and "
    "benefit group. The study's own outcome variables, and categories with over 50 levels, are left out. For any "
    "other grouping, use the function `marts.characteristics_by`.",
    ANALYSIS,
    Key("cohort", "`main`, or an entry under the analysis's `validate_on`."),
    Label("dataset", "The dataset that the cohort is drawn from."),
    Key(
        "grouped_by",
        "`cohort` for the whole cohort; or `outcome=NAME`, arm, site, trial, enrollment_quarter, "
        "benefit_group or two_way_group.",
    ),
    Key("patient_group", "The group: for a yes/no outcome 0 or 1, and `(missing)` for patients who have none."),
    Label(
        "reference_group",
        "What it is set against: the main cohort, the lowest outcome, control, the first quarter, the least "
        "benefit, or the largest site or trial.",
    ),
    Key("characteristic", "A variable of `core.dictionary`."),
    Key(
        "category",
        "A category's level, `true` for a yes/no, or `all` for a number. A number that some have only as a "
        "range has `exact values`, and a row for each range.",
    ),
    Label("unit", "The unit of a number."),
    PatientCount("n_patients", "Patients in the group."),
    PatientCount("n_available", "Those with a value; for a number's own row, an exact one."),
    PatientCount("n_in_category", "Those in this category."),
    Share("proportion", "n_in_category over n_available."),
    Measure("mean", "The mean of a number."),
    Measure("std_dev", "Its sample standard deviation."),
    *QUARTILES,
    Measure(
        "standardised_difference",
        "The mean or proportion less the reference group's, over the root of the mean of their variances. "
        "Null for the reference group.",
    ),
    Label("reason", "Why a value is null."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "findings",
    "Conclusions and warnings in plain words.",
    ANALYSIS,
    Key("position", "The order to read them in.", INTEGER),
    Label("topic", "What the sentence is about."),
    Label("finding", "The sentence."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "analyses",
    "The analyses of the study file.",
    ANALYSIS,
    Label("kind", "validate, develop, biomarker or benefit."),
    Label("dataset", "The entry under `datasets` in the study file."),
    Label("eligibility", "The SQL condition that its main cohort meets."),
    Label("settings", "Its entry in the study file, as JSON."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "predictions",
    "Scores from observed values.",
    ANALYSIS,
    MODEL,
    DATASET,
    PATIENT_ID,
    Measure("score", "Points, a linear predictor, an index, or a single predictor's own value."),
    Measure("risk", "Probability of the model's outcome, where the model gives one."),
    Measure(
        "uncorrected_risk",
        "For a model fitted to balanced data, the probability before it is corrected to the real prevalence.",
    ),
    Label("reason", "Why there is no score."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "dynamic_predictions",
    "Scores from observed values, at each of an analysis's `prediction_times` at which the patient was at risk.",
    ANALYSIS,
    MODEL,
    DATASET,
    PATIENT_ID,
    Key("hours_from_index", "The prediction time.", REAL),
    Measure("score", "Points, a linear predictor, or a single predictor's own value."),
    Measure("risk", "Probability of the model's outcome, where the model gives one."),
    Label("reason", "Why there is no score."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "score_components",
    "What each term adds to a library model's score.",
    ANALYSIS,
    MODEL,
    DATASET,
    PATIENT_ID,
    Key("term", "The term's name in the model file."),
    Measure(
        "contribution", "Its points, or its share of the linear predictor; with the intercept they add up to the score."
    ),
    IS_SYNTHETIC,
    # The grain of `predictions` covers every patient, and a repeated term would show for each.
    grain_test_filter="hash(patient_id) % 16 = 0",
)
declare_sql_table(
    "benefit_scores",
    "Each eligible patient's benefit index and group.",
    ANALYSIS,
    Key("model", "The index."),
    DATASET,
    PATIENT_ID,
    Measure("benefit_index", "Within 0 to 1 among the patients it was fitted to; higher means more benefit."),
    Measure("odds_ratio", "The modelled odds ratio for a worse outcome, treated against control."),
    Label("benefit_group", "B1 (most benefit), B2 or B3; or B or NB for an index with no three-way cut."),
    Label("two_way_group", "B where the odds ratio is below 1, and otherwise NB."),
    Label("scored_by", "The index that gave this row: the model itself, or its fallback."),
    Label("reason", "Why the model itself could not score the patient."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "model_catalog",
    "The library's models, and those that an analysis fitted.",
    Key("model", "The model's name."),
    Key("analysis", "The analysis that fitted it; null for a library model."),
    Label("origin", "published, workspace or fitted."),
    Label("version", "The version of a frozen model.", INTEGER),
    Label("title", "Its full name."),
    Label("citation", "Where it was published."),
    Label(
        "status",
        "How sure its parameters are: confirmed, single_source, unconfirmed, weights_not_found, user_supplied "
        "or fitted.",
    ),
    Label("lacks", "What was not published: weights, intercept or scaling."),
    Label("outcome", "The outcome and horizon that it is meant for."),
    Label("output", "points, logit or index."),
    Label("inputs", "Its variables, with the units that its SQL functions take."),
    Label("notes", "Choices and caveats."),
    Measure("score_function", "The SQL function that gives its score.", TEXT),
    Measure("risk_function", "The SQL function that gives its risk.", TEXT),
    Measure("function_parameters", "The parameters of both functions.", TEXT),
    Measure("score_sql", "The body of the score function.", TEXT),
    Measure("risk_sql", "The body of the risk function.", TEXT),
    Measure("definition", "The whole model, as JSON.", TEXT),
    IS_SYNTHETIC,
)
declare_sql_table(
    "model_availability",
    "Which models each dataset can score.",
    DATASET,
    Key("model", "A library model."),
    Label("is_computable", "True where the weights are known and every input was measured in someone.", BOOLEAN),
    Label("absent_inputs", "Inputs that no patient has."),
    Label("lacks", "What was not published: weights, intercept or scaling."),
    Label("outcome", "The outcome that the model is meant for."),
    Label("outcome_reason", "Why the dataset cannot give that outcome; null where it can."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "missingness",
    "How complete each variable is that a dataset maps or derives.",
    DATASET,
    Key("variable", "A variable of `core.dictionary`."),
    PatientCount("n_patients", "Patients in the dataset."),
    PatientCount("n_available", "Those with a baseline value or range."),
    PatientCount("n_derived", "Those whose value was computed from others."),
    PatientCount("n_ranges", "Those whose value is known only as a range."),
    Share("share_missing", "The share, from 0 to 1, who have neither."),
    IS_SYNTHETIC,
)
declare_sql_table(
    "case_mix",
    "The inputs of each frozen model, by quarter and site.",
    ANALYSIS,
    Key("model", "A frozen model."),
    DATASET,
    SUBGROUP,
    Key("variable", "One of its inputs."),
    PatientCount("n_patients", "Eligible patients in the subgroup."),
    Share("share_missing", "The share of them, from 0 to 1, with no value."),
    Measure("mean", "The mean; for a boolean the share who have it; null for a category."),
    Measure("std_dev", "The standard deviation."),
    IS_SYNTHETIC,
)
