# Generated from the table declarations by `make tables`.
models:
- name: model_catalog
  description: The library's models, and those that an analysis fitted. One row per model, analysis.
  data_tests:
  - grain:
      arguments:
        key: [model, analysis]
  columns:
  - {name: model, data_type: varchar, description: The model's name.}
  - {name: analysis, data_type: varchar, description: The analysis that fitted it; null for a library model.}
  - {name: origin, data_type: varchar, description: 'published, workspace or fitted.'}
  - {name: version, data_type: bigint, description: The version of a frozen model.}
  - {name: title, data_type: varchar, description: Its full name.}
  - {name: citation, data_type: varchar, description: Where it was published.}
  - {name: status, data_type: varchar, description: 'How sure its parameters are: confirmed, single_source, unconfirmed, weights_not_found, user_supplied or fitted.'}
  - {name: lacks, data_type: varchar, description: 'What was not published: weights, intercept or scaling.'}
  - {name: outcome, data_type: varchar, description: The outcome and horizon that it is meant for.}
  - {name: output, data_type: varchar, description: 'points, logit or index.'}
  - {name: inputs, data_type: varchar, description: 'Its variables, with the units that its SQL functions take.'}
  - {name: notes, data_type: varchar, description: Choices and caveats.}
  - {name: score_function, data_type: varchar, description: The SQL function that gives its score.}
  - {name: risk_function, data_type: varchar, description: The SQL function that gives its risk.}
  - {name: function_parameters, data_type: varchar, description: The parameters of both functions.}
  - {name: score_sql, data_type: varchar, description: The body of the score function.}
  - {name: risk_sql, data_type: varchar, description: The body of the risk function.}
  - {name: definition, data_type: varchar, description: 'The whole model, as JSON.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
