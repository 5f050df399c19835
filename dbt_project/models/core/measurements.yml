# Generated from the table declarations by `make tables`.
models:
- name: measurements
  description: The accepted values of the measurements tables. A value that is keyed by person is listed under each stay. One row per recorded value and patient.
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: variable, data_type: varchar, description: A variable of `core.dictionary`.}
  - {name: measured_at, data_type: timestamp, description: By the local clock; midnight for a date alone; null if it is not known.}
  - {name: hours_from_index, data_type: double, description: Whole days of 24 hours if either time is a date alone; null if it is undated.}
  - {name: value, data_type: double, description: In the dictionary's unit; 0 or 1 for a boolean; null for a category or a range.}
  - {name: label, data_type: varchar, description: 'A category''s level, or a range as it was written.'}
  - {name: available_hours_from_index, data_type: double, description: 'When the result became known, if that was later.'}
  - {name: end_hours_from_index, data_type: double, description: 'When an interval, such as an infusion, ended.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
