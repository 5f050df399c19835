# Generated from the table declarations by `make tables`.
models:
- name: events
  description: The recorded events. One that is keyed by person is listed under each stay that it follows. One row per dataset, patient_id, event, occurred_at, hours_from_index.
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id, event, occurred_at, hours_from_index]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: event, data_type: varchar, description: 'Its standard name, such as death or ventilation, or else the study''s own.'}
  - {name: occurred_at, data_type: timestamp, description: By the local clock; midnight for a date alone; null if it is not known.}
  - {name: hours_from_index, data_type: double, description: Whole days of 24 hours if either time is a date alone; null if it is undated.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
