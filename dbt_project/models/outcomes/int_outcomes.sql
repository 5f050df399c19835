-- Every form of outcome together: one row per patient and outcome that has a value, a range or an ending.
-- An outcome `among` those who had another has no row for anyone else.
{{ config(materialized='view') }}

with outcomes as (
    select * from {{ ref('int_single_outcomes') }}
    union all by name
    select
        *,
        value as value_low,
        value as value_high
    from {{ ref('int_composite_outcomes') }}
),

conditional as (
    select * from {{ ref('stg_outcome_definitions') }}
    where among is not null
),

qualifying as (
    select
        singles.patient_key,
        conditional.outcome
    from {{ ref('int_single_outcomes') }} as singles
    inner join conditional on singles.outcome = conditional.among
    where singles.value = 1
)

select * from outcomes
where
    outcome not in (select conditional.outcome from conditional)
    or (patient_key, outcome) in (select (qualifying.patient_key, qualifying.outcome) from qualifying)
