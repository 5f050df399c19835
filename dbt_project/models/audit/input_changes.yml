# Generated from the table declarations by `make tables`.
models:
- name: input_changes
  description: The inputs that differ from the previous build. One row per kind, input.
  data_tests:
  - grain:
      arguments:
        key: [kind, input]
  columns:
  - {name: kind, data_type: varchar, description: file or package.}
  - {name: input, data_type: varchar, description: Its name.}
  - {name: change, data_type: varchar, description: 'added, changed or removed.'}
