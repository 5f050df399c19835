select distinct
    events.dataset,
    patients.patient_id,
    events.event,
    events.occurred_at,
    round(events.days * 24, 6) as hours_from_index,
    datasets.is_synthetic
from {{ ref('stg_events') }} as events
inner join {{ ref('stg_patients') }} as patients on events.patient_key = patients.patient_key
inner join {{ source('raw', 'datasets') }} as datasets on events.dataset = datasets.dataset
where events.event is not null and events.is_certain and events.problem is null
order by all
