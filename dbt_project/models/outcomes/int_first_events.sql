-- One row per patient and target of a window outcome: the first time that it certainly happened, and the first
-- time that it may have. Nothing counts after death, nor, for an in-hospital outcome, after the first live discharge,
-- nor after a competing event. At a tie the outcome's event counts, as it does on the day of death.
-- Nor does anything count after `followed_days`, the end of an events table's own follow-up for the target's events.

with targets as (
    select * from {{ ref('int_outcome_plans') }}
    where form = 'window' and reason is null and outcome = target
),

stays as (
    select * from {{ ref('int_stays') }}
),

episodes as (
    select episodes.*
    from {{ ref('int_episodes') }} as episodes
    inner join stays on episodes.patient_key = stays.patient_key
    where not coalesce({{ is_after('episodes', 'stays.death') }}, false)
),

followed as (
    select
        follow_up.patient_key,
        targets.target,
        min(follow_up.days) as followed_days
    from {{ ref('int_event_follow_up') }} as follow_up
    inner join targets on follow_up.dataset = targets.dataset
    where
        targets.after_follow_up is distinct from 'event_free'
        and (
            list_contains(targets.events || targets.competing_events, follow_up.event)
            or follow_up.who_low >= targets.at_least
        )
    group by all
),

-- A death or a discharge may be recorded many times, or in two ways. int_stays selects the one that counts.
occurrences as (
    select
        patient_key,
        event,
        who_low,
        who_high,
        days,
        day,
        instant,
        is_certain,
        days as earliest_days
    from episodes
    where event is distinct from 'death' and not (event is not distinct from 'discharge' and is_certain)
    union all by name
    select
        patient_key,
        'death' as event,
        10 as who_low,
        10 as who_high,
        death_days as days,
        death_day as day,
        death_instant as instant,
        true as is_certain,
        earliest_death_days as earliest_days
    from stays
    where has_died
    union all by name
    select
        patient_key,
        'discharge' as event,
        discharge_days as days,
        discharge_day as day,
        discharge_instant as instant,
        true as is_certain,
        discharge_days as earliest_days
    from stays
    where is_discharged
    union all by name
    -- A blank event may be a death, unless the patient was seen alive later.
    select
        episodes.patient_key,
        'death' as event,
        episodes.who_high,
        episodes.days,
        episodes.day,
        episodes.instant,
        false as is_certain,
        episodes.days as earliest_days
    from episodes
    inner join stays on episodes.patient_key = stays.patient_key
    where episodes.who_high = 10 and not stays.has_died and coalesce(episodes.day >= stays.last_day_alive, true)
),

-- Death competes whether or not it is listed, and `episodes` has applied it.
competing_records as (
    select
        occurrences.patient_key,
        targets.target,
        occurrences.is_certain,
        occurrences.days,
        occurrences.day,
        occurrences.instant
    from occurrences
    inner join stays on occurrences.patient_key = stays.patient_key
    inner join targets on stays.dataset = targets.dataset
    where list_contains(targets.competing_events, occurrences.event) and occurrences.event <> 'death'
),

-- The first certain, dated competing event, and the earliest possible one: an undated one may be on day 0.
competing as (
    select
        patient_key,
        target,
        bool_or(is_certain) as has_competing_event,
        {% for column in ('days', 'day', 'instant') %}
            first({{ column }} order by day, instant nulls last, days) filter (where is_certain and day is not null)
                as certain_{{ column }},
        {% endfor %}
        min(coalesce(day, 0)) as possible_day,
        first(instant order by coalesce(day, 0), instant nulls last) as possible_instant
    from competing_records
    group by all
),

observations as (
    select
        occurrences.patient_key,
        targets.target,
        occurrences.days,
        occurrences.day,
        occurrences.instant,
        coalesce(occurrences.event in ('death', 'discharge'), false) as ends_stay,
        occurrences.earliest_days,
        targets.in_hospital and stays.is_discharged and {{ is_after('occurrences', 'stays.discharge') }}
            as is_after_discharge,
        {{ is_after('occurrences', 'competing.certain') }} as is_after_competitor,
        -- With one of them undated, a discharge and a death cannot be put in order.
        occurrences.is_certain
        and (list_contains(targets.events, occurrences.event) or occurrences.who_low >= targets.at_least)
        and not (occurrences.event is not distinct from 'death' and is_after_discharge is null)
        and (competing.target is null or {{ is_after('occurrences', 'competing.possible') }} is false) as is_sure
    from occurrences
    inner join stays on occurrences.patient_key = stays.patient_key
    inner join targets on stays.dataset = targets.dataset
    left join competing on occurrences.patient_key = competing.patient_key and targets.target = competing.target
    left join followed on occurrences.patient_key = followed.patient_key and targets.target = followed.target
    where
        (list_contains(targets.events, occurrences.event) or occurrences.who_high >= targets.at_least)
        and not coalesce(occurrences.earliest_days > followed.followed_days, false)
),

-- Support could have started on a missed day, unless its start is recorded as an event.
gaps as (
    select
        daily.patient_key,
        targets.target,
        min(daily.day) as first_missed_day
    from {{ ref('int_daily_status') }} as daily
    inner join stays on daily.patient_key = stays.patient_key
    inner join targets on stays.dataset = targets.dataset
    left join competing on daily.patient_key = competing.patient_key and targets.target = competing.target
    where
        daily.basis = 'missed' and daily.day between 1 and stays.follow_up_day
        and targets.at_least < 10 and not targets.has_support_events
        and not (targets.in_hospital and coalesce(daily.day > stays.discharge_day, false))
        and not coalesce(daily.day > competing.certain_day, false)
    group by all
),

first_occurrences as (
    select
        patient_key,
        target,
        bool_or(is_sure) as has_happened,
        min(days) filter (where is_sure) as event_days,
        min({ 'days': days, 'ends_stay': ends_stay, 'day': day, 'instant': instant })
        filter (where is_sure and days is not null) as first_event,
        min(coalesce(earliest_days, 0)) as possible_days,
        min(earliest_days) filter (where earliest_days < days) as first_missed_day
    from observations
    where is_after_discharge is not true and is_after_competitor is not true
    group by all
)

select
    patient_key,
    target,
    coalesce(first_occurrences.has_happened, false) as has_happened,
    first_occurrences.event_days,
    first_occurrences.first_event.day as event_day,
    first_occurrences.first_event.instant as event_instant,
    first_occurrences.first_event.ends_stay,
    least(first_occurrences.possible_days, gaps.first_missed_day) as possible_days,
    least(first_occurrences.first_missed_day, gaps.first_missed_day) as first_missed_day,
    coalesce(competing.has_competing_event, false) as has_competing_event,
    competing.certain_days as competing_days,
    competing.certain_instant as competing_instant,
    followed.followed_days
from first_occurrences
full join gaps using (patient_key, target)
full join competing using (patient_key, target)
full join followed using (patient_key, target)
