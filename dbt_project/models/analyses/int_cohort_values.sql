-- One row per cohort of an analysis and eligible prediction point, with the values observed there. From here on
-- `patient_key` is int_eligibility's `row_key`. Its order is that of the patients' ids, and then of time.
{{ config(materialized='view') }}

select
    eligibility.analysis,
    eligibility.cohort,
    0 as imputation,
    eligibility.patient_key as _own_patient_key,
    eligibility.hours as _hours,
    patients.* replace (eligibility.row_key as patient_key)
from {{ ref('int_eligibility') }} as eligibility
inner join {{ join_named_features(ref('int_patient_values')) }} as patients
    on eligibility.point_key = patients.patient_key
where eligibility.failed_step is null
