-- One row per dataset and note on records that a definition resolved or excluded.

with disagreeing_days as (
    select
        dataset,
        patient_key
    from {{ ref('stg_status') }}
    group by dataset, patient_key, day
    having max(who_low) > min(who_high)
)

select
    dataset,
    'No reading of ' || string_agg(distinct variable, ', ' order by variable) || ' is inside the baseline window, so '
    || 'no patient has a baseline from it. Check the dates, widen baseline_window_hours, or map a baseline_flag.'
        as note
from {{ ref('int_reading_counts') }} as counts
semi join {{ ref('int_dataset_variables') }} as variables
    on
        counts.dataset = variables.dataset and counts.variable = variables.variable
        and variables.n_patients = variables.n_derived
where rejection is null
group by dataset

union all

select
    patients.dataset,
    count(*) || ' patients have statuses that disagree at the time of the baseline. The worst is their who_score.'
        as note
from {{ ref('int_combined_readings') }} as combined
inner join {{ ref('stg_patients') }} as patients on combined.patient_key = patients.patient_key
where combined.is_worst_status
group by patients.dataset

union all

select
    dataset,
    count(distinct patient_key) || ' patients have statuses that disagree on one day. The day''s worst counts.' as note
from disagreeing_days
group by dataset

union all

select
    statuses.dataset,
    count(distinct statuses.patient_key) || ' patients have a living status dated after their death. The death counts; '
    || 'check those records.' as note
from {{ ref('stg_status') }} as statuses
inner join {{ ref('int_stays') }} as stays on statuses.patient_key = stays.patient_key
where statuses.who_high < 10 and statuses.day > stays.death_day
group by statuses.dataset

union all

select
    baseline.dataset,
    count(*) || ' patients are recorded as not on oxygen at baseline, beside a device, flow or FiO2 that says they '
    || 'are. on_oxygen stays as recorded; check those records.' as note
from {{ ref('int_baseline') }} as baseline
semi join {{ ref('int_oxygen_readings') }} as oxygen
    on baseline.patient_key = oxygen.patient_key and baseline.days = oxygen.days and oxygen.contradicts_flag
where baseline.variable = 'on_oxygen' and baseline.value = 0
group by baseline.dataset

union all

select
    dataset,
    sum(n_values) || ' results of unmapped tests are not numbers, and are missing; audit.rejected_values lists them. '
    || 'To give such a word a value, add it to the codes of the table''s value.' as note
from {{ ref('int_reading_counts') }}
where is_stored_only and rejection = 'it is not a number'
group by dataset
