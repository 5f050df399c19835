# Generated from the table declarations by `make tables`.
models:
- name: coefficients
  description: The equation of each fitted model. One row per analysis, model, outcome, term.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, outcome, term]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: term, data_type: varchar, description: A linear term is named as its variable.}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: std_error, data_type: double, description: 'The standard error, where the method gives a valid one.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
