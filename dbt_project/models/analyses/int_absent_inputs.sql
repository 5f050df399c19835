-- One row per dataset and library model, with the inputs that none of its patients has.
-- `if_missing` fills missing values. It replaces an input that the dataset lacks only if that is `optional`.

with inputs as (
    select
        model,
        unnest(essential_inputs) as variable
    from {{ source('raw', 'models') }}
),

absent as (
    select
        variables.dataset,
        inputs.model,
        string_agg(
            inputs.variable
            || case when inputs.variable = 'altered_consciousness' then ' (or gcs, or avpu)' else '' end,
            ', ' order by inputs.variable
        ) as absent_inputs
    from inputs
    inner join {{ ref('int_dataset_variables') }} as variables on inputs.variable = variables.variable
    where variables.n_patients = 0
    group by all
)

select
    datasets.dataset,
    models.model,
    absent.absent_inputs,
    'not computable: the dataset has no ' || absent.absent_inputs as reason,
    list_contains(datasets.source_of, models.model) or list_contains(models.derived_on, datasets.dataset) as is_source
from {{ source('raw', 'datasets') }} as datasets
cross join {{ source('raw', 'models') }} as models
left join absent on datasets.dataset = absent.dataset and models.model = absent.model
