-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with incidence_curves as ({{ analysis_result('incidence_curves') }}),
group_incidence_curves as ({{ analysis_result('group_incidence_curves') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(model, null)::varchar as model,
coalesce(cohort, 'main')::varchar as cohort,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(evaluation, null)::varchar as evaluation,
coalesce(benefit_group, 'all')::varchar as benefit_group,
coalesce(arm, 'all')::varchar as arm,
coalesce(days, null)::double as days,
coalesce(estimate, null)::double as estimate,
coalesce(ci_lower, null)::double as ci_lower,
coalesce(ci_upper, null)::double as ci_upper,
coalesce(n_at_risk, null)::bigint as n_at_risk,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from incidence_curves)
union all by name
(select * rename (days_elapsed as days, cumulative_incidence as estimate) from group_incidence_curves))
