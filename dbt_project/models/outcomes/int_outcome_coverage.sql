-- One row per dataset and outcome, with a `doubt` where so many patients are cut short that dropping them, or
-- calling them event-free, would each give another answer. The dataset must then say which is true.
{% set tolerated_share = 0.2 %}
{% set follow_up_advice = 'Add after_follow_up: event_free to the dataset if they stayed well, as those sent home '
    ~ 'mostly do, or after_follow_up: censored if they were lost; or map follow_up_end' %}
{% set doubts = {} %}
{% for code, count, template in [
    ('lost_at_discharge', 'counts.n_lost_at_discharge',
        'follow-up ends at a live discharge for {part} of {total} patients. ' ~ follow_up_advice),
    ('short_follow_up', 'counts.n_cut_short',
        'follow-up ends too early for {part} of {total} patients. ' ~ follow_up_advice),
    ('missing_status', 'counts.n_in_gap',
        'status is missing on days that matter for {part} of {total} patients. Map the dates of death and support as '
        ~ 'events; or add missed_days: carry_forward to the dataset if status is recorded whenever it changes, or '
        ~ 'missed_days: unknown to leave those patients out'),
    ('unknown_part', 'counts.n_unknown',
        'one of its parts is unknown for {part} of {total} patients who had none of the others, so its rate would be '
        ~ 'too high. Complete that part, or take it out of any_of'),
    ('only_events_known', none,
        'only those who had the event have a known outcome. The others need follow_up_end, follow_up: complete or a '
        ~ 'discharge, and a status that is frequent and fine enough to rule the event out'),
] %}
    {% set counts = {'part': count, 'total': 'totals.n_patients'} if count else {} %}
    {% do doubts.update({code: build_message(code, quote_literal(template), counts)}) %}
{% endfor %}

with stays as (
    select * from {{ ref('int_stays') }}
),

dataset_totals as (
    select
        dataset,
        count(*) as n_patients,
        count(*) filter (where is_lost_at_discharge) > count(*) filter (where is_discharged) / 2 as ends_at_discharge
    from stays
    group by all
),

counts as (
    select
        stays.dataset,
        outcomes.outcome,
        count(*) as n_rows,
        count(*) filter (where outcomes.value = 1) as n_events,
        count(*) filter (where outcomes.value = 0) as n_without_event,
        count(*) filter (where outcomes.ending = 'censored') as n_censored,
        count(*) filter (where outcomes.ending = 'unknown') as n_unknown,
        count(*) filter (where outcomes.is_cut_short) as n_cut_short,
        count(*) filter (where outcomes.is_cut_short and stays.is_lost_at_discharge) as n_lost_at_discharge,
        count(*) filter (where outcomes.is_in_gap) as n_in_gap,
        count(*) filter (where outcomes.is_in_gap and stays.has_died) as n_dead_in_gap,
        count(*) filter (where outcomes.basis = 'recorded') as n_recorded_that_day
    from {{ ref('int_outcomes') }} as outcomes
    inner join stays on outcomes.patient_key = stays.patient_key
    group by all
),

checked as (
    select
        plans.*,
        coalesce(counts.n_rows = totals.n_patients, false) as has_everyone,
        coalesce(counts.n_lost_at_discharge, 0) as n_lost_at_discharge,
        case
            when plans.reason is not null then null
            when plans.after_follow_up is null and totals.ends_at_discharge and counts.n_lost_at_discharge > 0
                then {{ doubts.lost_at_discharge }}
            when plans.after_follow_up is null and counts.n_cut_short > {{ tolerated_share }} * totals.n_patients
                then {{ doubts.short_follow_up }}
            when
                plans.missed_days is null and counts.n_recorded_that_day = 0 and (
                    counts.n_in_gap > {{ tolerated_share }} * totals.n_patients
                    -- A small share of the patients may still be a large share of the deaths.
                    or counts.n_dead_in_gap > {{ tolerated_share }} * (counts.n_events + counts.n_dead_in_gap)
                )
                then {{ doubts.missing_status }}
            -- Patients with another component would count as events, and the rest would be excluded.
            when plans.form = 'composite' and counts.n_unknown > {{ tolerated_share }} * totals.n_patients
                then {{ doubts.unknown_part }}
            -- No setting corrects this: every patient with a known outcome would have the event.
            when
                (plans.form = 'window' or plans.more_than is not null)
                and counts.n_without_event = 0 and counts.n_events > 0
                and counts.n_events + case when plans.within_days is null then 0 else counts.n_censored end
                < totals.n_patients
                then {{ doubts.only_events_known }}
        end as own_doubt,
        case
            when plans.form = 'variable' and counts.outcome is null
                then 'the dataset has no ' || plans.variable || ' in an undated table or the baseline window'
        end as absence
    from {{ ref('int_outcome_plans') }} as plans
    inner join dataset_totals as totals on plans.dataset = totals.dataset
    left join counts on plans.dataset = counts.dataset and plans.outcome = counts.outcome
),

-- An outcome inherits the reason and the doubt of each outcome that it is derived from.
inherited as (
    select
        wholes.dataset,
        wholes.outcome,
        min('for ' || parts.outcome || ', ' || coalesce(parts.reason, parts.absence)) as reason,
        min(parts.own_doubt.message) as doubt,
        max(parts.within_days) filter (where list_contains(wholes.any_of, parts.outcome)) as horizon_days
    from checked as wholes
    inner join checked as parts
        on wholes.dataset = parts.dataset and list_contains(list_append(wholes.any_of, wholes.among), parts.outcome)
    group by all
)

select
    dataset,
    outcome,
    checked.is_declared,
    checked.is_binary,
    checked.free_days,
    checked.has_everyone,
    coalesce(checked.within_days, inherited.horizon_days) as horizon_days,
    checked.n_lost_at_discharge,
    checked.own_doubt,
    case
        when coalesce(checked.reason, inherited.reason) is null
            then coalesce(inherited.doubt, checked.own_doubt.message)
    end as doubt,
    coalesce(checked.reason, inherited.reason, checked.absence, inherited.doubt, checked.own_doubt.message) as reason
from checked
left join inherited using (dataset, outcome)
