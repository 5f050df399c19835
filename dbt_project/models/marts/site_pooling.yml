# Generated from the table declarations by `make tables`.
models:
- name: site_pooling
  description: Random-effects meta-analysis of each metric over sites. One row per analysis, model, dataset, outcome, evaluation, metric.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, outcome, evaluation, metric]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: 'A model, a benefit index, or a single predictor or marker under its variable''s name.'}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: outcome, data_type: varchar, description: The outcome's name.}
  - {name: evaluation, data_type: varchar, description: 'How it was evaluated: external, apparent, cross_validated, holdout and so on.'}
  - {name: metric, data_type: varchar, description: 'auc, calibration_slope, calibration_in_the_large or oe_ratio.'}
  - {name: estimate, data_type: double, description: The estimate; null where `reason` says why.}
  - {name: ci_lower, data_type: double, description: Lower limit of the 95% interval.}
  - {name: ci_upper, data_type: double, description: Upper limit of the 95% interval.}
  - {name: prediction_lower, data_type: double, description: Lower limit of the 95% prediction interval for a new site.}
  - {name: prediction_upper, data_type: double, description: Upper limit of that interval.}
  - {name: tau, data_type: double, description: 'Standard deviation between sites: on the logit scale for auc, the log scale for oe_ratio.'}
  - {name: i_squared, data_type: double, description: 'The share, from 0 to 1, of the variation that is between sites.'}
  - {name: n_sites, data_type: bigint, description: Sites pooled.}
  - {name: n_sites_left_out, data_type: bigint, description: Sites that had no estimate with a standard error.}
  - {name: reason, data_type: varchar, description: 'Why a value is null, or what to bear in mind about it.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
