# Generated from the table declarations by `make tables`.
models:
- name: penalty_paths
  description: The cross-validation that chose the lasso's penalty. One row per analysis, model, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: point, data_type: bigint, description: 'The penalty''s position on the path, from 0 at the largest.'}
  - {name: penalty, data_type: double, description: 'The penalty, on glmnet''s scale.'}
  - {name: n_selected_terms, data_type: bigint, description: Terms with a coefficient other than zero.}
  - {name: metric, data_type: varchar, description: 'auc, or deviance per patient.'}
  - {name: estimate, data_type: double, description: The metric's mean over the tuning folds. Its best value is optimistic.}
  - {name: is_chosen, data_type: boolean, description: Whether the model uses this penalty.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
