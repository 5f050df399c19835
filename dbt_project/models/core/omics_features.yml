# Generated from the table declarations by `make tables`.
models:
- name: omics_features
  description: Normalised omics values. Join `core.omics_samples` on dataset, assay and panel, and take `sample_values[list_index]`. One row per dataset, assay, panel, feature.
  data_tests:
  - grain:
      arguments:
        key: [dataset, assay, panel, feature]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: assay, data_type: varchar, description: 'The assay, as the study file names it.'}
  - {name: panel, data_type: varchar, description: 'The Olink panel, or `all`.'}
  - {name: feature, data_type: varchar, description: As the file names it.}
  - {name: input_name, data_type: varchar, description: 'The name that means this feature alone, in a study file or a model.'}
  - {name: names, data_type: 'varchar[]', description: 'Its names and aliases, to select it by: `where ''IL-6'' in names`.'}
  - {name: unit, data_type: varchar, description: 'NPX, log2 CPM or -delta Cq; otherwise the unit that the file states, if any.'}
  - {name: sample_values, data_type: 'float[]', description: 'A value for each sample, null where it is missing. Higher is more.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
