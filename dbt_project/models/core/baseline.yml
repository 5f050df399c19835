# Generated from the table declarations by `make tables`.
models:
- name: baseline
  description: The value closest to the index time, or one derived from such values. A missing value has no row. One row per dataset, patient_id, variable.
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id, variable]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: variable, data_type: varchar, description: A variable of `core.dictionary`.}
  - {name: value, data_type: double, description: In the dictionary's unit; 0 or 1 for a boolean; null for a category or a range.}
  - {name: label, data_type: varchar, description: 'A category''s level, or a range as it was written.'}
  - {name: unit, data_type: varchar, description: The unit of the value and its bounds.}
  - {name: value_low, data_type: double, description: The least that a value known only as a range can be.}
  - {name: value_high, data_type: double, description: The most that it can be.}
  - {name: hours_from_index, data_type: double, description: When it was measured; null if it came from an undated table or was derived.}
  - {name: is_derived, data_type: boolean, description: True where it was computed from other values.}
  - {name: file_name, data_type: varchar, description: The file that the value came from.}
  - {name: source_row, data_type: bigint, description: 'Its row there, as a spreadsheet numbers it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
