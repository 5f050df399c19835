{{ config(materialized='view') }}

select
    patients.dataset,
    patients.patient_id,
    daily.day,
    case when daily.who_low = daily.who_high then daily.who_low end as who_score,
    daily.who_low,
    daily.who_high,
    daily.basis,
    datasets.is_synthetic
from {{ ref('int_daily_status') }} as daily
inner join {{ ref('stg_patients') }} as patients on daily.patient_key = patients.patient_key
inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
