{% set most_levels = 50 %}
{% set values_a_pass = 50000000 %}
{% set coverage = ref('int_dataset_variables') %}
{% set totals = fetch_rows('select coalesce(sum(n_patients), 0) as n_values from ' ~ coverage, [coverage]) %}
{% set passes = 1 + (totals[0]['n_values'] | int) // values_a_pass if totals else 1 %}

with assigned as not materialized (
    select * replace (coalesce(patient_group, '(missing)') as patient_group)
    from {{ ref('int_group_members') }}
),

-- A grouping with only one group would repeat the cohort.
sizes as materialized (
    select
        analysis,
        cohort,
        grouped_by,
        patient_group,
        count(*) as n_patients,
        min(preference) as first_preference,
        row_number() over (order by analysis, cohort, grouped_by, patient_group)::integer as group_id,
        dense_rank() over (
            order by analysis, grouped_by, case when grouped_by <> 'cohort' then cohort end
        ) as comparison_id
    from assigned
    group by analysis, cohort, grouped_by, patient_group
    qualify grouped_by = 'cohort' or count(*) over (partition by analysis, cohort, grouped_by) > 1
),

patient_groups as (
    select
        *,
        first(group_id) over comparison as reference_id,
        first(patient_group) over comparison as reference_group
    from sizes
    window comparison as (
        partition by comparison_id
        order by patient_group = '(missing)', first_preference asc, n_patients desc, patient_group asc
    )
),

members as (
    select
        sizes.group_id,
        assigned.patient_key
    from assigned
    inner join sizes using (analysis, cohort, grouped_by, patient_group)
),

outcome_variables as (
    select variable from {{ source('raw', 'own_variables') }}
    where is_stored_only is not true
    intersect
    select variable from {{ ref('stg_outcome_definitions') }}
),

-- A variable that the study adds for an outcome is no baseline characteristic, and nor is what is all but free text.
described_variables as (
    select * from {{ ref('stg_variables') }} as variables
    anti join outcome_variables on variables.variable = outcome_variables.variable
    where variables.is_candidate is not true and variables.variable not in (
        select measured.variable from {{ ref('int_measured_baseline') }} as measured
        where measured.label is not null and measured.low is null
        group by all
        having count(distinct measured.label) > {{ most_levels }}
    )
),

baseline as not materialized (
    select * from {{ ref('int_baseline_values') }}
),

{{ render_characteristics_ctes('described_variables', passes) }}

select
    patient_groups.analysis,
    patient_groups.cohort,
    cohorts.dataset,
    patient_groups.grouped_by,
    patient_groups.patient_group,
    patient_groups.reference_group,
    characteristics.* exclude (group_id),
    analyses.is_synthetic
from characteristics
inner join patient_groups on characteristics.group_id = patient_groups.group_id
inner join {{ source('raw', 'cohorts') }} as cohorts
    on patient_groups.analysis = cohorts.analysis and patient_groups.cohort = cohorts.cohort
inner join {{ ref('int_analyses') }} as analyses on patient_groups.analysis = analyses.analysis
