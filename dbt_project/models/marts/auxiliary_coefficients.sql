-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with auxiliary_coefficients as ({{ analysis_result('auxiliary_coefficients') }}),
threshold_coefficients as ({{ analysis_result('threshold_coefficients') }}),
marker_trajectories as ({{ analysis_result('marker_trajectories') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(regression, null)::varchar as regression,
coalesce(model, null)::varchar as model,
coalesce(cohort, 'main')::varchar as cohort,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(evaluation, null)::varchar as evaluation,
coalesce(outcome_level, null)::varchar as outcome_level,
coalesce(term, null)::varchar as term,
coalesce(estimate, null)::double as estimate,
coalesce(ci_lower, null)::double as ci_lower,
coalesce(ci_upper, null)::double as ci_upper,
coalesce(std_error, null)::double as std_error,
coalesce(p_value, null)::double as p_value,
coalesce(n_patients, null)::bigint as n_patients,
coalesce(n_samples, null)::bigint as n_samples,
coalesce(reason, null)::varchar as reason,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from auxiliary_coefficients)
union all by name
(select
    *,
    'level_logistic' as regression
from threshold_coefficients)
union all by name
(select
    *,
    'marker_trajectory' as regression
from marker_trajectories))
