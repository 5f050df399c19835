# Generated from the table declarations by `make tables`.
models:
- name: model_comparisons
  description: Two models compared on the same patients. In validation each pair of models appears in both orders. One row per analysis, model, dataset, outcome, evaluation, subgroup, comparison, comparator, metric.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, comparison, comparator, metric]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: comparison, data_type: varchar, description: 'models (paired DeLong); added_marker (the clinical predictors with the marker `model`, against without it); linearity (a three-knot spline of the predictor `model`, against its value); or imputation (median against chained imputation, on the patients that each bootstrap resample leaves out).'}
  - {name: comparator, data_type: varchar, description: 'A model or single predictor; or by `comparison`, clinical, linear or chained.'}
  - {name: metric, data_type: varchar, description: 'auc, or another metric of `marts.metrics`. For an added marker also net_benefit, odds_ratio (adjusted, for one unit more), and nri and continuous_nri, each also with _events and _non_events.'}
  - {name: is_best_predictor, data_type: boolean, description: Whether the comparator is the best single predictor by AUC.}
  - {name: is_clinical_model, data_type: boolean, description: Whether the comparator is the analysis's clinical model.}
  - {name: risk_threshold, data_type: double, description: 'The risk at or above which a patient is positive, for nri and net_benefit.'}
  - {name: model_estimate, data_type: double, description: 'The model''s own value of the metric, on the shared patients.'}
  - {name: model_lower, data_type: double, description: 'Lower limit of its 95% interval, where the comparison is resampled.'}
  - {name: model_upper, data_type: double, description: Upper limit of that interval.}
  - {name: comparator_estimate, data_type: double, description: 'The comparator''s value of the metric, on the same patients.'}
  - {name: comparator_lower, data_type: double, description: 'Lower limit of its 95% interval, where the comparison is resampled.'}
  - {name: comparator_upper, data_type: double, description: Upper limit of that interval.}
  - {name: estimate, data_type: double, description: 'The model''s value less the comparator''s, or the odds ratio or NRI itself.'}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: p_value, data_type: double, description: 'Two-sided and unadjusted: DeLong''s test, or Wald''s of the marker or the cubic term.'}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: n_bootstraps, data_type: bigint, description: 'For imputation, the resamples in which both methods gave the metric.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
