-- One row per cohort of an analysis, way of grouping it, and eligible patient. `preference` is lowest for the group
-- that is the reference for the others; on a tie, the largest group is the reference.
{{ config(materialized='view') }}

-- With prediction times, a patient is described once, by their baseline.
with members as not materialized (
    select
        analysis,
        cohort,
        patient_key,
        point_key as baseline_key
    from {{ ref('int_eligibility') }}
    where failed_step is null and hours is null
    union all
    select distinct
        analysis,
        cohort,
        patient_key,
        patient_key as baseline_key
    from {{ ref('int_eligibility') }}
    where failed_step is null and hours is not null
),

-- An outcome that counts days has too many values to be a grouping, and a window from each prediction time has
-- several for one patient.
outcome_groupings as (
    select
        requested.analysis,
        cohorts.cohort,
        requested.outcome,
        requested.is_binary
    from {{ ref('int_analysis_outcomes') }} as requested
    inner join {{ ref('int_outcome_plans') }} as plans
        on requested.dataset = plans.dataset and requested.outcome = plans.outcome
    inner join {{ source('raw', 'cohorts') }} as cohorts
        on requested.analysis = cohorts.analysis and requested.dataset = cohorts.dataset
    where
        requested.is_required and requested.reason is null and (requested.is_binary or plans.form <> 'duration')
        and (
            plans.form in ('variable', 'status')
            or requested.analysis not in (select times.analysis from {{ source('raw', 'prediction_times') }} as times)
        )
),

grouping_outcomes as (
    select * from {{ ref('int_outcomes') }}
    semi join outcome_groupings using (outcome)
),

benefit_groups as (
    select scores.*
    from {{ ref('benefit_scores') }} as scores
    inner join {{ ref('int_analyses') }} as analyses
        on scores.analysis = analyses.analysis
    where scores.model = coalesce(analyses.settings ->> 'index', analyses.analysis)
)

select
    members.analysis,
    members.cohort,
    members.baseline_key as patient_key,
    unnest(['cohort', 'arm', 'site', 'trial', 'enrollment_quarter']) as grouped_by,
    unnest([members.cohort, patients.arm, patients.site, patients.trial, patients.enrollment_quarter]) as patient_group,
    unnest([
        (members.cohort <> 'main')::double, (patients.arm <> 'control')::double, 0, 0,
        year(patients.index_at) * 4 + quarter(patients.index_at)
    ]) as preference
from members
inner join {{ ref('stg_patients') }} as patients on members.patient_key = patients.patient_key

union all

select
    members.analysis,
    members.cohort,
    members.baseline_key as patient_key,
    unnest(['benefit_group', 'two_way_group']) as grouped_by,
    unnest([benefit_groups.benefit_group, benefit_groups.two_way_group]) as patient_group,
    unnest([
        benefit_groups.benefit_group not in ('NB', 'B3'), benefit_groups.two_way_group not in ('NB', 'B3')
    ])::double as preference
from benefit_groups
inner join {{ ref('stg_patients') }} as patients
    on benefit_groups.dataset = patients.dataset and benefit_groups.patient_id = patients.patient_id
inner join members
    on benefit_groups.analysis = members.analysis and patients.patient_key = members.patient_key

union all

select
    members.analysis,
    members.cohort,
    members.baseline_key as patient_key,
    'outcome=' || outcome_groupings.outcome as grouped_by,
    coalesce(
        case when not outcome_groupings.is_binary then outcomes.label end, printf('%.12g', outcomes.value)
    ) as patient_group,
    outcomes.value as preference
from members
inner join outcome_groupings using (analysis, cohort)
left join grouping_outcomes as outcomes using (patient_key, outcome)
