# Generated from the table declarations by `make tables`.
models:
- name: benefit_index_curves
  description: Fitted odds ratios and outcome probabilities along a benefit index, with pointwise intervals. One row per analysis, model, cohort, dataset, outcome, evaluation, measure, arm, level_rank, point.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation, measure, arm, level_rank, point]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index or rule. The analysis's name is the overall effect and the selected index.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or external_nearest_matched.'}
  - {name: measure, data_type: varchar, description: 'odds_ratio (unadjusted, for a worse outcome, treated against control), modelled_odds_ratio (the index''s own, adjusted) or probability (of `outcome_level` in `arm`).'}
  - {name: arm, data_type: varchar, description: 'For a probability, treated or control; otherwise null.'}
  - {name: level_rank, data_type: bigint, description: 'For a probability, the level''s rank, from 0 for the best; otherwise null.'}
  - {name: point, data_type: bigint, description: The position along the curve.}
  - {name: benefit_index, data_type: double, description: The index. Higher is more benefit.}
  - {name: outcome_level, data_type: varchar, description: 'For a probability, the outcome''s level or range of levels.'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
