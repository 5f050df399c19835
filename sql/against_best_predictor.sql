-- Does any model beat the best single predictor, such as age?
-- The main question of Gupta 2020. The p-values are not adjusted for the number of models.
select
    analysis,
    outcome,
    model,
    evaluation,
    comparator as best_predictor,
    model_estimate as auc,
    comparator_estimate as comparator_auc,
    estimate as difference,
    ci_lower,
    ci_upper,
    p_value,
    is_synthetic
from marts.model_comparisons
where is_best_predictor
order by analysis asc, outcome asc, difference desc nulls last, model asc
