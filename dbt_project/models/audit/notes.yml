# Generated from the table declarations by `make tables`.
models:
- name: notes
  description: What to know about a dataset, though it stopped nothing. One row per dataset, note.
  data_tests:
  - grain:
      arguments:
        key: [dataset, note]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: note, data_type: varchar, description: The sentence.}
