# Generated from the table declarations by `make tables`.
models:
- name: score_components
  description: What each term adds to a library model's score. One row per analysis, model, dataset, patient_id, term.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, patient_id, term]
      config: {where: hash(patient_id) % 16 = 0}
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: term, data_type: varchar, description: The term's name in the model file.}
  - {name: contribution, data_type: double, description: 'Its points, or its share of the linear predictor; with the intercept they add up to the score.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
