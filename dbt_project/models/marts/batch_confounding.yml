# Generated from the table declarations by `make tables`.
models:
- name: batch_confounding
  description: Whether a yes/no outcome differs between the batches of an assay that the analysis uses. One row per analysis, dataset, outcome, assay, panel, batch.
  data_tests:
  - grain:
      arguments:
        key: [analysis, dataset, outcome, assay, panel, batch]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: assay, data_type: varchar, description: 'The assay, as the study file names it.'}
  - {name: panel, data_type: varchar, description: 'The Olink panel, or `all`.'}
  - {name: batch, data_type: varchar, description: The batch of the patients' baseline samples.}
  - {name: n_patients, data_type: bigint, description: Patients in the batch whose outcome is known.}
  - {name: n_events, data_type: bigint, description: Those who had the outcome.}
  - {name: p_value, data_type: double, description: Of the test that the event rate is the same in all batches of the panel.}
  - {name: is_confounded, data_type: boolean, description: True where that p-value is below 0.05.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
