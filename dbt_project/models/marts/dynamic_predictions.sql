{{ config(materialized='view') }}

select
    predictions.analysis,
    predictions.model,
    predictions.dataset,
    predictions.patient_id,
    points.hours as hours_from_index,
    predictions.score,
    predictions.risk,
    predictions.reason,
    analyses.is_synthetic
from {{ ref('int_predictions') }} as predictions
inner join {{ ref('int_points') }} as points on predictions.patient_key = points.point_key and not points.is_baseline
inner join {{ ref('int_analyses') }} as analyses on predictions.analysis = analyses.analysis
