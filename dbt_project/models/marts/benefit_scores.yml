# Generated from the table declarations by `make tables`.
models:
- name: benefit_scores
  description: Each eligible patient's benefit index and group. One row per analysis, model, dataset, patient_id.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, patient_id]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: benefit_index, data_type: double, description: Within 0 to 1 among the patients it was fitted to; higher means more benefit.}
  - {name: odds_ratio, data_type: double, description: 'The modelled odds ratio for a worse outcome, treated against control.'}
  - {name: benefit_group, data_type: varchar, description: 'B1 (most benefit), B2 or B3; or B or NB for an index with no three-way cut.'}
  - {name: two_way_group, data_type: varchar, description: 'B where the odds ratio is below 1, and otherwise NB.'}
  - {name: scored_by, data_type: varchar, description: 'The index that gave this row: the model itself, or its fallback.'}
  - {name: reason, data_type: varchar, description: Why the model itself could not score the patient.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
