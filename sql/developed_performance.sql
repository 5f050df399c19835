-- How well does each new model do on its own patients, after correction, and on others?
-- The C-index and IPA of Jehi 2020, and the training and test AUCs of the IMPACC study's Table 1.
with developed as (
    select analysis from marts.fit_summaries
    where method <> 'benefit_index'
)

select
    analysis,
    model,
    evaluation,
    dataset,
    subgroup,
    n_patients,
    n_events,
    auc,
    auc_lower,
    auc_upper,
    calibration_slope,
    ipa,
    is_synthetic
from marts.model_leaderboard
semi join developed using (analysis)
order by analysis asc, model asc, evaluation = 'apparent' desc, evaluation asc, dataset asc, subgroup asc
