-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with variable_summaries as ({{ analysis_result('variable_summaries') }}),
cohort_characteristics as ({{ analysis_result('cohort_characteristics') }}),
group_characteristics as ({{ analysis_result('group_characteristics') }}),
marker_levels as ({{ analysis_result('marker_levels') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(model, null)::varchar as model,
coalesce(cohort, 'main')::varchar as cohort,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(subgroup, 'all')::varchar as subgroup,
coalesce(grouped_by, 'cohort')::varchar as grouped_by,
coalesce(patient_group, 'all')::varchar as patient_group,
coalesce(characteristic, null)::varchar as characteristic,
coalesce(is_outcome, false)::boolean as is_outcome,
coalesce(category, 'all')::varchar as category,
coalesce(unit, null)::varchar as unit,
coalesce(n_patients, null)::bigint as n_patients,
coalesce(n_available, null)::bigint as n_available,
coalesce(n_in_category, null)::bigint as n_in_category,
coalesce(proportion, null)::double as proportion,
coalesce(mean, null)::double as mean,
coalesce(std_dev, null)::double as std_dev,
coalesce(median_value, null)::double as median_value,
coalesce(lower_quartile, null)::double as lower_quartile,
coalesce(upper_quartile, null)::double as upper_quartile,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from variable_summaries)
union all by name
(select * from cohort_characteristics)
union all by name
(select
    * exclude (term, mean) rename (benefit_group as patient_group, n_known as n_available),
    'benefit_group' as grouped_by,
    split_part(term, '=', 1) as characteristic,
    case
        when contains(term, '=') then term[strpos(term, '=') + 1:]
        when std_dev is null and (n_known > 1 or mean in (0, 1)) then 'true'
        else 'all'
    end as category,
    case when category <> 'all' then group_characteristics.mean end as proportion,
    case when category = 'all' then group_characteristics.mean end as mean
from group_characteristics)
union all by name
(select
    * rename (model as characteristic, n_patients as n_available),
    'outcome' as grouped_by
from marker_levels))
