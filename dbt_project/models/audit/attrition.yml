# Generated from the table declarations by `make tables`.
models:
- name: attrition
  description: 'Every patient left out of an analysis: by eligibility step, then by model, outcome and reason. One row per analysis, cohort, step, model, outcome, reason.'
  data_tests:
  - grain:
      arguments:
        key: [analysis, cohort, step, model, outcome, reason]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: cohort, data_type: varchar, description: '`main`, or the name of a validation cohort.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: step, data_type: integer, description: 'From 0; null for exclusions from one model or outcome, or from a validation cohort, which may overlap.'}
  - {name: model, data_type: varchar, description: The model that they were left out of; null for all.}
  - {name: outcome, data_type: varchar, description: The outcome that they were left out of; null for all.}
  - {name: reason, data_type: varchar, description: Why they were left out.}
  - {name: n_excluded, data_type: bigint, description: Patients left out.}
  - {name: n_remaining, data_type: bigint, description: Patients still eligible after this step.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
