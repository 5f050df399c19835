-- Stops the build where a validate_on cohort is the main cohort under another dataset's name. A partial overlap stops
-- nothing: the analysis excludes and counts those patients.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}

with members as (
    select * from {{ ref('int_eligibility') }}
    where failed_step is null
),

duplicates as (
    select distinct
        members.analysis,
        duplicates.patient_key
    from {{ ref('int_duplicate_patients') }} as duplicates
    inner join members on duplicates.source_patient_key = members.patient_key
    where members.cohort = 'main'
)

select
    printf(
        'The analysis %s cannot validate on ''%s'': its patients in the dataset ''%s'' are the same patients as those '
        || 'of the main cohort in ''%s'', by their baseline values, so the result would be apparent and not external. '
        || 'Under validate_on, give a dataset of other patients, or separate the cohorts with where.',
        members.analysis, members.cohort, cohorts.dataset, analyses.dataset
    ) as message
from members
inner join {{ source('raw', 'cohorts') }} as cohorts
    on members.analysis = cohorts.analysis and members.cohort = cohorts.cohort
inner join {{ source('raw', 'analyses') }} as analyses on members.analysis = analyses.analysis
left join duplicates on members.analysis = duplicates.analysis and members.patient_key = duplicates.patient_key
where cohorts.dataset <> analyses.dataset
group by members.analysis, members.cohort, cohorts.dataset, analyses.dataset
having count(duplicates.patient_key) = count(*)
