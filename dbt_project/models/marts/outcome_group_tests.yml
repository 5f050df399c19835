# Generated from the table declarations by `make tables`.
models:
- name: outcome_group_tests
  description: Each predictor's and omics feature's observed values, compared by outcome in training and test patients together. One row per analysis, dataset, outcome, source, characteristic, category.
  data_tests:
  - grain:
      arguments:
        key: [analysis, dataset, outcome, source, characteristic, category]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: source, data_type: varchar, description: 'predictors, or the name of an assay.'}
  - {name: characteristic, data_type: varchar, description: A predictor or a feature.}
  - {name: category, data_type: varchar, description: all for a number; otherwise a level. Every level carries the variable's one test.}
  - {name: n_events, data_type: bigint, description: Patients with the outcome who have a value.}
  - {name: n_non_events, data_type: bigint, description: Patients without the outcome who have a value.}
  - {name: mean_in_events, data_type: double, description: 'The mean, or the share at this level, among patients with the outcome.'}
  - {name: mean_in_non_events, data_type: double, description: The same among patients without it.}
  - {name: sd_in_events, data_type: double, description: A number's standard deviation among patients with the outcome.}
  - {name: sd_in_non_events, data_type: double, description: The same among patients without it.}
  - {name: test, data_type: varchar, description: 'welch or chi_squared; with small counts, fisher or the approximate sparse_chi_squared.'}
  - {name: statistic, data_type: double, description: 't, which is positive where the mean is higher with the outcome, or chi-squared.'}
  - {name: p_value, data_type: double, description: 'Two-sided, not adjusted for the number of comparisons.'}
  - {name: q_value, data_type: double, description: 'For a feature, the Benjamini-Hochberg false discovery rate within its assay.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
