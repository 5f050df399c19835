# Generated from the table declarations by `make tables`.
models:
- name: posterior_effects
  description: Bayesian odds ratios, adjusted for covariates and trial, with 95% credible intervals. One row per analysis, model, cohort, dataset, outcome, evaluation, benefit_group.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation, benefit_group]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index or rule. The analysis's name is the overall effect and the selected index.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'apparent, split_sample, leave_one_trial_out, leave_one_quarter_out, external, holdout, external_exact_matched or external_nearest_matched.'}
  - {name: benefit_group, data_type: varchar, description: 'all; B or NB (modelled odds ratio below 1, or not); B1, B2 or B3 (most to least benefit).'}
  - {name: odds_ratio, data_type: double, description: Posterior median of the adjusted odds ratio for a worse outcome.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: probability_below_1, data_type: double, description: Posterior probability that the odds ratio is below 1.}
  - {name: probability_below_0_8, data_type: double, description: Posterior probability that it is below 0.8.}
  - {name: n_patients, data_type: bigint, description: Patients in the fit.}
  - {name: priors, data_type: varchar, description: 'The priors, in words.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
