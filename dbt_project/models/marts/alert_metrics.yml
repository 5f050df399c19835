# Generated from the table declarations by `make tables`.
models:
- name: alert_metrics
  description: What an alert catches and what it costs, at each cut-off, in an analysis with `prediction_times`. One row per analysis, model, dataset, outcome, evaluation, subgroup, cutoff, metric.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, cutoff, metric]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: cutoff, data_type: double, description: 'A prediction at or beyond this risk, score or value is an alert.'}
  - {name: metric, data_type: varchar, description: 'events_caught, lead_time_hours, alerts_per_100_patient_days or number_needed_to_evaluate.'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
