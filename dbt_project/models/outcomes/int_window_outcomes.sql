-- One row per patient and window outcome, with how and when their time at risk ended. The window's end is
-- included. Death, a listed competing event, and a live discharge for an in-hospital outcome end the risk without
-- the event: not censoring.

with windows as (  -- noqa: ST03
    select
        stays.* replace (least(stays.follow_up_days, firsts.followed_days) as follow_up_days),
        firsts.followed_days,
        {{ select_window_plan() }},
        firsts.has_happened,
        firsts.event_days,
        firsts.possible_days,
        firsts.first_missed_day,
        firsts.has_competing_event,
        firsts.competing_days
    from {{ ref('int_stays') }} as stays
    inner join {{ ref('int_outcome_plans') }} as plans on stays.dataset = plans.dataset
    left join {{ ref('int_first_events') }} as firsts
        on stays.patient_key = firsts.patient_key and plans.target = firsts.target
    where plans.form = 'window' and plans.reason is null
)

select
    patient_key,
    outcome,
    value,
    ending,
    days,
    not in_hospital
    and (ending = 'censored' or (ending = 'unknown' and follow_up_days is null and possible_days is null))
        as is_cut_short,
    coalesce(ending = 'unknown' and first_missed_day <= horizon, false) as is_in_gap
from {{ classify_windows('windows') }}
