# Generated from the table declarations by `make tables`.
models:
- name: baseline_characteristics
  description: 'Table 1: observed baseline values in each cohort of an analysis, and by outcome, arm, site, trial, quarter and benefit group. The study''s own outcome variables, and categories with over 50 levels, are left out. For any other grouping, use the function `marts.characteristics_by`. One row per analysis, cohort, grouped_by, patient_group, characteristic, category.'
  data_tests:
  - grain:
      arguments:
        key: [analysis, cohort, grouped_by, patient_group, characteristic, category]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The dataset that the cohort is drawn from.}
  - {name: grouped_by, data_type: varchar, description: '`cohort` for the whole cohort; or `outcome=NAME`, arm, site, trial, enrollment_quarter, benefit_group or two_way_group.'}
  - {name: patient_group, data_type: varchar, description: 'The group: for a yes/no outcome 0 or 1, and `(missing)` for patients who have none.'}
  - {name: reference_group, data_type: varchar, description: 'What it is set against: the main cohort, the lowest outcome, control, the first quarter, the least benefit, or the largest site or trial.'}
  - {name: characteristic, data_type: varchar, description: A variable of `core.dictionary`.}
  - {name: category, data_type: varchar, description: 'A category''s level, `true` for a yes/no, or `all` for a number. A number that some have only as a range has `exact values`, and a row for each range.'}
  - {name: unit, data_type: varchar, description: The unit of a number.}
  - {name: n_patients, data_type: bigint, description: Patients in the group.}
  - {name: n_available, data_type: bigint, description: 'Those with a value; for a number''s own row, an exact one.'}
  - {name: n_in_category, data_type: bigint, description: Those in this category.}
  - {name: proportion, data_type: double, description: n_in_category over n_available.}
  - {name: mean, data_type: double, description: The mean of a number.}
  - {name: std_dev, data_type: double, description: Its sample standard deviation.}
  - {name: median_value, data_type: double, description: The median of a number.}
  - {name: lower_quartile, data_type: double, description: 'Its 25th percentile, interpolated.'}
  - {name: upper_quartile, data_type: double, description: 'Its 75th percentile, interpolated.'}
  - {name: standardised_difference, data_type: double, description: 'The mean or proportion less the reference group''s, over the root of the mean of their variances. Null for the reference group.'}
  - {name: reason, data_type: varchar, description: Why a value is null.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
