# Generated from the table declarations by `make tables`.
models:
- name: fit_summaries
  description: How each prediction model or candidate benefit index was fitted. One row per analysis, model.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: method, data_type: varchar, description: 'The analysis''s `method`, lasso_then_refit for omics features, or benefit_index.'}
  - {name: imputation, data_type: varchar, description: 'How training values were filled: median, chained or forest.'}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: n_candidate_terms, data_type: bigint, description: 'Terms that could be estimated, without the intercept.'}
  - {name: n_selected_terms, data_type: bigint, description: 'Terms in the final model, without the intercept.'}
  - {name: penalty, data_type: double, description: 'The lasso''s chosen penalty, on glmnet''s scale.'}
  - {name: is_firth, data_type: boolean, description: 'Whether separation was found, so that the coefficients carry Firth''s correction.'}
  - {name: n_bootstraps, data_type: bigint, description: Resamples in which a model could be fitted.}
  - {name: headline_evaluation, data_type: varchar, description: 'The internal evaluation to trust: bootstrap_corrected or cross_validated.'}
  - {name: candidate, data_type: varchar, description: 'A benefit index''s term set, with its cut-offs where several were tried.'}
  - {name: terms, data_type: varchar, description: The index's terms.}
  - {name: is_selected, data_type: boolean, description: Whether the index had the lowest median OR(B) / OR(NB) over the splits.}
  - {name: share_of_splits_selected, data_type: double, description: The share of training sets whose inner split preferred the index.}
  - {name: main_effects, data_type: varchar, description: The prognostic terms kept beside the index.}
  - {name: trial_sd, data_type: double, description: Standard deviation of the trials' intercepts; null for one trial.}
  - {name: benefit_from, data_type: double, description: The index at which a straight link's odds ratio is 1.}
  - {name: b2_from, data_type: double, description: The index at which B2 starts.}
  - {name: b1_from, data_type: double, description: The index at which B1 starts.}
  - {name: fallback, data_type: varchar, description: The index that scores patients whom this one cannot.}
  - {name: reason, data_type: varchar, description: Why no model was fitted.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
