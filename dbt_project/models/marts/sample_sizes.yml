# Generated from the table declarations by `make tables`.
models:
- name: sample_sizes
  description: Whether the cohort is large enough, by Riley's criteria. One row per analysis, model, dataset, outcome, criterion.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, criterion]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: criterion, data_type: varchar, description: What is to be estimated precisely enough.}
  - {name: target, data_type: double, description: The required precision or limit.}
  - {name: n_required, data_type: bigint, description: Patients needed.}
  - {name: n_patients, data_type: bigint, description: 'Patients that it rests on, the censored among them.'}
  - {name: n_events, data_type: bigint, description: Those of them who had the outcome.}
  - {name: is_met, data_type: boolean, description: True where there are enough.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
