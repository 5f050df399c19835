# Generated from the table declarations by `make tables`.
models:
- name: omics_runs
  description: What became of each row, column or well of the omics files. One row per dataset, assay, panel, run.
  data_tests:
  - grain:
      arguments:
        key: [dataset, assay, panel, run]
  columns:
  - {name: dataset, data_type: varchar, description: The entry under `datasets` in the study file.}
  - {name: assay, data_type: varchar, description: 'The assay, as the study file names it.'}
  - {name: panel, data_type: varchar, description: 'The Olink panel, or `all`.'}
  - {name: run, data_type: integer, description: 'Its number, in the order of the files and their rows.'}
  - {name: sample_id, data_type: varchar, description: As the file has it.}
  - {name: patient_id, data_type: varchar, description: As the file or the sample sheet has it; null if the sheet lacks the sample.}
  - {name: status, data_type: varchar, description: 'used, repeat (passed over for another), unmatched, undated or failed_qc.'}
  - {name: n_repeats, data_type: bigint, description: How many times its patient was measured at that time.}
  - {name: qc, data_type: varchar, description: 'The laboratory''s flag, as written.'}
  - {name: batch, data_type: varchar, description: Its plate or batch.}
  - {name: total_count, data_type: double, description: 'Its library size, for an assay of counts.'}
  - {name: file_name, data_type: varchar, description: The file that it came from.}
  - {name: sheet, data_type: varchar, description: The sheet of a workbook.}
  - {name: source_row, data_type: bigint, description: 'Its first row there, or the header''s if samples are in columns.'}
  - {name: reason, data_type: varchar, description: 'Why it is `failed_qc`: failed by the laboratory, QC warning or too few reads.'}
  - {name: is_synthetic, data_type: boolean, description: True where the patients are made up.}
