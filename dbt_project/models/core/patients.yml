# Generated from the table declarations by `make tables`.
models:
- name: patients
  description: The patients as the study's files record them. One row per dataset, patient_id.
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
  - {name: bmi_category, data_type: varchar, description: 'underweight, normal, overweight, obesity_class_1_2, obesity_class_3 or unknown.'}
  - {name: death_days, data_type: double, description: Days from the index time to death.}
  - {name: discharge_days, data_type: double, description: Days from the index time to the first live discharge.}
  - {name: follow_up_days, data_type: double, description: Days followed; null where follow-up is complete or not known.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
