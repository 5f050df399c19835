# Generated from the table declarations by `make tables`.
models:
- name: omics_samples
  description: Omics samples, once repeats are resolved. One row per dataset, assay, panel, patient_id, days_from_index, timepoint.
  data_tests:
  - grain:
      arguments:
        key: [dataset, assay, panel, patient_id, days_from_index, timepoint]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: assay, data_type: varchar, description: 'The assay, as the study file names it.'}
  - {name: panel, data_type: varchar, description: 'The Olink panel, or `all`.'}
  - {name: list_index, data_type: integer, description: The sample's position in `core.omics_features.sample_values`.}
  - {name: patient_id, data_type: varchar, description: A patient of `core.patients`.}
  - {name: sample_id, data_type: varchar, description: As the file has it; the ids of averaged repeats are joined by +.}
  - {name: days_from_index, data_type: double, description: When it was taken; null if it is undated.}
  - {name: timepoint, data_type: varchar, description: 'The label of its visit, if there is one.'}
  - {name: is_baseline, data_type: boolean, description: True for the patient's one sample that models and markers read.}
  - {name: batch, data_type: varchar, description: 'Its plate or batch, or else its file or sheet where there are several.'}
  - {name: has_qc_warning, data_type: boolean, description: True where the laboratory's quality control flagged it.}
  - {name: n_runs, data_type: bigint, description: How many repeats were averaged.}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
