-- One row per patient and calendar day, in datasets with a status table: the WHO levels that the record allows.
-- A day's worst record counts, and death carries forward. After a live discharge the patient is at home for as
-- long as they are followed. Any other day without a record is missed: unknown, unless the dataset carries forward.
{% set longest_days = 3650 %}

with stays as (
    select
        stays.*,
        datasets.missed_days = 'carry_forward' as carries_forward,
        datasets.after_follow_up = 'event_free' as is_assumed_well,
        datasets.level_after_discharge
    from {{ ref('int_stays') }} as stays
    inner join {{ source('raw', 'datasets') }} as datasets on stays.dataset = datasets.dataset
    where stays.dataset in (select dataset from {{ ref('stg_fields') }} where mapped_as = 'status')
),

episodes as (
    select * from {{ ref('int_episodes') }}
    where is_certain and day is not null and patient_key in (select stays.patient_key from stays)
),

-- A status of 7 is more precise than an event of ventilation, which is 7 to 9.
records as (
    select
        patient_key,
        day,
        max(who_low) as who_low,
        case
            when max(who_high) filter (where is_status) >= max(who_low) then max(who_high) filter (where is_status)
            else max(who_high)
        end as who_high
    from episodes
    where who_low is not null and event is distinct from 'discharge'
    group by patient_key, day
),

-- Every discharge counts here, so that a readmission can end.
discharges as (
    select distinct
        patient_key,
        day
    from episodes
    where event = 'discharge'
),

last_days as (
    select
        stays.patient_key,
        least({{ longest_days }}, greatest(
            max(records.day),
            max(stays.discharge_day),
            (select ceil(max(greatest(status_on_day, within_days))) from {{ ref('stg_outcome_definitions') }})
        ))::integer as last_day
    from stays
    left join records on stays.patient_key = records.patient_key
    group by stays.patient_key
),

days as (
    select
        patient_key,
        unnest(range(last_day + 1))::integer as day
    from last_days
),

classified_days as (
    select
        stays.patient_key,
        days.day,
        stays.level_after_discharge,
        latest.who_low,
        latest.who_high,
        coalesce(days.day <= stays.follow_up_day, false) as is_followed,
        -- Between the last day seen alive and a status of dead, or with an undated death, either may be true.
        stays.has_died and coalesce(
            stays.earliest_death_days < stays.death_days and days.day >= stays.earliest_death_days, true
        ) as may_be_dead,
        case
            when days.day >= stays.death_day then 'dead'
            when latest.day = days.day then 'recorded'
            when may_be_dead then 'missed'
            when not is_followed and not coalesce(stays.is_assumed_well, false) then 'not_followed'
            when stays.carries_forward and latest.who_high <= 3 then 'carried_forward'
            when latest.who_high <= 3 or discharges.day >= coalesce(latest.day, 0) then 'at_home'
            when stays.carries_forward and latest.day is not null then 'carried_forward'
            else 'missed'
        end as basis
    from days
    inner join stays on days.patient_key = stays.patient_key
    asof left join records as latest on days.patient_key = latest.patient_key and days.day >= latest.day
    asof left join discharges on days.patient_key = discharges.patient_key and days.day >= discharges.day
)

select
    classified_days.patient_key,
    classified_days.day,
    classified_days.basis,
    case classified_days.basis
        when 'dead' then 10
        when 'at_home' then coalesce(classified_days.level_after_discharge, home.who_low)
        when 'missed' then 0
        when 'not_followed' then 0
        else classified_days.who_low
    end as who_low,
    case classified_days.basis
        when 'dead' then 10
        when 'at_home' then coalesce(classified_days.level_after_discharge, home.who_high)
        when 'missed' then case when classified_days.may_be_dead then 10 else 9 end
        when 'not_followed' then 10
        else classified_days.who_high
    end as who_high
from classified_days
inner join {{ ref('who_scales') }} as home on home.scale = 'support' and home.level = 'discharge'
