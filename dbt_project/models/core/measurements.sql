{{ config(materialized='view') }}

with patients as materialized (
    select
        patients.patient_key,
        patients.dataset,
        patients.patient_id,
        datasets.is_synthetic
    from {{ ref('stg_patients') }} as patients
    inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
)

select
    patients.dataset,
    patients.patient_id,
    readings.variable,
    readings.measured_at,
    case when fields.is_dated then round(readings.days * 24, 6) end as hours_from_index,
    readings.value,
    readings.label,
    round(readings.available_days * 24, 6) as available_hours_from_index,
    round(readings.end_days * 24, 6) as end_hours_from_index,
    patients.is_synthetic
from {{ ref('stg_readings') }} as readings
inner join {{ ref('stg_fields') }} as fields on readings.field_id = fields.field_id
inner join patients on readings.patient_key = patients.patient_key
where readings.rejection is null and fields.mapped_as = 'measurements'
