# Generated from the table declarations by `make tables`.
models:
- name: builds
  description: The published builds of the workspace, the latest first. One row per build_id.
  data_tests:
  - grain:
      arguments:
        key: [build_id]
  columns:
  - {name: build_id, data_type: varchar, description: Differs for every build.}
  - {name: built_at, data_type: timestamp, description: 'When dbt built it, in UTC.'}
  - {name: ingested_at, data_type: timestamp, description: 'When the files were read, in UTC.'}
  - {name: format_version, data_type: integer, description: The version of the warehouse's format.}
  - {name: seed, data_type: bigint, description: The study's seed.}
  - {name: study_file, data_type: varchar, description: The text of wardhouse.yml.}
  - {name: input_checksums, data_type: varchar, description: 'Each file''s SHA-256, as JSON.'}
  - {name: package_versions, data_type: varchar, description: 'The software that built it, as JSON.'}
  - {name: patient_counts, data_type: varchar, description: 'Each dataset''s patients, as JSON.'}
  - {name: is_synthetic, data_type: boolean, description: True where any dataset is made up.}
  - {name: is_current, data_type: boolean, description: True for the build that this warehouse holds.}
