# Generated from the table declarations by `make tables`.
models:
- name: model_leaderboard
  description: Each model's metrics side by side, for whole cohorts, ranked by AUC. A rank is no test; `marts.model_comparisons` has those. One row per analysis, model, dataset, outcome, evaluation, subgroup.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, subgroup]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: subgroup, data_type: varchar, description: '`all` for the whole cohort, or a subgroup such as `site=A`.'}
  - {name: title, data_type: varchar, description: The model's title in `marts.model_catalog`.}
  - {name: is_single_predictor, data_type: boolean, description: True for a variable or marker that is evaluated alone.}
  - {name: is_intended_outcome, data_type: boolean, description: Whether the model was made for this outcome.}
  - {name: auc_rank, data_type: bigint, description: '1 for the highest AUC with the same analysis, dataset, outcome, evaluation and subgroup.'}
  - {name: auc, data_type: double, description: The area under the ROC curve.}
  - {name: auc_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: auc_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: calibration_slope, data_type: double, description: '1 is ideal; below 1, the risks are too extreme. Null for a model that gives no risk.'}
  - {name: calibration_slope_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: calibration_slope_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: calibration_in_the_large, data_type: double, description: '0 is ideal; above 0, the risks are too low. Null for a model that gives no risk.'}
  - {name: calibration_in_the_large_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: calibration_in_the_large_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: oe_ratio, data_type: double, description: Observed over expected events. Null for a model that gives no risk.}
  - {name: oe_ratio_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: oe_ratio_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: brier, data_type: double, description: The mean squared error of the risks. Null for a model that gives no risk.}
  - {name: brier_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: brier_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: ipa, data_type: double, description: The share by which the Brier score beats one risk for everyone. Null for a model that gives no risk.}
  - {name: ipa_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: ipa_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: n_patients, data_type: bigint, description: 'Patients that the AUC rests on; with complete cases, models may differ in this.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: reason, data_type: varchar, description: 'Why the AUC is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
