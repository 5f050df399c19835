-- Fills each merged mart from the marts that it replaced. A column that a statement omits takes its declared default.

insert into merged_marts.marts.model_comparisons by name
select * rename (auc as model_estimate, comparator_auc as comparator_estimate) from auc_comparisons;

insert into merged_marts.marts.model_comparisons by name
select * rename (auc as model_estimate, comparator_auc as comparator_estimate) from auc_gains;

insert into merged_marts.marts.model_comparisons by name
select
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
where gains.metric not in ('auc_with', 'auc_without');

insert into merged_marts.marts.model_comparisons by name
select
    * rename (spline_auc as model_estimate, linear_auc as comparator_estimate),
    'apparent' as evaluation,
    'linearity' as comparison,
    'linear' as comparator,
    spline_auc - linear_auc as estimate
from linearity_checks;

insert into merged_marts.marts.model_comparisons by name
select distinct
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
    differences.imputation = 'median_minus_chained' and median.imputation = 'median' and chained.imputation = 'chained';

insert into merged_marts.marts.imputation_diagnostics by name
select * from imputation_diagnostics;

insert into merged_marts.marts.imputation_diagnostics by name
select * from marker_imputations;

insert into merged_marts.marts.incidence_curves by name
select * from incidence_curves;

insert into merged_marts.marts.incidence_curves by name
select * rename (days_elapsed as days, cumulative_incidence as estimate) from group_incidence_curves;

insert into merged_marts.marts.stratified_effects by name
select * from subgroup_effects;

insert into merged_marts.marts.stratified_effects by name
select
    * rename (held_out as category),
    case evaluation
        when 'leave_one_trial_out' then 'trial'
        when 'leave_one_quarter_out' then 'enrollment_quarter'
        else 'split'
    end as variable
from held_out_effects;

insert into merged_marts.marts.stratified_effects by name
select
    * rename (other_group as category),
    'benefit_group' as variable
from index_agreement;

insert into merged_marts.marts.variable_summaries by name
select * from cohort_characteristics;

-- Only a number has a standard deviation, unless one patient has it. The mean of any other term is a share.
insert into merged_marts.marts.variable_summaries by name
select
    * exclude (term, mean) rename (benefit_group as patient_group, n_known as n_available),
    'benefit_group' as grouped_by,
    split_part(term, '=', 1) as characteristic,
    case
        when contains(term, '=') then term[strpos(term, '=') + 1:]
        when std_dev is null and (n_known > 1 or mean in (0, 1)) then 'true'
        else 'all'
    end as category,
    case when category <> 'all' then group_characteristics.mean end as proportion,
    case when category = 'all' then group_characteristics.mean end as mean
from group_characteristics;

insert into merged_marts.marts.variable_summaries by name
select
    * rename (model as characteristic, n_patients as n_available),
    'outcome' as grouped_by
from marker_levels;

insert into merged_marts.marts.benefit_index_curves by name
select
    * exclude (modelled_odds_ratio) rename (odds_ratio as estimate),
    'odds_ratio' as measure
from benefit_curves;

insert into merged_marts.marts.benefit_index_curves by name
select
    * exclude (odds_ratio, ci_lower, ci_upper, reason) rename (modelled_odds_ratio as estimate),
    'modelled_odds_ratio' as measure
from benefit_curves
where modelled_odds_ratio is not null;

insert into merged_marts.marts.benefit_index_curves by name
select
    * rename (probability as estimate),
    'probability' as measure
from outcome_probabilities;

insert into merged_marts.marts.fit_summaries by name
select * from development_summaries;

insert into merged_marts.marts.fit_summaries by name
select
    *,
    'benefit_index' as method
from benefit_indices;

insert into merged_marts.marts.patient_assignments by name
select
    * exclude (is_test),
    'split' as design,
    case when is_test then 'test' else 'training' end as patient_group
from split_assignments;

insert into merged_marts.marts.patient_assignments by name
select
    * exclude (matching) rename (arm as patient_group),
    matching || '_matching' as design
from matched_patients;

insert into merged_marts.marts.auxiliary_coefficients by name
select
    *,
    'level_logistic' as regression
from threshold_coefficients;

insert into merged_marts.marts.auxiliary_coefficients by name
select
    *,
    'marker_trajectory' as regression
from marker_trajectories;

insert into merged_marts.marts.population_accuracy by name
select * from subgroup_accuracy;

insert into merged_marts.marts.population_accuracy by name
select * from predictive_values;
