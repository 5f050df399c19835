with limits as (
    select * from {{ source('history', 'limits') }}
),

counts as (
    select
        is_current,
        unnest(map_keys(patient_counts::json::map (varchar, bigint))) as dataset,
        unnest(map_values(patient_counts::json::map (varchar, bigint))) as n_patients
    from (select * from {{ ref('builds') }} order by is_current desc, built_at desc limit 2)
),

sizes as (
    select
        dataset,
        coalesce(max(n_patients) filter (where is_current), 0) as n_now,
        max(n_patients) filter (where not is_current) as n_before
    from counts
    where dataset in (select dataset from {{ source('raw', 'datasets') }})
    group by dataset
),

estimates as (
    select * exclude (ci_lower, ci_upper, n_patients, n_events, is_synthetic) from {{ ref('metrics') }}
    union all by name
    select
        dataset,
        unnest(['patients', 'patient_drop']) as metric,
        unnest([n_now, coalesce(1 - n_now / n_before, 0)]) as estimate
    from sizes
    union all by name
    select
        dataset,
        variable,
        'share_missing' as metric,
        share_missing as estimate
    from {{ ref('missingness') }}
),

matched as (
    select
        limits.*,
        estimates.estimate,
        concat_ws(
            ', ', estimates.analysis, estimates.model, estimates.dataset, estimates.outcome, estimates.evaluation,
            nullif(estimates.subgroup, 'all'), estimates.variable
        ) as subject,
        estimates.metric is not null as is_found
    from limits
    left join estimates
        on
            limits.metric = estimates.metric
            {% for key in ('analysis', 'model', 'dataset', 'outcome', 'evaluation', 'variable') %}
                and (limits.{{ key }} is null or limits.{{ key }} = estimates.{{ key }})
            {% endfor %}
            and coalesce(estimates.subgroup, 'all') glob limits.subgroup
)

select
    position as limit_number,
    metric,
    subject,
    estimate,
    at_least,
    at_most,
    action,
    estimate is null or coalesce(estimate < at_least, false) or coalesce(estimate > at_most, false) as is_breached,
    'Limit ' || position || ': ' || case
        when not is_found then 'no ' || metric || ' matches it.'
        when estimate is null then metric || ' could not be computed for ' || subject || '.'
        else
            printf('%s is %.4g for %s; it must be ', metric, estimate, subject)
            || concat_ws(' and ', printf('at least %g', at_least), printf('at most %g', at_most)) || '.'
    end as message
from matched
