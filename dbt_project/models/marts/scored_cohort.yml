# Generated from the table declarations by `make tables`.
models:
- name: scored_cohort
  description: A column for each baseline variable, named omics feature, cohort, outcome, score and benefit group, which `marts.scored_cohort_columns` lists. Values are as observed, never imputed. One row per dataset, patient_id.
  config:
    contract: {enforced: false}
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: person_id, data_type: varchar, description: Shared by one person's repeated tests or stays; otherwise the patient id.}
  - {name: index_at, data_type: timestamp, description: 'Admission, randomisation or test time, by the local clock; null in undated data.'}
  - {name: site, data_type: varchar, description: Hospital or centre.}
  - {name: trial, data_type: varchar, description: The trial that enrolled the patient.}
  - {name: arm, data_type: varchar, description: '`treated` or `control`.'}
  - {name: enrollment_quarter, data_type: varchar, description: 'Quarter of the index time, such as 2020-Q2.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
