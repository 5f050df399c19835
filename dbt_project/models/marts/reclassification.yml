# Generated from the table declarations by `make tables`.
models:
- name: reclassification
  description: Concordant and discordant patients under two tests, as means over imputed sets, and the net reclassification. One row per analysis, model, dataset, outcome, evaluation, comparator, patient_group.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, comparator, patient_group]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: comparator, data_type: varchar, description: 'One of the analysis''s `comparators`, or `clinical`.'}
  - {name: patient_group, data_type: varchar, description: 'events, non_events or all.'}
  - {name: n_both_right, data_type: double, description: Patients whom both classify correctly.}
  - {name: n_only_model_right, data_type: double, description: Patients whom only the model classifies correctly.}
  - {name: n_only_comparator_right, data_type: double, description: Patients whom only the comparator classifies correctly.}
  - {name: n_both_wrong, data_type: double, description: Patients whom both misclassify.}
  - {name: estimate, data_type: double, description: 'The net share of the group that the model corrects. For `all`, the sum of the other two.'}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: p_value, data_type: double, description: 'McNemar''s exact test, within events or non-events, for stated cut-offs.'}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
