-- One row per duplicated patient (`duplicate_key`), with their values in the dataset that the model came from.
-- depends_on: {{ ref('chk_duplicate_cohorts') }}
-- depends_on: {{ ref('int_feature_values') }}
{{ config(materialized='view') }}

select
    duplicates.patient_key as duplicate_key,
    patients.*
from {{ ref('int_duplicate_patients') }} as duplicates
inner join {{ join_named_features(ref('int_patient_values')) }} as patients
    on duplicates.source_patient_key = patients.patient_key
