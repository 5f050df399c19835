# Generated from the table declarations by `make tables`.
models:
- name: population_accuracy
  description: 'Accuracy at a model''s one cut-off in other populations: each subgroup, and for a marker each assumed prevalence. One row per analysis, model, dataset, outcome, evaluation, subgroup, prevalence, metric.'
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, prevalence, metric]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: prevalence, data_type: double, description: 'For ppv and npv, the assumed share of patients with the outcome; otherwise null.'}
  - {name: metric, data_type: varchar, description: 'sensitivity, specificity, ppv or npv.'}
  - {name: cutoff, data_type: double, description: 'A marker''s or comparator''s own cut-off, or for a fitted model the training event rate.'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: n_patients, data_type: bigint, description: 'The denominator: events for sensitivity, non-events for specificity.'}
  - {name: reference, data_type: varchar, description: 'The largest subgroup of the same grouping, which the others are tested against.'}
  - {name: test, data_type: varchar, description: 'chi_squared, or fisher where an expected count is under 5; null for the reference.'}
  - {name: p_value, data_type: double, description: 'Two-sided, not adjusted for the number of comparisons.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
