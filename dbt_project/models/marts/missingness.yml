# Generated from the table declarations by `make tables`.
models:
- name: missingness
  description: How complete each variable is that a dataset maps or derives. One row per dataset, variable.
  data_tests:
  - grain:
      arguments:
        key: [dataset, variable]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: variable, data_type: varchar, description: A variable of `core.dictionary`.}
  - {name: n_patients, data_type: bigint, description: Patients in the dataset.}
  - {name: n_available, data_type: bigint, description: Those with a baseline value or range.}
  - {name: n_derived, data_type: bigint, description: Those whose value was computed from others.}
  - {name: n_ranges, data_type: bigint, description: Those whose value is known only as a range.}
  - {name: share_missing, data_type: double, description: 'The share, from 0 to 1, who have neither.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
