-- One row per dataset, variable that has other units, and site, trial or file: the quartiles of its patients' values
-- in the baseline window. Impossible values count, since another unit may be why. Those under `site_units` do not.
{% set max_patients_per_site = 2000 %}

with fields as (
    select
        fields.field_id,
        fields.file_name,
        fields.unit,
        datasets.baseline_window_hours / 24 as window_days
    from {{ ref('stg_fields') }} as fields
    inner join {{ source('raw', 'datasets') }} as datasets on fields.dataset = datasets.dataset
    inner join {{ ref('stg_variables') }} as variables on fields.name = variables.variable
    where
        fields.name in (select units.variable from {{ ref('units') }} as units where units.factor <> 1)
        -- Sites and trials select by age and by time from onset, so any ratio of their medians can be real.
        and variables.unit not in ('years', 'days')
),

sampled as materialized (
    select
        dataset,
        site,
        trial,
        unnest(arg_min(patient_key, hash(patient_id), {{ max_patients_per_site }})) as patient_key
    from {{ ref('stg_patients') }}
    group by dataset, site, trial
),

patient_values as (
    select
        sampled.dataset,
        readings.variable,
        unnest(['site', 'trial', 'file']) as grouped_by,
        unnest([sampled.site, sampled.trial, fields.file_name]) as group_name,
        min(fields.unit) as unit,
        round(avg(coalesce(readings.value, readings.rejected_number)), 9) as value
    from {{ ref('stg_readings') }} as readings
    inner join sampled on readings.patient_key = sampled.patient_key
    inner join fields on readings.field_id = fields.field_id
    anti join {{ ref('stg_site_units') }} as site_units
        on readings.field_id = site_units.field_id and readings.patient_key = site_units.patient_key
    where
        {{ is_in_baseline_window('readings', 'fields.window_days') }}
        and coalesce(readings.value, readings.rejected_number) > 0
    group by sampled.dataset, sampled.site, sampled.trial, sampled.patient_key, readings.variable, fields.file_name
)

select
    dataset,
    variable,
    grouped_by,
    group_name,
    min(unit) as unit,
    count(*) as n_patients,
    quantile_cont(value, [0.25, 0.5, 0.75]) as quartiles
from patient_values
where group_name is not null and value > 0
group by dataset, variable, grouped_by, group_name
