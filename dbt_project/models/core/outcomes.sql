-- depends_on: {{ ref('chk_outcomes') }}
{{ config(materialized='view') }}

with coverage as (
    select
        coverage.*,
        datasets.is_synthetic
    from {{ ref('int_outcome_coverage') }} as coverage
    inner join {{ source('raw', 'datasets') }} as datasets on coverage.dataset = datasets.dataset
    where coverage.reason is null or coverage.is_declared
),

incomplete as (
    select * from coverage
    where reason is not null or not has_everyone
),

recorded as (
    select * from {{ ref('int_outcomes') }}
    semi join incomplete using (outcome)
),

-- A patient with no record has an empty row. A left join would hold every outcome in memory to find them.
outcomes as (
    select
        coverage.dataset,
        coverage.free_days,
        coverage.is_synthetic,
        patients.patient_id,
        known.*
    from {{ ref('int_outcomes') }} as known
    inner join {{ ref('stg_patients') }} as patients on known.patient_key = patients.patient_key
    inner join coverage on patients.dataset = coverage.dataset and known.outcome = coverage.outcome
    where coverage.reason is null
    union all by name
    select
        incomplete.dataset,
        incomplete.free_days,
        incomplete.is_synthetic,
        incomplete.outcome,
        patients.patient_id
    from {{ ref('stg_patients') }} as patients
    inner join incomplete on patients.dataset = incomplete.dataset
    anti join recorded
        on
            patients.patient_key = recorded.patient_key
            and recorded.outcome = case when incomplete.reason is null then incomplete.outcome end
)

select
    dataset,
    patient_id,
    outcome,
    -- Free days are published as days, though the analyses take them negated.
    case when free_days then abs(value) else value end as value,
    free_days as is_higher_better,
    label,
    case when free_days then abs(value_high) else value_low end as value_low,
    case when free_days then abs(value_low) else value_high end as value_high,
    ending,
    days,
    is_synthetic
from outcomes
