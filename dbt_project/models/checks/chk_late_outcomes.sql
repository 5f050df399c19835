-- A variable has one baseline value, so an outcome assessed later would be lost, or taken from day 0.
{{ config(materialized='ephemeral') }}

select
    {{ format_cell_location('min(readings.source_row)') }}
    || ': ' || fields.name || ' is an outcome, but this value is dated after the baseline window. Map the one '
    || 'assessment that counts in a table with no time or day, or map the series under status.' as message
from {{ ref('stg_fields') }} as fields
inner join {{ source('raw', 'datasets') }} as datasets on fields.dataset = datasets.dataset
inner join {{ ref('stg_readings') }} as readings on fields.field_id = readings.field_id
where
    fields.is_dated and readings.days > datasets.baseline_window_hours / 24
    and fields.name in (select variable from {{ ref('stg_outcome_definitions') }} where variable is not null)
group by fields.file_id, fields.origin_index, fields.origin_column, fields.file_name, fields.source_column, fields.name
