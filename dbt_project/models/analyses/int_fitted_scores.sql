-- One row per analysis, model that it fitted or completed, cohort and eligible patient, from observed values alone.
-- depends_on: {{ ref('int_cohort_values') }}
{% set chosen = get_selected_features() %}
{% set patients = join_features(ref('int_cohort_values'), chosen, '(' ~ select_feature_values(chosen) ~ ')') %}

{{ score_patients(ref('int_fitted_models'), patients) }}
