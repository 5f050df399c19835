# Generated from the table declarations by `make tables`.
models:
- name: alert_counts
  description: The unweighted counts behind `marts.alert_metrics`, averaged over imputed sets. Masking reads them. One row per analysis, model, dataset, outcome, evaluation, subgroup, cutoff, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup, cutoff, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: cutoff, data_type: double, description: 'A prediction at or beyond this risk, score or value is an alert.'}
  - {name: point, data_type: bigint, description: 'The cut-off''s position, in the order of rising risk.'}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: n_caught, data_type: bigint, description: Patients with an alert whose window holds their event.}
  - {name: n_predictions, data_type: bigint, description: Predictions made for those patients; not a number of patients.}
  - {name: n_alerts, data_type: bigint, description: Those of the predictions that are alerts.}
  - {name: n_smallest_cell, data_type: bigint, description: 'The fewest patients in a non-empty cell of the two-by-two table, or missed.'}
  - {name: n_band_events, data_type: bigint, description: 'Patients with a prediction from the last cut-off to this one, before their event.'}
  - {name: n_band_others, data_type: bigint, description: Patients with such a prediction whose window holds no event.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
