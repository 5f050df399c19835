# Generated from the table declarations by `make tables`.
models:
- name: rejected_values
  description: Values that were unreadable or impossible, and so are missing. A derived value has the file, row and column of its first input. One row per dataset, patient_id, variable, reason, file_name, source_row, source_column.
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id, variable, reason, file_name, source_row, source_column]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: Null where the row's patient is not in the patients table.}
  - {name: variable, data_type: varchar, description: A variable of `core.dictionary`.}
  - {name: value, data_type: varchar, description: 'The cell as it was written, or the derived value.'}
  - {name: reason, data_type: varchar, description: Why it was rejected.}
  - {name: file_name, data_type: varchar, description: The file that the value came from.}
  - {name: source_row, data_type: bigint, description: 'Its row there, as a spreadsheet numbers it.'}
  - {name: source_column, data_type: varchar, description: The column's header.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
