# Generated from the table declarations by `make tables`.
models:
- name: auxiliary_coefficients
  description: The coefficients of regressions that examine a marker or an index, and score no patient. One row per analysis, regression, model, cohort, dataset, outcome, evaluation, outcome_level, term.
  data_tests:
  - grain:
      arguments:
        key: [analysis, regression, model, cohort, dataset, outcome, evaluation, outcome_level, term]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: regression, data_type: varchar, description: 'marker_trajectory (a linear mixed model of repeated samples, in the marker''s units) or level_logistic (the log odds of `outcome_level` or worse, which checks proportional odds).'}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'For level_logistic, how the index was evaluated; otherwise null.'}
  - {name: outcome_level, data_type: varchar, description: 'For level_logistic, the outcome''s level or range of levels; otherwise null.'}
  - {name: term, data_type: varchar, description: 'For level_logistic, treatment (at an index of 0) or treatment_by_index. For marker_trajectory, intercept, event, days, days*event, a time point or a stage; or sd(patient), sd(days) or sd(residual).'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: std_error, data_type: double, description: 'The standard error, where the method gives a valid one.'}
  - {name: p_value, data_type: double, description: 'Two-sided, not adjusted for the number of comparisons.'}
  - {name: n_patients, data_type: bigint, description: 'For marker_trajectory, patients with a sample and a known outcome.'}
  - {name: n_samples, data_type: bigint, description: Their samples.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
