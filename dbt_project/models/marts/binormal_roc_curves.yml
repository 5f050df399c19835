# Generated from the table declarations by `make tables`.
models:
- name: binormal_roc_curves
  description: The smooth ROC curve of a marker that is normal among events and among non-events. One row per analysis, model, dataset, outcome, evaluation, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: point, data_type: bigint, description: The position along the curve.}
  - {name: sensitivity, data_type: double, description: The share of events that are positive.}
  - {name: specificity, data_type: double, description: The share of non-events that are negative.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
