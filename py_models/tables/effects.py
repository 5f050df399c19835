"""The tables of a treatment's effect, and of how it varies with a benefit index."""

from py_models.tables import common
from py_models.tables.table import BOOLEAN, INTEGER, Key, Label, Measure, PatientCount, Share, declare_table

_EFFECT = (
    Measure("odds_ratio", "Unadjusted odds ratio for a worse outcome, treated against control. Below 1 is benefit."),
    *common.CONFIDENCE_LIMITS,
    *common.ARM_SIZES,
    Label("risk_level", "The outcome's worst level, which the risks are of; 1 for a yes/no outcome."),
    Share("risk_treated", "The share of the treated at that level."),
    Share("risk_control", "The share of controls at that level."),
    Measure("risk_difference", "Treated less control. Below 0 is benefit."),
    Measure("risk_difference_lower", "Lower limit of its 95% interval."),
    Measure("risk_difference_upper", "Upper limit of its 95% interval."),
    PatientCount("n_events_treated", "Treated patients observed at `risk_level`."),
    PatientCount("n_events_control", "Controls observed at `risk_level`."),
    PatientCount("n_censored_treated", "Treated patients who were censored."),
    PatientCount("n_censored_control", "Controls who were censored."),
)
_SPLITS = (
    Measure("n_splits", "Random splits that gave an estimate.", INTEGER),
    Measure("split_lower", "The 2.5th percentile of the estimate over splits."),
    Measure("split_upper", "The 97.5th percentile of the estimate over splits."),
)

declare_table(
    "treatment_effects",
    "The treatment's effect in everyone and in each benefit group; for split_sample, the median over test sets.",
    *common.EFFECT_KEY,
    common.BENEFIT_GROUP,
    *_EFFECT,
    *_SPLITS,
    common.REASON,
)
declare_table(
    "stratified_effects",
    "The treatment's effect within strata: the levels of a covariate, each held-out trial, quarter or split (by "
    "`evaluation`), or the groups of a second index (`other_model`).",
    *common.EFFECT_KEY,
    common.BENEFIT_GROUP,
    Key("variable", "A covariate, trial, enrollment_quarter, split or benefit_group."),
    Key("other_model", "The second index, where the strata are its benefit groups; otherwise null."),
    Key("category", "The stratum: a level, a third of a number's values, or the held-out trials, quarter or split."),
    *_EFFECT,
    Measure("interaction_p_value", "Cochran's Q over a covariate's strata, unadjusted; invalid for apparent groups."),
    common.REASON,
)
declare_table(
    "posterior_effects",
    "Bayesian odds ratios, adjusted for covariates and trial, with 95% credible intervals.",
    *common.EFFECT_KEY,
    common.BENEFIT_GROUP,
    Measure("odds_ratio", "Posterior median of the adjusted odds ratio for a worse outcome."),
    *common.CONFIDENCE_LIMITS,
    Measure("probability_below_1", "Posterior probability that the odds ratio is below 1."),
    Measure("probability_below_0_8", "Posterior probability that it is below 0.8."),
    PatientCount("n_patients", "Patients in the fit."),
    Label("priors", "The priors, in words."),
    common.REASON,
)
declare_table(
    "benefit_contrasts",
    "Whether an index or rule separates its groups, and the value of following it.",
    *common.EFFECT_KEY,
    Measure("ratio_b_to_nb", "OR(B) / OR(NB). Below 1, the index ranks benefit correctly."),
    *common.CONFIDENCE_LIMITS,
    *_SPLITS,
    Measure("is_b_below_nb", "Whether OR(B) < OR(NB) held.", BOOLEAN),
    Measure("are_three_groups_ordered", "Whether OR(B1) < OR(B2) < OR(B3) held.", BOOLEAN),
    Share("rule_value", "The risk of a yes/no outcome if only group B is treated. Lower is better."),
    Share("treat_all_value", "That risk if everyone is treated."),
    Share("treat_none_value", "That risk if nobody is treated."),
    common.REASON,
)
declare_table(
    "benefit_tests",
    "Tests of heterogeneity, of proportional odds, and of time to death and discharge.",
    *common.EFFECT_KEY,
    common.BENEFIT_GROUP,
    Key(
        "test_name",
        "heterogeneity, index_interaction, brant, brant_treatment, brant_treatment_by_index, log_rank or gray.",
    ),
    Measure("chi_square", "The test statistic."),
    Measure("degrees_of_freedom", "Its degrees of freedom.", INTEGER),
    Measure("p_value", "Its p-value."),
    common.REASON,
)
declare_table(
    "benefit_index_curves",
    "Fitted odds ratios and outcome probabilities along a benefit index, with pointwise intervals.",
    *common.EFFECT_KEY,
    Key(
        "measure",
        "odds_ratio (unadjusted, for a worse outcome, treated against control), modelled_odds_ratio (the index's own, "
        "adjusted) or probability (of `outcome_level` in `arm`).",
    ),
    Key("arm", "For a probability, treated or control; otherwise null."),
    Key("level_rank", "For a probability, the level's rank, from 0 for the best; otherwise null.", INTEGER),
    common.POINT,
    Measure("benefit_index", "The index. Higher is more benefit."),
    Label("outcome_level", "For a probability, the outcome's level or range of levels."),
    *common.INTERVAL,
    common.REASON,
)
