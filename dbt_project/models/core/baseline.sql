{{ config(materialized='view') }}

select
    baseline.dataset,
    baseline.patient_id,
    baseline.variable,
    baseline.value,
    baseline.label,
    variables.unit,
    case when isfinite(baseline.low) then baseline.low end as value_low,
    case when isfinite(baseline.high) then baseline.high end as value_high,
    case when fields.is_dated then round(baseline.days * 24, 6) end as hours_from_index,
    baseline.field_id is null as is_derived,
    coalesce(origins.file_name, fields.file_name) as file_name,
    coalesce(origins.file_row, baseline.source_row) as source_row,
    datasets.is_synthetic
from {{ ref('int_baseline') }} as baseline
inner join {{ ref('stg_variables') }} as variables on baseline.variable = variables.variable
inner join {{ source('raw', 'datasets') }} as datasets on baseline.dataset = datasets.dataset
left join {{ ref('stg_fields') }} as fields on baseline.field_id = fields.field_id
{{ join_row_origins('fields.file_id', 'fields.origin_index', 'baseline.source_row') }}
