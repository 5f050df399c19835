-- One row per coded record and patient: the code and when it was known, or the reason for rejecting it.

select
    field_id,
    source_row,
    dataset,
    patient_key,
    is_by_person,
    {{ normalise_code_system('meaning') }} as code_system,
    {{ normalise_code('written') }} as code,
    days,
    day,
    instant,
    written,
    coalesce(problem, {{ explain_missing_time('days', 'has_time') }}) as rejection
from {{ ref('stg_cells') }}
where role = 'code'
