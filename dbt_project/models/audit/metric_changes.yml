# Generated from the table declarations by `make tables`.
models:
- name: metric_changes
  description: The metrics that moved, came or went since the previous build. One row per analysis, model, dataset, outcome, evaluation, subgroup, metric.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, metric]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: metric, data_type: varchar, description: As in `marts.metrics`.}
  - {name: previous_estimate, data_type: double, description: In the previous build.}
  - {name: estimate, data_type: double, description: In this build.}
  - {name: difference, data_type: double, description: This less the previous.}
  - {name: previous_n_patients, data_type: bigint, description: Patients that it rested on before.}
  - {name: n_patients, data_type: bigint, description: Patients that it rests on.}
  - {name: changed_inputs, data_type: varchar, description: Every input that differs between the two builds.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
