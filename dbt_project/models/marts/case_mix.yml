# Generated from the table declarations by `make tables`.
models:
- name: case_mix
  description: The inputs of each frozen model, by quarter and site. One row per analysis, model, dataset, subgroup, variable.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, subgroup, variable]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: A frozen model.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: variable, data_type: varchar, description: One of its inputs.}
  - {name: n_patients, data_type: bigint, description: Eligible patients in the subgroup.}
  - {name: share_missing, data_type: double, description: 'The share of them, from 0 to 1, with no value.'}
  - {name: mean, data_type: double, description: The mean; for a boolean the share who have it; null for a category.}
  - {name: std_dev, data_type: double, description: The standard deviation.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
