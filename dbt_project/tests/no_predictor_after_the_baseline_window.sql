-- Leakage: a baseline value dated after the window.

select
    fields.file_name,
    baseline.source_row,
    baseline.variable
from {{ ref('int_measured_baseline') }} as baseline
inner join {{ ref('stg_fields') }} as fields on baseline.field_id = fields.field_id
inner join {{ source('raw', 'datasets') }} as datasets on fields.dataset = datasets.dataset
where baseline.days * 24 > datasets.baseline_window_hours + 1e-6
