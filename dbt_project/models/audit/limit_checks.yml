# Generated from the table declarations by `make tables`.
models:
- name: limit_checks
  description: Each limit of the study file, against each figure that it matches. One row per limit_number, subject.
  data_tests:
  - grain:
      arguments:
        key: [limit_number, subject]
  columns:
  - {name: limit_number, data_type: integer, description: 'Its position under `limits`, from 1.'}
  - {name: metric, data_type: varchar, description: What is limited.}
  - {name: subject, data_type: varchar, description: Whose figure this is.}
  - {name: estimate, data_type: double, description: The figure.}
  - {name: at_least, data_type: double, description: The lower limit.}
  - {name: at_most, data_type: double, description: The upper limit.}
  - {name: action, data_type: varchar, description: stop or warn.}
  - {name: is_breached, data_type: boolean, description: 'True where the figure is outside the limit, or missing.'}
  - {name: message, data_type: varchar, description: The same in a sentence.}
