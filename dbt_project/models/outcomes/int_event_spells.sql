-- One row per patient, outcome and stretch of time that they spent, or may have spent, in a state that events start
-- and end. `doubt` is null where that is certain, and otherwise says what is lacking: `record` or `follow_up`.

with plans as (
    select * from {{ ref('int_outcome_plans') }}
    where days_from <> [] and reason is null
),

patients as (
    select
        stays.* replace (
            least(stays.follow_up_days, (
                select min(own.days) from {{ ref('int_event_follow_up') }} as own
                where
                    own.patient_key = stays.patient_key
                    and list_contains(plans.days_from || plans.until_events, own.event)
            )) as follow_up_days
        ),
        plans.outcome,
        plans.days_from,
        plans.until_events,
        coalesce(plans.after_follow_up = 'event_free', false) as is_assumed_well
    from {{ ref('int_stays') }} as stays
    inner join plans on stays.dataset = plans.dataset
),

episodes as (
    select
        patient_key,
        event,
        days,
        day,
        instant,
        is_certain
    from {{ ref('int_episodes') }}
    union all
    -- A discharge may be known only from a status.
    select
        patient_key,
        'discharge' as event,
        discharge_days as days,
        discharge_day as day,
        discharge_instant as instant,
        true as is_certain
    from {{ ref('int_stays') }}
    where is_discharged
),

state_markers as (
    select
        patients.patient_key,
        patients.outcome,
        list_contains(patients.days_from, episodes.event) as is_start,
        -- Everyone is discharged, so where other events end the state too, that does not show who was in it.
        episodes.event <> 'discharge' or patients.until_events = ['discharge'] as shows_state,
        episodes.is_certain and episodes.days is not null as is_sure,
        -- A date and a time of day can be put in order only as days.
        case
            when count(episodes.instant) over own in (0, count(episodes.days) over own) then episodes.days
            else episodes.day
        end as days
    from patients
    inner join episodes on patients.patient_key = episodes.patient_key
    where list_contains(patients.days_from || patients.until_events, episodes.event)
    window own as (partition by patients.patient_key, patients.outcome)
    union all by name
    select
        patient_key,
        outcome,
        true as is_start,
        true as is_sure,
        0 as days
    from patients
    where list_contains(days_from, 'index')
),

-- A start and an end at one time leave the state as it was: in and out again, or out and in again.
changes as (
    select
        patient_key,
        outcome,
        days,
        bool_or(is_start) as enters,
        bool_or(shows_state) as shows_state
    from state_markers
    where is_sure
    group by patient_key, outcome, days
    having bool_or(is_start) = bool_and(is_start)
),

ordered as (
    select
        *,
        lag(enters) over in_order as was_in,
        lead(days, 1, 'infinity'::double) over in_order as next_days
    from changes
    window in_order as (partition by patient_key, outcome order by days)
),

summaries as (
    select
        patient_key,
        outcome,
        bool_or(enters) as has_entered,
        max(days) filter (where enters and isinf(next_days)) as open_since
    from ordered
    group by all
),

uncertain_patients as (
    select
        patient_key,
        outcome,
        min(coalesce(days, 0)) as days
    from state_markers
    where not is_sure
    group by all
),

limits as (
    select
        patient_key,
        outcome,
        least(
            uncertain_patients.days,
            -- They left hospital and the state never ended: its end was not recorded.
            case
                when
                    not list_contains(patients.until_events, 'discharge')
                    and patients.is_discharged and coalesce(patients.discharge_days >= summaries.open_since, true)
                    then summaries.open_since
            end,
            case
                when summaries.has_entered and patients.has_died
                    then coalesce(patients.earliest_death_days, 0)
            end
        ) as recorded_until,
        case
            when summaries.open_since is not null or not (patients.is_assumed_well or patients.days_from = ['index'])
                then coalesce(patients.follow_up_days, 0)
        end as followed_until
    from patients
    left join summaries using (patient_key, outcome)
    left join uncertain_patients using (patient_key, outcome)
),

spells as (
    select
        patient_key,
        outcome,
        -- An end that comes first closes a spell whose start is not known.
        case when ordered.enters then ordered.days else 0 end as start_days,
        least(
            case when ordered.enters then ordered.next_days else ordered.days end,
            limits.recorded_until, limits.followed_until
        ) as end_days,
        case when not ordered.enters then 'record' end as doubt
    from ordered
    inner join limits using (patient_key, outcome)
    where ordered.enters or (ordered.was_in is null and ordered.shows_state)
    union all
    select
        patient_key,
        outcome,
        least(recorded_until, followed_until) as start_days,
        'infinity'::double as end_days,
        case when start_days = recorded_until then 'record' else 'follow_up' end as doubt
    from limits
)

select * from spells
where start_days < end_days
