-- Variables with too many rejected values, once the derived ones are counted with the recorded ones.
{{ config(materialized='view') }}

with rejected as (
    select
        dataset,
        variable,
        rejection,
        count(*) as n_values,
        arg_min(field_id, patient_key) as field_id,
        arg_min(source_row, patient_key) as source_row,
        arg_min(label, patient_key) as label
    from {{ ref('int_rejected_derivations') }}
    group by all
),

combined as (  -- noqa: ST03
    select * from rejected
    union all by name
    select * from {{ ref('int_reading_counts') }}
    semi join rejected using (dataset, variable)
    union all by name
    select
        dataset,
        variable,
        count(*) as n_values
    from {{ ref('int_baseline') }}
    semi join rejected using (dataset, variable)
    where field_id is null
    group by all
)

{{ check_rejected_share('combined') }}
