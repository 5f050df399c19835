# Generated from the table declarations by `make tables`.
models:
- name: risk_by_points
  description: Observed risk at each total of a points score. One row per analysis, model, dataset, outcome, evaluation, points.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, points]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: points, data_type: double, description: 'The total; with more than 50 distinct totals, the rounded start of a decile.'}
  - {name: n_patients, data_type: double, description: 'Patients with this total whose outcome is settled, averaged over imputed sets.'}
  - {name: n_events, data_type: double, description: 'Their events, averaged over imputed sets.'}
  - {name: estimate, data_type: double, description: 'The share with the event, weighted for censoring.'}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: published_risk, data_type: double, description: 'The risk that the model''s own table gives this total, if it has one.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
