-- One row per patient and variable: the reading closest to the index time, and whether another may share its time.

select
    patient_key,
    variable,
    value,
    low,
    high,
    label,
    days,
    field_id,
    source_row,
    coalesce(
        lead(variable) over by_patient = variable and lead(days) over by_patient = days
        and lead(field_id is null) over by_patient = (field_id is null),
        false
    ) as may_be_tied
from {{ select_baseline_candidates() }}
-- Partitioning by patient alone keeps each one's rows together, which makes every later step cheaper.
window
    by_patient as (
        partition by patient_key order by variable, {{ render_baseline_order() }}, field_id nulls last, source_row
    )
qualify lag(variable) over by_patient is distinct from variable
