-- Every count is of patients. With prediction times, a step excludes those who are left with no prediction.

with points as not materialized (
    select * from {{ ref('int_eligibility') }}
),

-- The point at which a patient got furthest.
patients as not materialized (
    select * from points
    where hours is null
    union all
    select * from points
    where hours is not null
    qualify row_number() over (
        partition by analysis, cohort, patient_key
        order by risk_exclusion is null desc, failed_step desc nulls first, hours asc
    ) = 1
),

failures as (
    select
        analysis,
        cohort,
        failed_step,
        is_unknown,
        risk_exclusion,
        count(*) as n_patients
    from patients
    group by all
),

eligibility as (
    select
        analysis,
        cohort,
        0 as step,
        'in the dataset' as reason,
        0 as n_excluded,
        sum(n_patients) as n_start
    from failures
    group by all
    union all by name
    select
        rules.analysis,
        rules.cohort,
        rules.step,
        {{ describe_failed_rule('failures.is_unknown', 'rules.rule') }} as reason,
        coalesce(failures.n_patients, 0) as n_excluded
    from {{ source('raw', 'cohort_rules') }} as rules
    left join failures
        on rules.analysis = failures.analysis and rules.cohort = failures.cohort and rules.step = failures.failed_step
    union all by name
    select
        analysis,
        cohort,
        failed_step as step,
        {{ describe_exclusion('risk_exclusion') }} as reason,
        n_patients as n_excluded
    from failures
    where risk_exclusion is not null
),

remaining as (
    select * from patients
    where failed_step is null and hours is not null
),

excluded as (
    select
        analysis,
        point_key,
        unnest(exclusions) as item
    from {{ ref('int_analysis_points') }}
),

-- What the remaining patients are left out of: some of the prediction times, or some of the outcomes.
lost_points as (
    select
        points.* exclude (failed_step),
        null::varchar as outcome,
        coalesce(
            {{ describe_exclusion('points.risk_exclusion') }},
            {{ describe_failed_rule('points.is_unknown', 'rules.rule') }}
        ) as reason
    from points
    semi join remaining using (analysis, cohort, patient_key)
    left join {{ source('raw', 'cohort_rules') }} as rules
        on points.analysis = rules.analysis and points.cohort = rules.cohort and points.failed_step = rules.step
    where points.failed_step is not null
    union all by name
    select
        points.* exclude (failed_step),
        excluded.item.outcome,
        {{ describe_exclusion('excluded.item.exclusion') }} as reason
    from points
    inner join excluded using (analysis, point_key)
    where points.failed_step is null
),

partial_exclusions as (
    select
        lost_points.analysis,
        lost_points.cohort,
        lost_points.outcome,
        case
            when lost_points.hours is null then ''
            when times.hours is null then 'at some prediction times, '
            else printf('at hour %g, ', lost_points.hours)
        end || lost_points.reason as reason,
        count(distinct lost_points.patient_key) as n_excluded
    from (
        -- Once an interval's risk has ended, the later times add nothing.
        select * from lost_points
        qualify
            risk_exclusion is null
            or analysis in (select analysis from {{ source('raw', 'prediction_times') }} where hours is not null)
            or hours = min(hours) over (partition by analysis, cohort, patient_key, risk_exclusion is null)
    ) as lost_points
    left join {{ source('raw', 'prediction_times') }} as times on lost_points.analysis = times.analysis
    group by all
),

-- Exclusions from a whole analysis are further steps of the main cohort. Its other exclusions may overlap.
exclusions as (
    select
        * exclude (is_synthetic),
        cohort = 'main' and model is null and outcome is null as is_step
    from ({{ analysis_result('exclusions') }})
),

numbered_steps as (
    select * from eligibility
    union all by name
    select
        exclusions.* exclude (is_step),
        (
            (select max(step) from eligibility where analysis = exclusions.analysis and cohort = 'main')
            + row_number() over (partition by exclusions.analysis order by exclusions.reason)
        )::integer as step
    from exclusions
    where exclusions.is_step
),

steps as (
    select
        * exclude (n_start),
        sum(coalesce(n_start, 0) - n_excluded) over (partition by analysis, cohort order by step, reason) as n_remaining
    from numbered_steps
    union all by name
    select * exclude (is_step) from exclusions
    where is_step is not true
    union all by name
    select * from partial_exclusions
)

select
    steps.analysis,
    steps.cohort,
    cohorts.dataset,
    steps.step,
    steps.model,
    steps.outcome,
    steps.reason,
    steps.n_excluded::bigint as n_excluded,
    steps.n_remaining::bigint as n_remaining,
    analyses.is_synthetic
from steps
inner join {{ ref('int_analyses') }} as analyses on steps.analysis = analyses.analysis
left join {{ source('raw', 'cohorts') }} as cohorts
    on steps.analysis = cohorts.analysis and steps.cohort = cohorts.cohort
