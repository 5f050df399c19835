{{ config(materialized='view') }}

select
    predictions.analysis,
    predictions.model,
    predictions.dataset,
    predictions.patient_id,
    unnest(models.term_names) as term,
    unnest(predictions.components) as contribution,
    analyses.is_synthetic
from {{ ref('int_predictions') }} as predictions
inner join {{ ref('int_analysis_models') }} as models
    on predictions.analysis = models.analysis and predictions.model = models.model
inner join {{ ref('int_analyses') }} as analyses on predictions.analysis = analyses.analysis
anti join {{ source('raw', 'prediction_times') }} as times on predictions.analysis = times.analysis
where predictions.score is not null
