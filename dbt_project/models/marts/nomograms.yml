# Generated from the table declarations by `make tables`.
models:
- name: nomograms
  description: Points for each predictor's values, and the risk at each total. One row per analysis, model, axis, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, axis, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: axis, data_type: varchar, description: A predictor; a*b for predictors that interact; or 'total points'.}
  - {name: point, data_type: bigint, description: 'The row''s position on its axis, from 0.'}
  - {name: label, data_type: varchar, description: 'The predictor''s value as text; for a*b, both values in that order.'}
  - {name: predictor_value, data_type: double, description: 'The value, where the axis is one number.'}
  - {name: points, data_type: double, description: 'The value''s points, or on ''total points'' their sum. The widest predictor spans 0 to 100.'}
  - {name: risk, data_type: double, description: The risk at this total; only on 'total points'.}
  - {name: reason, data_type: varchar, description: Why there is no nomogram.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
