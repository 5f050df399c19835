# Generated from the table declarations by `make tables`.
models:
- name: benefit_tests
  description: Tests of heterogeneity, of proportional odds, and of time to death and discharge. One row per analysis, model, cohort, dataset, outcome, evaluation, benefit_group, test_name.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation, benefit_group, test_name]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index or rule. The analysis's name is the overall effect and the selected index.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or external_nearest_matched.'}
  - {name: benefit_group, data_type: varchar, description: 'all; B or NB (modelled odds ratio below 1, or not); B1, B2 or B3 (most to least benefit).'}
  - {name: test_name, data_type: varchar, description: 'heterogeneity, index_interaction, brant, brant_treatment, brant_treatment_by_index, log_rank or gray.'}
  - {name: chi_square, data_type: double, description: The test statistic.}
  - {name: degrees_of_freedom, data_type: bigint, description: Its degrees of freedom.}
  - {name: p_value, data_type: double, description: Its p-value.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
