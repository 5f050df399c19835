# Generated from the table declarations by `make tables`.
models:
- name: metric_history
  description: '`marts.metrics` of every published build. One row per build_id, analysis, model, dataset, outcome, evaluation, subgroup, metric.'
  data_tests:
  - grain:
      arguments:
        key: [build_id, analysis, model, dataset, outcome, evaluation, subgroup, metric]
  columns:
  - {name: build_id, data_type: varchar, description: A build of `audit.builds`.}
  - {name: built_at, data_type: timestamp, description: 'When it was built, in UTC.'}
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: metric, data_type: varchar, description: 'auc, calibration_slope, calibration_in_the_large, oe_ratio, brier, ipa and so on.'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
