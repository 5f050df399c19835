-- One row per patient and event, in datasets where an events table has its own `follow_up_days`: how long they were
-- followed for that event. It is the declared end or the last record, whichever is later. A table with its own
-- follow-up does not extend that of other tables' events, except that any record shows the patient to be alive.

with own_files as (
    select * from {{ ref('stg_fields') }}
    where role = 'follow_up'
),

fields as (
    select * from {{ ref('stg_fields') }}
    semi join own_files using (dataset)
),

records as (
    select
        records.patient_key,
        records.event,
        records.days,
        fields.file_id,
        fields.role
    from (
        select * from {{ ref('stg_events') }}
        union all by name
        select * from {{ ref('stg_status') }}
    ) as records
    inner join fields on records.field_id = fields.field_id
    where records.problem is null
),

file_events as (
    select
        file_id,
        event
    from records
    where event is not null
    union
    select
        file_id,
        event
    from {{ select_declared_events('fields') }}
),

dataset_events as (
    select
        fields.dataset,
        file_events.event,
        list(distinct fields.file_id) as file_ids
    from file_events
    inner join fields on file_events.file_id = fields.file_id
    group by all
),

limits as (
    select
        patients.dataset,
        patients.patient_key,
        events.event,
        max(records.days) as last_days,
        max(records.days) filter (where list_contains(events.file_ids, records.file_id)) as last_own_days,
        max(records.days) filter (where own_files.file_id is null) as last_shared_days,
        bool_or(records.role = 'follow_up' and list_contains(events.file_ids, records.file_id)) as has_own_follow_up,
        min(patients.follow_up_days) as stay_days
    from {{ ref('stg_patients') }} as patients
    inner join dataset_events as events on patients.dataset = events.dataset
    inner join records on patients.patient_key = records.patient_key
    left join own_files on records.file_id = own_files.file_id
    group by all
)

select
    limits.dataset,
    limits.patient_key,
    limits.event,
    support.who_low,
    greatest(
        case when not limits.has_own_follow_up then greatest(limits.stay_days, limits.last_shared_days) end,
        case when limits.event = 'death' then limits.last_days else limits.last_own_days end
    ) as days
from limits
left join {{ ref('who_scales') }} as support on support.scale = 'support' and limits.event = support.level
where limits.has_own_follow_up or limits.stay_days is not null
