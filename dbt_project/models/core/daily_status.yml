# Generated from the table declarations by `make tables`.
models:
- name: daily_status
  description: The WHO 0-10 level, in datasets with a status table. One row per dataset, patient_id, day.
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id, day]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: day, data_type: integer, description: 'Days since the index day, which is day 0.'}
  - {name: who_score, data_type: integer, description: 'The level, where the record allows only one.'}
  - {name: who_low, data_type: integer, description: The lowest level that the record allows.}
  - {name: who_high, data_type: integer, description: The highest level that the record allows.}
  - {name: basis, data_type: varchar, description: 'recorded, dead, at_home, carried_forward, missed or not_followed.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
