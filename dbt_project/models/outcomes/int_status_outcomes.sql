-- One row per patient and outcome of the form "status on day N". A yes/no outcome is known only where the whole
-- range of levels agrees.

with statuses as (
    select
        daily.patient_key,
        plans.outcome,
        daily.basis,
        case when plans.at_least is null then daily.who_low else (daily.who_low >= plans.at_least)::integer end as low,
        case when plans.at_least is null then daily.who_high else (daily.who_high >= plans.at_least)::integer end
            as high
    from {{ ref('int_daily_status') }} as daily
    inner join {{ ref('int_stays') }} as stays on daily.patient_key = stays.patient_key
    inner join {{ ref('int_outcome_plans') }} as plans
        on stays.dataset = plans.dataset and daily.day = plans.status_on_day
    where plans.status_on_day is not null
)

select
    patient_key,
    outcome,
    case when low = high then low end::double as value,
    case when low = high or basis not in ('missed', 'not_followed') then low end::double as value_low,
    case when low = high or basis not in ('missed', 'not_followed') then high end::double as value_high,
    basis,
    basis = 'not_followed' as is_cut_short,
    basis = 'missed' and low < high as is_in_gap
from statuses
