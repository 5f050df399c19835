-- One row per patient and outcome that counts days in a state, such as intensive care. Death ends the count.
-- Free days are the window less that count, and 0 for a death in the window. They are negated here, because every
-- analysis takes higher as worse.

with patients as (
    select
        stays.*,
        plans.outcome,
        plans.days_at_least,
        plans.more_than,
        plans.free_days,
        plans.in_hospital,
        coalesce(plans.within_days, 'infinity'::double) as horizon,
        least(stays.death_days, case when plans.in_hospital then stays.discharge_days end) as closed_days,
        plans.in_hospital and stays.is_discharged and stays.discharge_days is null as is_close_undated,
        case when plans.after_follow_up = 'event_free' then horizon else coalesce(stays.follow_up_days, 0) end
            as followed_until
    from {{ ref('int_stays') }} as stays
    inner join {{ ref('int_outcome_plans') }} as plans on stays.dataset = plans.dataset
    where plans.form = 'duration' and plans.reason is null
),

spells as (
    select * from {{ ref('int_event_spells') }}
    union all by name
    -- Whole calendar days 1 to N.
    select
        patients.patient_key,
        patients.outcome,
        daily.day - 1 as start_days,
        daily.day as end_days,
        case
            when daily.who_low >= patients.days_at_least and daily.who_high < 10 then null
            when daily.basis = 'not_followed' then 'follow_up'
            when daily.basis = 'missed' then 'missed'
            else 'record'
        end as doubt
    from patients
    inner join {{ ref('int_daily_status') }} as daily on patients.patient_key = daily.patient_key
    where daily.day > 0 and daily.who_high >= patients.days_at_least and daily.who_low < 10
),

clipped as (
    select
        patient_key,
        outcome,
        patients.more_than,
        spells.start_days,
        case when patients.is_close_undated then 'record' else spells.doubt end as lack,
        least(spells.end_days, patients.horizon, patients.closed_days) - spells.start_days as length,
        coalesce(sum(length) filter (where lack is null) over earlier, 0) as days_before
    from spells
    inner join patients using (patient_key, outcome)
    where length > 0
    window earlier as (
        partition by patient_key, outcome order by spells.start_days rows between unbounded preceding and 1 preceding
    )
),

totals as (
    select
        patient_key,
        outcome,
        round(sum(length) filter (where lack is null), 9) as fewest,
        round(sum(length), 9) as most,
        min(start_days + more_than - days_before)
        filter (where lack is null and round(days_before + length, 9) > more_than) as passed_days,
        list(distinct lack) filter (where lack is not null) as lacks
    from clipped
    group by all
),

bounded as (
    select
        patients.*,
        totals.passed_days,
        coalesce(totals.lacks, []) as lacks,
        coalesce(totals.fewest, 0) as fewest_days,
        coalesce(totals.most, 0) as most_days,
        not patients.has_died and patients.followed_until < patients.horizon as is_lost,
        is_lost or (patients.has_died and coalesce(patients.earliest_death_days <= patients.horizon, true))
            as may_have_died,
        case
            when patients.more_than is not null then (fewest_days > patients.more_than)::double
            when not patients.free_days then fewest_days
            when patients.death_days <= patients.horizon then 0
            else fewest_days - patients.horizon
        end as low,
        case
            when patients.more_than is not null then (most_days > patients.more_than)::double
            when not patients.free_days then most_days
            when may_have_died then 0
            else most_days - patients.horizon
        end as high
    from patients
    left join totals using (patient_key, outcome)
)

select
    patient_key,
    outcome,
    case when low = high and isfinite(low) then low end as value,
    case when isfinite(low) and isfinite(high) then low end as value_low,
    case when isfinite(low) and isfinite(high) then high end as value_high,
    case
        when more_than is null then null
        when low = 1 then 'event'
        when high = 0 and closed_days <= horizon then 'competing'
        when high = 0 then 'event_free'
        when lacks = ['follow_up'] and follow_up_days is not null then 'censored'
        else 'unknown'
    end as ending,
    case ending
        when 'event' then passed_days
        when 'competing' then closed_days
        when 'event_free' then nullif(least(horizon, followed_until), 'infinity'::double)
        when 'censored' then follow_up_days
    end as days,
    low < high and not in_hospital and (list_contains(lacks, 'follow_up') or (free_days and is_lost)) as is_cut_short,
    low < high and list_contains(lacks, 'missed') as is_in_gap
from bounded
