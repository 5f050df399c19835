# Generated from the table declarations by `make tables`.
models:
- name: dictionary
  description: The variables, the study's own included. One row per variable.
  data_tests:
  - grain:
      arguments:
        key: [variable]
  columns:
  - {name: variable, data_type: varchar, description: 'The name that study files, models and conditions use.'}
  - {name: type, data_type: varchar, description: 'number, boolean or category.'}
  - {name: unit, data_type: varchar, description: The unit that values are stored in.}
  - {name: lowest, data_type: double, description: The least that a living patient can have.}
  - {name: highest, data_type: double, description: The most that a living patient can have.}
  - {name: derived_from, data_type: varchar, description: What a missing value is computed from.}
  - {name: description, data_type: varchar, description: What it is.}
