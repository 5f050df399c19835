# Generated from the table declarations by `make tables`.
models:
- name: messages
  description: The template and typed values of each finding and reason, from which masking renders it again. One row per analysis, message, document.
  data_tests:
  - grain:
      arguments:
        key: [analysis, message, document]
  columns:
  - {name: analysis, data_type: varchar, description: The analysis; null for the reason why a dataset lacks an outcome.}
  - {name: message, data_type: varchar, description: The text as the other tables hold it.}
  - {name: code, data_type: varchar, description: The kind of message.}
  - {name: document, data_type: varchar, description: 'Its template, unmasked values and source rows, as JSON.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
