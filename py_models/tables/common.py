"""The columns that several tables have."""

from py_models.tables.table import INTEGER, Identifier, Key, Label, Measure, PatientCount, Share

MODEL = Key("model", "A model, a benefit index, or a single predictor or marker under its variable's name.")
FITTED_MODEL = MODEL.with_description("The fitted model. An analysis's main model has the analysis's name.")
INDEX = MODEL.with_description("The index or rule. The analysis's name is the overall effect and the selected index.")
COHORT = Key("cohort", "`main`, or an entry under the analysis's `validate_on`.", default="main")
DATASET = Key("dataset", "The entry under `datasets` in the study file.")
OUTCOME = Key("outcome", "The outcome's name.")
EVALUATION = Key("evaluation", "How it was evaluated: external, apparent, cross_validated, holdout and so on.")
SUBGROUP = Key("subgroup", "`all` for the whole cohort, or a subgroup such as `site=A`.", default="all")
BENEFIT_GROUP = Key(
    "benefit_group",
    "all; B or NB (modelled odds ratio below 1, or not); B1, B2 or B3 (most to least benefit).",
    default="all",
)
PATIENT_ID = Identifier("patient_id", "As the patients table has it, or made from the row if it has none.", is_key=True)
POINT = Key("point", "The position along the curve.", INTEGER)

EVALUATION_KEY = (MODEL, DATASET, OUTCOME, EVALUATION)
SUBGROUP_KEY = (*EVALUATION_KEY, SUBGROUP)
ASSAY_KEY = (Key("assay", "The assay, as the study file names it."), Key("panel", "The Olink panel, or `all`."))
EFFECT_EVALUATION = EVALUATION.with_description(
    "apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or "
    "external_nearest_matched."
)
EFFECT_KEY = (INDEX, COHORT, DATASET, OUTCOME, EFFECT_EVALUATION)

ESTIMATE = Measure("estimate", "The estimate; null where `reason` says why.")
CONFIDENCE_LIMITS = (
    Measure("ci_lower", "Lower limit of the 95% interval."),
    Measure("ci_upper", "Upper limit of the 95% interval."),
)
INTERVAL = (ESTIMATE, *CONFIDENCE_LIMITS)
P_VALUE = Measure("p_value", "Two-sided, not adjusted for the number of comparisons.")
SENSITIVITY = Share("sensitivity", "The share of events that are positive.")
SPECIFICITY = Share("specificity", "The share of non-events that are negative.")
QUARTILES = (
    Measure("median_value", "The median of a number."),
    Measure("lower_quartile", "Its 25th percentile, interpolated."),
    Measure("upper_quartile", "Its 75th percentile, interpolated."),
)

N_PATIENTS = PatientCount("n_patients", "Patients that it rests on, the censored among them.")
SAMPLE_SIZE = (N_PATIENTS, PatientCount("n_events", "Those of them who had the outcome."))
ARM_SIZES = (PatientCount("n_treated", "Treated patients."), PatientCount("n_control", "Controls."))
REASON = Label("reason", "Why a value is null, or what to bear in mind about it.")
