-- Stops the build, before any point is made, where `prediction_times` has no meaning or no end.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}
{% set max_points = 20000000 %}
{% set max_points_per_patient = 10000 %}
{% set tolerated_share = 0.2 %}

-- noqa: disable=LT02
{% if has_raw_rows('prediction_times') %}

with recursive sizes as (
    select
        analysis,
        dataset,
        interval_hours,
        count(*) as n_patients,
        count(*) filter (where isinf(end_hours)) as n_endless,
        count(*) filter (where end_hours is null) as n_unknown,
        sum(n_times) as n_points
    from {{ select_schedules() }}
    where interval_hours is not null
    group by all
),

parts as (
    select
        parts.analysis,
        parts.outcome as whole,
        wholes.among as whole_among,
        plans.*
    from {{ select_outcome_parts() }} as parts
    semi join {{ source('raw', 'prediction_times') }} as times on parts.analysis = times.analysis
    inner join {{ ref('int_outcome_plans') }} as wholes
        on parts.dataset = wholes.dataset and parts.outcome = wholes.outcome
    inner join {{ ref('int_outcome_plans') }} as plans on parts.dataset = plans.dataset and parts.part = plans.outcome
),

date_only_targets as (
    select
        patients.dataset,
        firsts.target
    from {{ ref('int_first_events') }} as firsts
    inner join {{ ref('stg_patients') }} as patients on firsts.patient_key = patients.patient_key
    where firsts.event_days is not null and patients.dataset in (select parts.dataset from parts)
    group by all
    having
        bool_and({{ is_date_only('firsts.event_days', 'firsts.event_instant') }})
        or bool_or(
            {{ is_date_only('firsts.event_days', 'firsts.event_instant') }} and patients.index_instant is not null
        )
),

partial_days as materialized (
    select
        cohorts.analysis,
        cohorts.dataset
    from {{ source('raw', 'prediction_times') }} as times
    inner join {{ source('raw', 'cohorts') }} as cohorts on times.analysis = cohorts.analysis
    where list_bool_or(
        list_transform(coalesce(times.hours, [times.from_hours, times.interval_hours]), lambda hour: hour % 24 <> 0)
    )
),

records as not materialized (
    {% for relation in (ref('stg_readings'), ref('stg_coded_records'), ref('stg_status')) %}
        select
            field_id,
            patient_key,
            days
        from {{ relation }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- With no time of day at the index, these records count in calendar days, and any of day 0 would pass for hour 0.
date_only_datasets as (
    select fields.dataset
    from {{ ref('stg_fields') }} as fields
    semi join partial_days on fields.dataset = partial_days.dataset
    inner join records on fields.field_id = records.field_id
    inner join {{ ref('stg_patients') }} as patients on records.patient_key = patients.patient_key
    where fields.is_dated and not fields.is_in_hours and patients.index_instant is null
    group by fields.dataset, fields.file_id
    having bool_and(records.days % 1 = 0)
),

dated_variables as (
    select
        dataset,
        name as variable
    from {{ ref('stg_fields') }}
    where role = 'variable' and is_dated
    union
    select
        dataset,
        feature as variable
    from {{ source('raw', 'feature_definitions') }}
    where kind = 'codes'
),

outcome_sources as (
    select
        dataset,
        outcome,
        variable
    from parts
    union
    select
        outcome_sources.dataset,
        outcome_sources.outcome,
        edges.source_variable as variable
    from outcome_sources
    inner join {{ select_variable_sources() }} as edges on outcome_sources.variable = edges.variable
),

dated_outcomes as (
    select * from outcome_sources
    semi join dated_variables using (dataset, variable)
),

problems as (
    select
        analysis,
        printf(
            'the dataset ''%s'' has patients with no time of day at the index, whose records count in whole days, so '
            || 'each prediction time must be a multiple of 24 hours', dataset
        ) as problem
    from partial_days
    semi join date_only_datasets using (dataset)
    union all
    select
        analysis,
        case
            when n_endless > 0 or n_unknown > {{ tolerated_share }} * n_patients
                then printf(
                    'interval_hours has no end for %d of the %d patients in the dataset ''%s'', who have no death, '
                    || 'discharge or end of follow-up. Map follow_up_end, or add until_hours to prediction_times',
                    n_endless + n_unknown, n_patients, dataset
                )
            when n_points > least({{ max_points }}, {{ max_points_per_patient }} * n_patients)
                then printf(
                    'interval_hours: %g gives %.0f prediction points for the %d patients in the dataset ''%s''. The '
                    || 'limit is {{ max_points }}, and {{ max_points_per_patient }} a patient. Lengthen the interval, '
                    || 'or add until_hours', interval_hours, n_points, n_patients, dataset
                )
        end as problem
    from sizes
    union all
    select
        analysis,
        case
            when form = 'duration'
                then printf('the outcome %s counts days from the index time, and not from a prediction time', outcome)
            when whole_among is not null
                then printf('the outcome %s has ''among'', which selects patients by what happens later', whole)
            when (dataset, outcome) in (select (dated.dataset, dated.outcome) from dated_outcomes as dated)
                then printf(
                    'the outcome %s is the baseline value of %s, which is already known at a later time. Map the '
                    || 'outcome as an event, or in a table with no time', outcome, variable
                )
            when within_days < 1 and (dataset, target) in (
                select (dated.dataset, dated.target) from date_only_targets as dated
            )
                then printf(
                    'the window of the outcome %s is under 24 hours, but the dataset ''%s'' has events of it with a '
                    || 'date and no time of day. Map their times, or lengthen the window', outcome, dataset
                )
        end as problem
    from parts
)

select distinct printf('The analysis %s cannot use prediction_times: %s.', analysis, problem) as message
from problems
where problem is not null

{% else %}

select null::varchar as message
where false

{% endif %}
