# Generated from the table declarations by `make tables`.
models:
- name: outcomes
  description: The study's own outcomes, and the standard ones that the dataset can give. One row per dataset, patient_id, outcome.
  data_tests:
  - grain:
      arguments:
        key: [dataset, patient_id, outcome]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: value, data_type: double, description: '0 or 1, a WHO level, an ordinal level counted from 0, or days. Null where the record cannot establish it.'}
  - {name: is_higher_better, data_type: boolean, description: True for free days; for every other outcome higher is worse.}
  - {name: label, data_type: varchar, description: The recorded level of an ordinal outcome.}
  - {name: value_low, data_type: double, description: The lowest value that the record allows.}
  - {name: value_high, data_type: double, description: The highest value that the record allows.}
  - {name: ending, data_type: varchar, description: 'For an event in a window: event, event_free, competing (death, one of competing_events, or discharge for an in-hospital outcome), censored or unknown.'}
  - {name: days, data_type: double, description: Days from the index time to that ending.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
