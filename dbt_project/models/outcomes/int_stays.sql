-- One row per patient: when they died, when they first left hospital alive, and how long they were followed.
-- Follow-up runs to the declared end or the last event or status, whichever is later.

with episodes as (
    select * from {{ ref('int_episodes') }}
    -- A status whose range includes death does not show that the patient was alive.
    where is_certain and not coalesce(who_low < 10 and who_high = 10, false)
),

deaths as (
    select * from episodes
    where event = 'death'
    qualify row_number() over (
        partition by patient_key order by day nulls last, is_status, instant nulls last, days
    ) = 1
),

seen as (
    select
        episodes.patient_key,
        max(episodes.days) as last_days,
        max(episodes.day) as last_day,
        max(episodes.day) filter (where deaths.day is null or episodes.day < deaths.day) as last_day_alive,
        min(episodes.day) filter (where episodes.who_low between 4 and 9) as first_day_in_hospital
    from episodes
    left join deaths on episodes.patient_key = deaths.patient_key
    group by all
),

-- Without a discharge event, the first status at home counts as one, unless the admission is still to come.
discharges as (
    select episodes.* from episodes
    inner join seen on episodes.patient_key = seen.patient_key
    where
        episodes.event = 'discharge'
        or (
            episodes.is_status and episodes.who_high <= 3
            and coalesce(episodes.day >= seen.first_day_in_hospital, true)
        )
    qualify row_number() over (
        partition by episodes.patient_key
        order by episodes.is_status, episodes.day nulls last, episodes.instant nulls last, episodes.days
    ) = 1
),

joined as (
    select
        patients.dataset,
        patients.patient_key,
        deaths.patient_key is not null as has_died,
        deaths.days as death_days,
        deaths.day as death_day,
        deaths.instant as death_instant,
        seen.last_day_alive,
        -- A death known only from a status happened at some time since the patient was last seen alive.
        case
            when
                deaths.is_status and coalesce(datasets.missed_days, 'unknown') = 'unknown'
                and deaths.day > coalesce(seen.last_day_alive, 0) + 1
                then coalesce(seen.last_day_alive, 0) + 1
            else deaths.days
        end as earliest_death_days,
        -- Hospitals record a discharge for those who die, so one on the day of death is not a live discharge.
        discharges.patient_key is not null and coalesce(deaths.day > discharges.day, true) as is_discharged,
        case when is_discharged then discharges.days end as discharge_days,
        case when is_discharged then discharges.day end as discharge_day,
        case when is_discharged then discharges.instant end as discharge_instant,
        case
            when datasets.is_follow_up_complete then 'infinity'::double
            else greatest(patients.follow_up_days, seen.last_days)
        end as follow_up_days,
        case
            when datasets.is_follow_up_complete then 'infinity'::double
            else greatest(patients.follow_up_day, seen.last_day)
        end as follow_up_day
    from {{ ref('stg_patients') }} as patients
    inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
    left join deaths on patients.patient_key = deaths.patient_key
    left join discharges on patients.patient_key = discharges.patient_key
    left join seen on patients.patient_key = seen.patient_key
)

select
    *,
    is_discharged and coalesce(follow_up_day <= discharge_day, follow_up_day is null) as is_lost_at_discharge
from joined
