# Generated from the table declarations by `make tables`.
models:
- name: term_selection
  description: How often the bootstrap selects each candidate term. One row per analysis, model, term.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, term]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: term, data_type: varchar, description: A linear term is named as its variable.}
  - {name: predictor, data_type: varchar, description: The variable that it comes from; a*b for an interaction.}
  - {name: is_selected, data_type: boolean, description: Whether the final model has it.}
  - {name: selection_frequency, data_type: double, description: The share of resamples that selected it; null without bootstraps.}
  - {name: predictor_selection_frequency, data_type: double, description: The share of resamples that selected any term of its predictor.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
