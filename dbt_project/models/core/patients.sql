{{ config(materialized='view') }}

select
    patients.dataset,
    patients.patient_id,
    patients.person_id,
    patients.index_at,
    patients.site,
    patients.trial,
    patients.arm,
    patients.enrollment_quarter,
    patients.bmi_category,
    stays.death_days,
    stays.discharge_days,
    nullif(stays.follow_up_days, 'infinity'::double) as follow_up_days,
    datasets.is_synthetic
from {{ ref('int_patient_values') }} as patients
inner join {{ ref('int_stays') }} as stays on patients.patient_key = stays.patient_key
inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
