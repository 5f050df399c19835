-- One row per dataset and outcome, with the reason where the dataset does not record what the outcome needs.
-- Without this, a dataset that records only deaths would report death as deterioration.

with fields as (
    select * from {{ ref('stg_fields') }}
),

events as (
    select distinct
        dataset,
        field_id,
        event
    from {{ ref('stg_events') }}
    where event is not null
),

recorded_events as (
    select
        dataset,
        event
    from events
    union
    select
        dataset,
        event
    from {{ select_declared_events('fields') }}
    union
    -- A scale, a flag for death, or a free-text event column that has discharges, would show a death if there were one.
    select
        dataset,
        'death' as event
    from fields
    where
        role = 'status' or (role = 'support_flag' and name = 'death')
        or (declared_events = [] and field_id in (select events.field_id from events where events.event = 'discharge'))
),

records as (
    select
        recorded_events.dataset,
        list(recorded_events.event order by recorded_events.event) as events,
        list(support.who_low) filter (where support.who_low between 6 and 9) as support_levels
    from recorded_events
    left join {{ ref('who_scales') }} as support on support.scale = 'support' and recorded_events.event = support.level
    group by all
),

plans as (
    select
        datasets.dataset,
        datasets.is_follow_up_complete,
        datasets.after_follow_up,
        datasets.missed_days,
        outcomes.* exclude (dataset),
        case
            when outcomes.variable is not null then 'variable'
            when outcomes.status_on_day is not null then 'status'
            when outcomes.days_from <> [] or outcomes.days_at_least is not null then 'duration'
            when outcomes.any_of <> [] then 'composite'
            else 'window'
        end as form,
        coalesce(records.events, []) as recorded,
        datasets.dataset in (select fields.dataset from fields where fields.mapped_as = 'status') as has_status,
        list_contains(recorded, 'discharge') or datasets.dataset in (
            select statuses.dataset from {{ ref('stg_status') }} as statuses where statuses.who_high <= 3
        ) as records_discharge,
        form = 'duration' or coalesce(list_contains(outcomes.competing_events, 'discharge'), false)
            as is_discharge_optional,
        -- Ventilation alone does not show who reached high flow.
        coalesce(list_contains(records.support_levels, outcomes.at_least), false) as has_support_events,
        list_filter(
            list_concat(outcomes.events, outcomes.competing_events),
            lambda event: not list_contains(coalesce(records.events, []), event)
        ) as unrecorded
    from {{ source('raw', 'datasets') }} as datasets
    inner join {{ ref('stg_outcome_definitions') }} as outcomes
        on datasets.dataset = coalesce(outcomes.dataset, datasets.dataset)
    left join records on datasets.dataset = records.dataset
    qualify row_number() over (partition by datasets.dataset, outcomes.outcome order by outcomes.dataset nulls last) = 1
)

select
    * exclude (recorded, unrecorded, is_discharge_optional),
    -- Windows that differ only in length share one search for the first event.
    min(outcome) over (partition by dataset, form, events, competing_events, at_least, in_hospital) as target,
    case
        when form = 'variable' then null
        when (form = 'status' or days_at_least is not null) and not has_status then 'the dataset has no status table'
        -- A status at home can end a stay.
        when unrecorded <> [] and not (unrecorded = ['discharge'] and records_discharge and is_discharge_optional)
            then
                'the dataset records no ' || array_to_string(unrecorded, ' or ') || ' event'
                || coalesce(' (it has ' || nullif(array_to_string(recorded[:10], ', '), '') || ')', '')
        when at_least < 10 and not has_status and not has_support_events
            then
                'the dataset records neither daily status nor the start of respiratory support at WHO level '
                || at_least::integer
        when (form = 'status' or at_least is not null or free_days) and not list_contains(recorded, 'death')
            then 'the dataset records no death event'
        when
            in_hospital and not records_discharge
            and not is_follow_up_complete and coalesce(after_follow_up, 'censored') = 'censored'
            then 'the dataset records no discharge, and does not say follow_up: complete'
    end as reason
from plans
