# Generated from the table declarations by `make tables`.
models:
- name: scored_cohort_columns
  description: What the study's own columns of `marts.scored_cohort` hold. One row per column_name.
  data_tests:
  - grain:
      arguments:
        key: [column_name]
  columns:
  - {name: column_name, data_type: varchar, description: 'Its name. One that would clash with another, or pass 63 characters, ends in a checksum.'}
  - {name: position, data_type: bigint, description: Its position among these columns.}
  - {name: kind, data_type: varchar, description: 'variable, range_low, range_high, cohort, eligibility, outcome, score, risk, benefit_index, benefit_group or two_way_group.'}
  - {name: analysis, data_type: varchar, description: 'The analysis of a cohort, a fitted model or a benefit index; null for a library model.'}
  - {name: name, data_type: varchar, description: 'The variable, cohort, outcome or model.'}
  - {name: description, data_type: varchar, description: The comment that the column has.}
