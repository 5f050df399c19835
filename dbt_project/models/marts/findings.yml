# Generated from the table declarations by `make tables`.
models:
- name: findings
  description: Conclusions and warnings in plain words. One row per analysis, position.
  data_tests:
  - grain:
      arguments:
        key: [analysis, position]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: position, data_type: bigint, description: The order to read them in.}
  - {name: topic, data_type: varchar, description: What the sentence is about.}
  - {name: finding, data_type: varchar, description: The sentence.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
