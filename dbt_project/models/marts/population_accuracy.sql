-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with population_accuracy as ({{ analysis_result('population_accuracy') }}),
subgroup_accuracy as ({{ analysis_result('subgroup_accuracy') }}),
predictive_values as ({{ analysis_result('predictive_values') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(model, null)::varchar as model,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(evaluation, null)::varchar as evaluation,
coalesce(subgroup, 'all')::varchar as subgroup,
coalesce(prevalence, null)::double as prevalence,
coalesce(metric, null)::varchar as metric,
coalesce(cutoff, null)::double as cutoff,
coalesce(estimate, null)::double as estimate,
coalesce(ci_lower, null)::double as ci_lower,
coalesce(ci_upper, null)::double as ci_upper,
coalesce(n_patients, null)::bigint as n_patients,
coalesce(reference, null)::varchar as reference,
coalesce(test, null)::varchar as test,
coalesce(p_value, null)::double as p_value,
coalesce(reason, null)::varchar as reason,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from population_accuracy)
union all by name
(select * from subgroup_accuracy)
union all by name
(select * from predictive_values))
