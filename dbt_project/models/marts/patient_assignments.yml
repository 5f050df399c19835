# Generated from the table declarations by `make tables`.
models:
- name: patient_assignments
  description: Which patients were held back for testing under `split`, and which were matched in a treated-only cohort. One row per analysis, cohort, design, dataset, patient_id.
  data_tests:
  - grain:
      arguments:
        key: [analysis, cohort, design, dataset, patient_id]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: design, data_type: varchar, description: 'split, exact_matching or nearest_matching.'}
  - {name: dataset, data_type: varchar, description: The patient's dataset; a matched control's is the main cohort's.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: patient_group, data_type: varchar, description: training or test in a split; treated or control in a matching.}
  - {name: subclass, data_type: bigint, description: The cell or pair of a matching.}
  - {name: weight, data_type: double, description: The matching weight.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
