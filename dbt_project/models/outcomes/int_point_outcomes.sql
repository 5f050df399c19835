-- One row per declared prediction point (`patient_key` is its key) and outcome, with the window and `days` counted from
-- the point. `exclusion` says why the patient is not at risk then. A variable or a status on day N has no window, and
-- is the same at every point. `days_left` runs until the risk, the stay or follow-up ends, whatever the window.

-- noqa: disable=LT02
{% if has_raw_rows('prediction_times') %}

with parts as (
    select distinct
        dataset,
        outcome,
        part
    from {{ select_outcome_parts() }}
    semi join {{ source('raw', 'prediction_times') }} using (analysis)
),

plans as (
    select plans.* replace (round(plans.within_days, 9) as within_days)
    from {{ ref('int_outcome_plans') }} as plans
    semi join parts on plans.dataset = parts.dataset and plans.outcome = parts.part
    where plans.reason is null
),

-- Events in `hours` from an index with a date alone have no instant, and are exact all the same.
declared_points as (
    select
        * replace (
            case
                when instant is null and dataset in (
                    select fields.dataset from {{ ref('stg_fields') }} as fields
                    where fields.role = 'event' and fields.is_in_hours
                ) then days
                else day
            end as day
        )
    from {{ ref('int_points') }}
    where not is_baseline
),

points as (
    select
        points.*,
        stays.has_died,
        stays.is_discharged,
        stays.is_lost_at_discharge,
        {{ compute_days_from_point('stays.death_days', 'stays.death_instant', 'points') }} as death_days,
        {{ compute_days_from_point('stays.discharge_days', 'stays.discharge_instant', 'points') }} as discharge_days,
        round(stays.follow_up_days - points.days, 9) as follow_up_days,
        patients.follow_up_days is not null as has_declared_follow_up
    from declared_points as points
    inner join {{ ref('int_stays') }} as stays on points.patient_key = stays.patient_key
    inner join {{ ref('stg_patients') }} as patients on points.patient_key = patients.patient_key
),

windows as (  -- noqa: ST03
    select
        points.* exclude (days, follow_up_days),
        round(firsts.followed_days - points.days, 9) as followed_days,
        least(points.follow_up_days, round(firsts.followed_days - points.days, 9)) as follow_up_days,
        {{ select_window_plan() }},
        firsts.has_happened,
        firsts.has_competing_event,
        {{ compute_days_from_point('firsts.event_days', 'firsts.event_instant', 'points') }} as event_days,
        {{ compute_days_from_point(
            'firsts.possible_days', 'if(firsts.possible_days = firsts.event_days, firsts.event_instant, null)', 'points'
        ) }} as possible_days,
        {{ compute_days_from_point('firsts.competing_days', 'firsts.competing_instant', 'points') }} as competing_days
    from points
    inner join plans on points.dataset = plans.dataset and plans.form = 'window'
    left join {{ ref('int_first_events') }} as firsts
        on points.patient_key = firsts.patient_key and plans.target = firsts.target
),

singles as (
    select
        dataset,
        point_key,
        outcome as part,
        value,
        value as value_low,
        value as value_high,
        ending,
        days,
        least(
            event_days, closed_days, nullif(greatest(discharge_days, 0), 0),
            case when has_declared_follow_up or not coalesce(is_assumed_well, false) then follow_up_days end
        ) as days_left,
        ending = 'censored' and is_lost_at_discharge and not in_hospital as is_lost_at_discharge,
        case
            when event_days <= 0 then 'event'
            when possible_days <= 0 or is_close_undated then 'unknown'
            when closed_days <= 0 then 'competing'
            when follow_up_days > 0 or (is_assumed_well and not has_declared_follow_up) then null
            when follow_up_days is null then 'unknown'
            else 'not_followed'
        end as exclusion
    from {{ classify_windows('windows') }}
    union all by name
    select
        points.dataset,
        points.point_key,
        plans.outcome as part,
        known.value,
        known.value_low,
        known.value_high,
        least(
            points.death_days, nullif(greatest(points.discharge_days, 0), 0),
            case when points.has_declared_follow_up then points.follow_up_days end
        ) as days_left,
        case
            when points.death_days <= 0 then 'competing'
            when plans.form = 'variable' and points.discharge_days <= 0 then 'discharged'
            when points.day >= plans.status_on_day then 'assessed'
            when points.has_declared_follow_up and points.follow_up_days < 0 then 'not_followed'
        end as exclusion
    from points
    inner join plans on points.dataset = plans.dataset and plans.form in ('variable', 'status')
    left join {{ ref('int_single_outcomes') }} as known
        on points.patient_key = known.patient_key and plans.outcome = known.outcome
),

composite_parts as (
    select
        singles.point_key as patient_key,
        parts.outcome,
        singles.value,
        singles.ending,
        singles.days,
        singles.days_left,
        singles.is_lost_at_discharge,
        singles.exclusion
    from singles
    inner join parts on singles.dataset = parts.dataset and singles.part = parts.part
    where parts.part <> parts.outcome
),

-- A competing event ends the risk of a composite only once it has ended that of every part.
composite_exclusions as (
    select
        patient_key,
        outcome,
        min(days_left) filter (where exclusion is null) as days_left,
        bool_or(is_lost_at_discharge) as is_lost_at_discharge,
        case
            when bool_or(exclusion = 'event') then 'event'
            when bool_and(exclusion is not distinct from 'competing') then 'competing'
            else min(nullif(exclusion, 'competing'))
        end as exclusion
    from composite_parts
    group by all
)

select
    * exclude (dataset, point_key, part),
    point_key as patient_key,
    part as outcome
from singles
union all by name
select
    patient_key,
    outcome,
    combined.value,
    combined.value as value_low,
    combined.value as value_high,
    combined.ending,
    combined.days,
    composite_exclusions.days_left,
    combined.ending = 'censored' and composite_exclusions.is_lost_at_discharge as is_lost_at_discharge,
    composite_exclusions.exclusion
from {{ combine_parts('composite_parts') }} as combined
inner join composite_exclusions using (patient_key, outcome)

{% else %}

select
    null::integer as patient_key,
    null::varchar as outcome,
    null::double as value,
    null::double as value_low,
    null::double as value_high,
    null::varchar as ending,
    null::double as days,
    null::double as days_left,
    null::boolean as is_lost_at_discharge,
    null::varchar as exclusion
where false

{% endif %}
