with outcomes as (
    select * from {{ ref('int_outcome_coverage') }}
    inner join {{ source('raw', 'datasets') }} using (dataset)
),

-- The reasons that SQL makes. Those about an outcome belong to a dataset, and so to no analysis.
reasons as (
    select
        null as analysis,
        own_doubt as reason,
        is_synthetic
    from outcomes
    where own_doubt is not null
    union all
    select
        null as analysis,
        {{ build_message('outcome_not_recorded', 'reason') }} as reason,
        is_synthetic
    from outcomes
    where reason is not null and reason is distinct from doubt
    union all
    select
        analysis,
        {{ build_message('eligibility_rule', 'reason') }} as reason,
        is_synthetic
    from {{ ref('attrition') }}
    where
        (analysis, cohort, step) in (select (analysis, cohort, step) from {{ source('raw', 'cohort_rules') }})
        or regexp_matches(reason, '^(at hour |at some prediction times|not at risk: |not known whether: at risk$)')
),

messages as (
    {{ analysis_result('messages') }}
    union all by name
    select
        analysis,
        unnest(reason),  -- noqa: AL03
        is_synthetic
    from reasons
)

select
    analysis,
    message,
    code,
    document,
    bool_or(is_synthetic) as is_synthetic
from messages
group by all
