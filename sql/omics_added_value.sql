-- Does a model with omics features beat the clinical model alone?
-- The comparisons of the IMPACC study, on the same patients. `apparent` rows flatter the larger model.
select
    analysis,
    evaluation,
    subgroup,
    model,
    comparator,
    model_estimate as auc,
    comparator_estimate as comparator_auc,
    estimate as gain,
    ci_lower,
    ci_upper,
    p_value,
    n_patients,
    is_synthetic
from marts.model_comparisons
where comparison = 'models' and is_clinical_model
order by all
