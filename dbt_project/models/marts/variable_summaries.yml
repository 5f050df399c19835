# Generated from the table declarations by `make tables`.
models:
- name: variable_summaries
  description: 'Observed values in the patients analysed: every variable and outcome in the cohort, the covariates by benefit group, and each marker by outcome. `marts.baseline_characteristics` describes the eligible patients. One row per analysis, model, cohort, dataset, outcome, subgroup, grouped_by, patient_group, characteristic, is_outcome, category.'
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, subgroup, grouped_by, patient_group, characteristic, is_outcome, category]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index whose benefit groups these are; otherwise null.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome whose groups these are; otherwise null.}
  - {name: subgroup, data_type: varchar, description: '`all`, a subgroup such as `site=A`, or a time point such as `day=3`.'}
  - {name: grouped_by, data_type: varchar, description: 'cohort, benefit_group or outcome.'}
  - {name: patient_group, data_type: varchar, description: 'all, a benefit group, events or non_events.'}
  - {name: characteristic, data_type: varchar, description: 'A variable, a marker, a multi-gene score or an outcome.'}
  - {name: is_outcome, data_type: boolean, description: Whether the characteristic is an outcome.}
  - {name: category, data_type: varchar, description: 'A category''s level, `true` for a yes/no, or `all` for a number.'}
  - {name: unit, data_type: varchar, description: 'The unit of a number, in the cohort''s rows.'}
  - {name: n_patients, data_type: bigint, description: 'Patients in the cohort, in the cohort''s rows.'}
  - {name: n_available, data_type: bigint, description: Patients of the group with an exact value.}
  - {name: n_in_category, data_type: bigint, description: 'Those in this category, in the cohort''s rows.'}
  - {name: proportion, data_type: double, description: The share of n_available in this category.}
  - {name: mean, data_type: double, description: 'The mean of a number, by benefit group.'}
  - {name: std_dev, data_type: double, description: Its sample standard deviation.}
  - {name: median_value, data_type: double, description: The median of a number.}
  - {name: lower_quartile, data_type: double, description: 'Its 25th percentile, interpolated.'}
  - {name: upper_quartile, data_type: double, description: 'Its 75th percentile, interpolated.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
