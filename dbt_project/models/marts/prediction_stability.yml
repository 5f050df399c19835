# Generated from the table declarations by `make tables`.
models:
- name: prediction_stability
  description: How much each development patient's risk depends on the sample. One row per analysis, model, dataset, patient_id.
  data_tests:
  - grain:
      arguments:
        key: [analysis, model, dataset, patient_id]
  columns:
  - {name: analysis, data_type: varchar, description: The entry under `analyses` in the study file.}
  - {name: model, data_type: varchar, description: The fitted model. An analysis's main model has the analysis's name.}
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: patient_id, data_type: varchar, description: 'As the patients table has it, or made from the row if it has none.'}
  - {name: risk, data_type: double, description: The final model's risk.}
  - {name: fold, data_type: bigint, description: 'The patient''s outer fold, from 1, in the first repeat of nested cross-validation.'}
  - {name: cross_validated_risk, data_type: double, description: The risk under the model developed without that fold.}
  - {name: risk_lower, data_type: double, description: The 2.5th percentile of the risks under the bootstrap's models.}
  - {name: risk_upper, data_type: double, description: The 97.5th percentile of those risks.}
  - {name: mean_absolute_difference, data_type: double, description: The mean distance of those risks from the final model's.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
