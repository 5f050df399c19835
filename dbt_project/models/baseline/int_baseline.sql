-- The baseline values with each patient's dataset and id. Other models read int_baseline_values to avoid this join.
{{ config(materialized='view') }}

select
    patients.dataset,
    patients.patient_id,
    baseline.*
from {{ ref('int_baseline_values') }} as baseline
inner join {{ ref('stg_patients') }} as patients on baseline.patient_key = patients.patient_key
