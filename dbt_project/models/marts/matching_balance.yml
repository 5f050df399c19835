# Generated from the table declarations by `make tables`.
models:
- name: matching_balance
  description: Covariate balance before and after matching. One row per analysis, cohort, matching, term.
  data_tests:
  - grain:
      arguments:
        key: [analysis, cohort, matching, term]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: matching, data_type: varchar, description: 'none (before matching), exact or nearest.'}
  - {name: term, data_type: varchar, description: 'A variable, or one level of a category.'}
  - {name: mean_treated, data_type: double, description: The mean or share in the treated.}
  - {name: mean_control, data_type: double, description: The weighted mean or share in controls.}
  - {name: standardised_difference, data_type: double, description: 'Their difference, in standard deviations of all the treated.'}
  - {name: n_treated, data_type: bigint, description: Treated patients.}
  - {name: n_control, data_type: bigint, description: Controls.}
  - {name: effective_controls, data_type: double, description: Kish's effective number of controls.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
