# Generated from the table declarations by `make tables`.
models:
- name: imputation_diagnostics
  description: Each incomplete variable, whether it was imputed, and how imputed values compare with observed ones. One row per analysis, dataset, variable, category.
  data_tests:
  - grain:
      arguments:
        key: [analysis, dataset, variable, category]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: variable, data_type: varchar, description: The incomplete variable.}
  - {name: category, data_type: varchar, description: 'A level, `true` for a yes/no, or `all` for a number or a variable not imputed.'}
  - {name: n_observed, data_type: bigint, description: Patients with an exact value.}
  - {name: n_ranges, data_type: bigint, description: Patients whose value is known only as a range.}
  - {name: n_missing, data_type: bigint, description: Patients with neither.}
  - {name: is_imputed, data_type: boolean, description: Whether it was imputed.}
  - {name: observed_mean, data_type: double, description: 'The mean of the observed values, or the share in this category.'}
  - {name: imputed_mean, data_type: double, description: 'The same for the imputed values, over all sets.'}
  - {name: observed_sd, data_type: double, description: The standard deviation of the observed values of a number.}
  - {name: imputed_sd, data_type: double, description: The same for the imputed values.}
  - {name: r_hat, data_type: double, description: 'Gelman-Rubin ratio of the chains'' means; well above 1.2, raise `imputation_iterations`.'}
  - {name: reason, data_type: varchar, description: Why it was not imputed.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
