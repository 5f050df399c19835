{{ config(materialized='view') }}

select
    predictions.analysis,
    predictions.model,
    predictions.dataset,
    predictions.patient_id,
    predictions.score,
    predictions.risk,
    predictions.uncorrected_risk,
    predictions.reason,
    analyses.is_synthetic
from {{ ref('int_predictions') }} as predictions
inner join {{ ref('int_analyses') }} as analyses on predictions.analysis = analyses.analysis
anti join {{ source('raw', 'prediction_times') }} as times on predictions.analysis = times.analysis
