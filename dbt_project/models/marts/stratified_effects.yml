# Generated from the table declarations by `make tables`.
models:
- name: stratified_effects
  description: 'The treatment''s effect within strata: the levels of a covariate, each held-out trial, quarter or split (by `evaluation`), or the groups of a second index (`other_model`). One row per analysis, model, cohort, dataset, outcome, evaluation, benefit_group, variable, other_model, category.'
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation, benefit_group, variable, other_model, category]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index or rule. The analysis's name is the overall effect and the selected index.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or external_nearest_matched.'}
  - {name: benefit_group, data_type: varchar, description: 'all; B or NB (modelled odds ratio below 1, or not); B1, B2 or B3 (most to least benefit).'}
  - {name: variable, data_type: varchar, description: 'A covariate, trial, enrollment_quarter, split or benefit_group.'}
  - {name: other_model, data_type: varchar, description: 'The second index, where the strata are its benefit groups; otherwise null.'}
  - {name: category, data_type: varchar, description: 'The stratum: a level, a third of a number''s values, or the held-out trials, quarter or split.'}
  - {name: odds_ratio, data_type: double, description: 'Unadjusted odds ratio for a worse outcome, treated against control. Below 1 is benefit.'}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: n_treated, data_type: bigint, description: Treated patients.}
  - {name: n_control, data_type: bigint, description: Controls.}
  - {name: risk_level, data_type: varchar, description: 'The outcome''s worst level, which the risks are of; 1 for a yes/no outcome.'}
  - {name: risk_treated, data_type: double, description: The share of the treated at that level.}
  - {name: risk_control, data_type: double, description: The share of controls at that level.}
  - {name: risk_difference, data_type: double, description: Treated less control. Below 0 is benefit.}
  - {name: risk_difference_lower, data_type: double, description: Lower limit of its 95% interval.}
  - {name: risk_difference_upper, data_type: double, description: Upper limit of its 95% interval.}
  - {name: n_events_treated, data_type: bigint, description: Treated patients observed at `risk_level`.}
  - {name: n_events_control, data_type: bigint, description: Controls observed at `risk_level`.}
  - {name: n_censored_treated, data_type: bigint, description: Treated patients who were censored.}
  - {name: n_censored_control, data_type: bigint, description: Controls who were censored.}
  - {name: interaction_p_value, data_type: double, description: 'Cochran''s Q over a covariate''s strata, unadjusted; invalid for apparent groups.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
