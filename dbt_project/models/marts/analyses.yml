# Generated from the table declarations by `make tables`.
models:
- name: analyses
  description: The analyses of the study file. One row per analysis.
  data_tests:
  - grain:
      arguments:
        key: [analysis]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: kind, data_type: varchar, description: 'validate, develop, biomarker or benefit.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: eligibility, data_type: varchar, description: The SQL condition that its main cohort meets.}
  - {name: settings, data_type: varchar, description: 'Its entry in the study file, as JSON.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
