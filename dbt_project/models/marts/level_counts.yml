# Generated from the table declarations by `make tables`.
models:
- name: level_counts
  description: The patients who have each level of a variable at any of an analysis's `prediction_times`. Masking reads them. One row per analysis, variable, level.
  data_tests:
  - grain:
      arguments:
        key: [analysis, variable, level]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: variable, data_type: varchar, description: A category or a yes/no variable of the main cohort.}
  - {name: level, data_type: varchar, description: 'A level, or `true` or `false`.'}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
