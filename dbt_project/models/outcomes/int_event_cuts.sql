-- One row per analysis at baseline, outcome, patient and dated event of that outcome. No value from `cut_days` on may
-- predict it. `is_in_reach` says that a baseline value or a feature could be that late.

with parts as (
    select * from {{ select_outcome_parts() }}
    where analysis not in (select times.analysis from {{ source('raw', 'prediction_times') }} as times)
),

plans as (
    select plans.* from {{ ref('int_outcome_plans') }} as plans
    semi join parts on plans.dataset = parts.dataset and plans.outcome = parts.part
    where plans.reason is null
),

stays as not materialized (
    select * from {{ ref('int_stays') }}
),

events as (
    select
        stays.dataset,
        stays.patient_key,
        plans.outcome as part,
        firsts.event_days as days,
        firsts.event_day as day,
        firsts.event_instant as instant,
        firsts.ends_stay
    from {{ ref('int_first_events') }} as firsts
    inner join stays on firsts.patient_key = stays.patient_key
    inner join plans on stays.dataset = plans.dataset and firsts.target = plans.target
    where firsts.event_days <= coalesce(plans.within_days, 'infinity'::double)
    union all by name
    select
        stays.dataset,
        stays.patient_key,
        plans.outcome as part,
        durations.days,
        floor(durations.days)::integer as day
    from {{ ref('int_duration_outcomes') }} as durations
    inner join stays on durations.patient_key = stays.patient_key
    inner join plans on stays.dataset = plans.dataset and durations.outcome = plans.outcome
    where durations.ending = 'event' and durations.days > 0
    union all by name
    -- A status on the index day is cross-sectional, so that day's values are kept.
    select
        stays.dataset,
        stays.patient_key,
        plans.outcome as part,
        greatest(plans.status_on_day, 1) as days,
        greatest(plans.status_on_day, 1) as day
    from stays
    inner join plans on stays.dataset = plans.dataset and plans.form = 'status'
)

select distinct
    parts.analysis,
    parts.outcome,
    events.patient_key,
    events.days as cut_days,
    -- A value with the date of a death or a discharge was measured before it.
    events.day + coalesce(events.ends_stay, false)::integer as cut_day,
    events.instant as cut_instant,
    -- After an index with a date alone, all of that day is at 0 days.
    coalesce(
        events.days = 0 and events.instant is not null and not events.ends_stay
        and (patients.index_at is null or patients.index_instant is not null),
        false
    ) as is_at_index,
    {{ 'true' if has_features_after_index() else 'events.day <= ceil(datasets.baseline_window_hours / 24)' }}
        as is_in_reach
from events
inner join {{ ref('stg_patients') }} as patients on events.patient_key = patients.patient_key
inner join parts on events.dataset = parts.dataset and events.part = parts.part
inner join {{ source('raw', 'datasets') }} as datasets on events.dataset = datasets.dataset
