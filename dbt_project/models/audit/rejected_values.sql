{% set columns = 'field_id, source_row, patient_key, variable, label, rejection' %}

with readings as (
    select {{ columns }} from {{ ref('stg_readings') }}
    where rejection is not null
    union all
    select
        field_id,
        source_row,
        patient_key,
        'code' as variable,
        written as label,
        rejection
    from {{ ref('stg_coded_records') }}
    where rejection is not null
    union all
    select {{ columns }} from {{ ref('int_rejected_derivations') }}
)

-- A join may repeat a row of a source.
select distinct
    fields.dataset,
    patients.patient_id,
    readings.variable,
    readings.label as value,
    readings.rejection as reason,
    coalesce(origins.file_name, fields.file_name) as file_name,
    coalesce(origins.file_row, readings.source_row) as source_row,
    if(origins.file_name is null, fields.source_column, fields.origin_column) as source_column,
    datasets.is_synthetic
from readings
inner join {{ ref('stg_fields') }} as fields on readings.field_id = fields.field_id
inner join {{ source('raw', 'datasets') }} as datasets on fields.dataset = datasets.dataset
left join {{ ref('stg_patients') }} as patients on readings.patient_key = patients.patient_key
{{ join_row_origins('fields.file_id', 'fields.origin_index', 'readings.source_row') }}

union all by name

{{ select_omics_rejected_values() }}
