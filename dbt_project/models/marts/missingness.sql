-- At the baseline. Where a study has prediction times, its features are meant for those, and are left out.

with variables as (
    select
        * replace (
            if(lacks_baseline, 0, n_patients) as n_patients,
            if(lacks_baseline, 0, n_derived) as n_derived,
            coalesce(n_baseline_ranges, n_ranges) as n_ranges
        )
    from {{ ref('int_dataset_variables') }}
    where is_feature is not true or not exists (select 1 from {{ source('raw', 'prediction_times') }})
),

sizes as (
    select
        dataset,
        count(*) as n_patients
    from {{ ref('stg_patients') }}
    group by all
)

select
    variables.dataset,
    variables.variable,
    sizes.n_patients,
    variables.n_patients as n_available,
    variables.n_derived,
    variables.n_ranges,
    1 - variables.n_patients / sizes.n_patients as share_missing,
    datasets.is_synthetic
from variables
inner join sizes on variables.dataset = sizes.dataset
inner join {{ source('raw', 'datasets') }} as datasets on variables.dataset = datasets.dataset
where
    variables.n_patients > 0
    or (variables.dataset, variables.variable) in (
        select (dataset, name) from {{ ref('stg_fields') }} where role = 'variable'
    )
