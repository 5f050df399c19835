-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with imputation_diagnostics as ({{ analysis_result('imputation_diagnostics') }}),
marker_imputations as ({{ analysis_result('marker_imputations') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(dataset, null)::varchar as dataset,
coalesce(variable, null)::varchar as variable,
coalesce(category, 'all')::varchar as category,
coalesce(n_observed, null)::bigint as n_observed,
coalesce(n_ranges, null)::bigint as n_ranges,
coalesce(n_missing, null)::bigint as n_missing,
coalesce(is_imputed, null)::boolean as is_imputed,
coalesce(observed_mean, null)::double as observed_mean,
coalesce(imputed_mean, null)::double as imputed_mean,
coalesce(observed_sd, null)::double as observed_sd,
coalesce(imputed_sd, null)::double as imputed_sd,
coalesce(r_hat, null)::double as r_hat,
coalesce(reason, null)::varchar as reason,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from imputation_diagnostics)
union all by name
(select * from marker_imputations))
