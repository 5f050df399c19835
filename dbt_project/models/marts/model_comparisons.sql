-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with model_comparisons as ({{ analysis_result('model_comparisons') }}),
sample_sizes as ({{ analysis_result('sample_sizes') }}),
auc_comparisons as ({{ analysis_result('auc_comparisons') }}),
auc_gains as ({{ analysis_result('auc_gains') }}),
added_value as ({{ analysis_result('added_value') }}),
linearity_checks as ({{ analysis_result('linearity_checks') }}),
imputation_comparisons as ({{ analysis_result('imputation_comparisons') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(model, null)::varchar as model,
coalesce(dataset, null)::varchar as dataset,
coalesce(outcome, null)::varchar as outcome,
coalesce(evaluation, null)::varchar as evaluation,
coalesce(subgroup, 'all')::varchar as subgroup,
coalesce(comparison, 'models')::varchar as comparison,
coalesce(comparator, null)::varchar as comparator,
coalesce(metric, 'auc')::varchar as metric,
coalesce(is_best_predictor, false)::boolean as is_best_predictor,
coalesce(is_clinical_model, false)::boolean as is_clinical_model,
coalesce(risk_threshold, null)::double as risk_threshold,
coalesce(model_estimate, null)::double as model_estimate,
coalesce(model_lower, null)::double as model_lower,
coalesce(model_upper, null)::double as model_upper,
coalesce(comparator_estimate, null)::double as comparator_estimate,
coalesce(comparator_lower, null)::double as comparator_lower,
coalesce(comparator_upper, null)::double as comparator_upper,
coalesce(estimate, null)::double as estimate,
coalesce(ci_lower, null)::double as ci_lower,
coalesce(ci_upper, null)::double as ci_upper,
coalesce(p_value, null)::double as p_value,
coalesce(n_patients, null)::bigint as n_patients,
coalesce(n_events, null)::bigint as n_events,
coalesce(n_bootstraps, null)::bigint as n_bootstraps,
coalesce(reason, null)::varchar as reason,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from model_comparisons)
union all by name
(select * rename (auc as model_estimate, comparator_auc as comparator_estimate) from auc_comparisons)
union all by name
(select * rename (auc as model_estimate, comparator_auc as comparator_estimate) from auc_gains)
union all by name
(select
    gains.* replace (case when gains.metric like '%gain' then gains.metric[:-6] else gains.metric end as metric),
    'added_marker' as comparison,
    'clinical' as comparator,
    true as is_clinical_model,
    with_marker.estimate as model_estimate,
    with_marker.ci_lower as model_lower,
    with_marker.ci_upper as model_upper,
    without_marker.estimate as comparator_estimate,
    without_marker.ci_lower as comparator_lower,
    without_marker.ci_upper as comparator_upper
from added_value as gains
left join added_value as with_marker
    on
        gains.analysis = with_marker.analysis and gains.model = with_marker.model
        and gains.evaluation = with_marker.evaluation
        and gains.metric = 'auc_gain' and with_marker.metric = 'auc_with'
left join added_value as without_marker
    on
        gains.analysis = without_marker.analysis and gains.model = without_marker.model
        and gains.evaluation = without_marker.evaluation
        and gains.metric = 'auc_gain' and without_marker.metric = 'auc_without'
where gains.metric not in ('auc_with', 'auc_without'))
union all by name
(select
    * rename (spline_auc as model_estimate, linear_auc as comparator_estimate),
    'apparent' as evaluation,
    'linearity' as comparison,
    'linear' as comparator,
    spline_auc - linear_auc as estimate
from linearity_checks)
union all by name
(select distinct
    differences.* exclude (imputation),
    fits.dataset,
    fits.outcome,
    'out_of_bag' as evaluation,
    'imputation' as comparison,
    'chained' as comparator,
    median.estimate as model_estimate,
    median.ci_lower as model_lower,
    median.ci_upper as model_upper,
    chained.estimate as comparator_estimate,
    chained.ci_lower as comparator_lower,
    chained.ci_upper as comparator_upper
from imputation_comparisons as differences
inner join imputation_comparisons as median using (analysis, model, metric)
inner join imputation_comparisons as chained using (analysis, model, metric)
left join sample_sizes as fits using (analysis, model)
where
    differences.imputation = 'median_minus_chained' and median.imputation = 'median' and chained.imputation = 'chained'))
