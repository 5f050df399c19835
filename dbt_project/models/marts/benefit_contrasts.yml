# Generated from the table declarations by `make tables`.
models:
- name: benefit_contrasts
  description: Whether an index or rule separates its groups, and the value of following it. One row per analysis, model, cohort, dataset, outcome, evaluation.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index or rule. The analysis's name is the overall effect and the selected index.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or external_nearest_matched.'}
  - {name: ratio_b_to_nb, data_type: double, description: 'OR(B) / OR(NB). Below 1, the index ranks benefit correctly.'}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: n_splits, data_type: bigint, description: Random splits that gave an estimate.}
  - {name: split_lower, data_type: double, description: The 2.5th percentile of the estimate over splits.}
  - {name: split_upper, data_type: double, description: The 97.5th percentile of the estimate over splits.}
  - {name: is_b_below_nb, data_type: boolean, description: Whether OR(B) < OR(NB) held.}
  - {name: are_three_groups_ordered, data_type: boolean, description: Whether OR(B1) < OR(B2) < OR(B3) held.}
  - {name: rule_value, data_type: double, description: The risk of a yes/no outcome if only group B is treated. Lower is better.}
  - {name: treat_all_value, data_type: double, description: That risk if everyone is treated.}
  - {name: treat_none_value, data_type: double, description: That risk if nobody is treated.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
