-- What does each marker add to the clinical model?
-- The incremental value of the biomarker protocol. `apparent` rows flatter the marker.
with comparisons as (
    select * from marts.model_comparisons
    where comparison = 'added_marker'
),

-- The comparison of AUCs has each model's own AUC beside the gain. Here each of the three is a row.
estimates as (
    select * replace (case when metric in ('auc', 'net_benefit') then metric || '_gain' else metric end as metric)
    from comparisons
    union all
    select
        * replace (
            'auc_with' as metric,
            model_estimate as estimate,
            model_lower as ci_lower,
            model_upper as ci_upper
        )
    from comparisons
    where metric = 'auc' and model_estimate is not null
    union all
    select
        * replace (
            'auc_without' as metric,
            comparator_estimate as estimate,
            comparator_lower as ci_lower,
            comparator_upper as ci_upper
        )
    from comparisons
    where metric = 'auc' and comparator_estimate is not null
)

select
    analysis,
    outcome,
    model as marker,
    evaluation,
    metric,
    risk_threshold,
    estimate,
    ci_lower,
    ci_upper,
    p_value,
    reason,
    is_synthetic
from estimates
order by all
