# Generated from the table declarations by `make tables`.
models:
- name: incidence_curves
  description: Cumulative incidence (Aalen-Johansen) of each outcome that has times, in a cohort or by benefit group and arm. One row per analysis, model, cohort, dataset, outcome, evaluation, benefit_group, arm, days.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, cohort, dataset, outcome, evaluation, benefit_group, arm, days]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The index whose benefit groups these are; otherwise null.}
  - {name: cohort, data_type: varchar, description: '`main`, or an entry under the analysis''s `validate_on`.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: How that index was evaluated; otherwise null.}
  - {name: benefit_group, data_type: varchar, description: 'all; B or NB (modelled odds ratio below 1, or not); B1, B2 or B3 (most to least benefit).'}
  - {name: arm, data_type: varchar, description: 'treated, control, or all for a whole cohort.'}
  - {name: days, data_type: double, description: Days since the index time.}
  - {name: estimate, data_type: double, description: The share who have had the event by then; null beyond the last follow-up.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: n_at_risk, data_type: bigint, description: 'Patients still followed and still able to have the event, at the start of that day.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
