# Generated from the table declarations by `make tables`.
models:
- name: decision_curves
  description: Net benefit at each threshold probability. One row per analysis, model, dataset, outcome, evaluation, subgroup, calibration, threshold.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, calibration, threshold]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: calibration, data_type: varchar, description: '`original`, or `recalibrated` to these patients.'}
  - {name: threshold, data_type: double, description: The risk at or above which one would act.}
  - {name: net_benefit, data_type: double, description: 'True positives less weighted false positives, per patient.'}
  - {name: net_benefit_treat_all, data_type: double, description: The net benefit of acting on everyone.}
  - {name: gain_over_treat_all, data_type: double, description: The difference between those two.}
  - {name: best_predictor, data_type: varchar, description: 'The best single predictor, or `clinical`.'}
  - {name: gain_over_best_predictor, data_type: double, description: 'The net benefit less that predictor''s, on the same patients.'}
  - {name: sensitivity, data_type: double, description: The share of events that are positive.}
  - {name: specificity, data_type: double, description: The share of non-events that are negative.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
