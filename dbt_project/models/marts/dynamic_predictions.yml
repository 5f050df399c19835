# Generated from the table declarations by `make tables`.
models:
- name: dynamic_predictions
  description: Scores from observed values, at each of an analysis's `prediction_times` at which the patient was at risk. One row per analysis, model, dataset, patient_id, hours_from_index.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, patient_id, hours_from_index]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: hours_from_index, data_type: double, description: The prediction time.}
  - {name: score, data_type: double, description: 'Points, a linear predictor, or a single predictor''s own value.'}
  - {name: risk, data_type: double, description: 'Probability of the model''s outcome, where the model gives one.'}
  - {name: reason, data_type: varchar, description: Why there is no score.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
