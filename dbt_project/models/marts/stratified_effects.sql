-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with stratified_effects as ({{ analysis_result('stratified_effects') }}),
subgroup_effects as ({{ analysis_result('subgroup_effects') }}),
held_out_effects as ({{ analysis_result('held_out_effects') }}),
index_agreement as ({{ analysis_result('index_agreement') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(model, null)::varchar as model,
coalesce(cohort, 'main')::varchar as cohort,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(evaluation, null)::varchar as evaluation,
coalesce(benefit_group, 'all')::varchar as benefit_group,
coalesce(variable, null)::varchar as variable,
coalesce(other_model, null)::varchar as other_model,
coalesce(category, null)::varchar as category,
coalesce(odds_ratio, null)::double as odds_ratio,
coalesce(ci_lower, null)::double as ci_lower,
coalesce(ci_upper, null)::double as ci_upper,
coalesce(n_treated, null)::bigint as n_treated,
coalesce(n_control, null)::bigint as n_control,
coalesce(risk_level, null)::varchar as risk_level,
coalesce(risk_treated, null)::double as risk_treated,
coalesce(risk_control, null)::double as risk_control,
coalesce(risk_difference, null)::double as risk_difference,
coalesce(risk_difference_lower, null)::double as risk_difference_lower,
coalesce(risk_difference_upper, null)::double as risk_difference_upper,
coalesce(n_events_treated, null)::bigint as n_events_treated,
coalesce(n_events_control, null)::bigint as n_events_control,
coalesce(n_censored_treated, null)::bigint as n_censored_treated,
coalesce(n_censored_control, null)::bigint as n_censored_control,
coalesce(interaction_p_value, null)::double as interaction_p_value,
coalesce(reason, null)::varchar as reason,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from stratified_effects)
union all by name
(select * from subgroup_effects)
union all by name
(select
    * rename (held_out as category),
    case evaluation
        when 'leave_one_trial_out' then 'trial'
        when 'leave_one_quarter_out' then 'enrollment_quarter'
        else 'split'
    end as variable
from held_out_effects)
union all by name
(select
    * rename (other_group as category),
    'benefit_group' as variable
from index_agreement))
