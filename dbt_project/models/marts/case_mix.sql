with inputs as (
    select
        analysis,
        model,
        unnest(required_inputs || optional_inputs) as variable
    from {{ ref('int_analysis_models') }}
    where version is not null
),

members as (
    select distinct
        analysis,
        dataset,
        _own_patient_key as patient_key,
        unnest(['all', 'enrollment_quarter=' || enrollment_quarter, 'site=' || site]) as subgroup
    from {{ ref('int_cohort_values') }}
    where analysis in (select analysis from inputs)
)

select
    inputs.analysis,
    inputs.model,
    members.dataset,
    members.subgroup,
    inputs.variable,
    count(*) as n_patients,
    1 - count(baseline.patient_key) / count(*) as share_missing,
    round(avg(baseline.value), 9) as mean,
    round(stddev_samp(baseline.value), 9) as std_dev,
    analyses.is_synthetic
from inputs
inner join members on inputs.analysis = members.analysis
inner join {{ ref('int_analyses') }} as analyses on inputs.analysis = analyses.analysis
left join {{ ref('int_baseline_values') }} as baseline
    on members.patient_key = baseline.patient_key and inputs.variable = baseline.variable
where members.subgroup is not null and inputs.variable in (select variable from {{ ref('stg_variables') }})
group by all
