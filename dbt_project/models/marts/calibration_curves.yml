# Generated from the table declarations by `make tables`.
models:
- name: calibration_curves
  description: LOESS-smoothed observed risk against predicted risk. One row per analysis, model, dataset, outcome, evaluation, subgroup, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: point, data_type: bigint, description: The position along the curve.}
  - {name: predicted_risk, data_type: double, description: The model's risk.}
  - {name: observed_risk, data_type: double, description: The smoothed share who had the outcome at that risk.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
