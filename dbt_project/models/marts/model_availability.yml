# Generated from the table declarations by `make tables`.
models:
- name: model_availability
  description: Which models each dataset can score. One row per dataset, model.
  data_tests:
  - grain:
      arguments:
        key: [dataset, model]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: model, data_type: varchar, description: A library model.}
  - {name: is_computable, data_type: boolean, description: True where the weights are known and every input was measured in someone.}
  - {name: absent_inputs, data_type: varchar, description: Inputs that no patient has.}
  - {name: lacks, data_type: varchar, description: 'What was not published: weights, intercept or scaling.'}
  - {name: outcome, data_type: varchar, description: The outcome that the model is meant for.}
  - {name: outcome_reason, data_type: varchar, description: Why the dataset cannot give that outcome; null where it can.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
