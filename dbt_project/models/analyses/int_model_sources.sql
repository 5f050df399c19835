-- One row per analysis, model that it lists, and dataset of this study on which that model was derived.
{{ config(materialized='view') }}

select
    listed.analysis,
    listed.model,
    datasets.dataset as source_dataset
from {{ source('raw', 'analysis_models') }} as listed
inner join {{ source('raw', 'models') }} as models on listed.model = models.model
inner join {{ source('raw', 'datasets') }} as datasets
    on list_contains(datasets.source_of, models.model) or list_contains(models.derived_on, datasets.dataset)
