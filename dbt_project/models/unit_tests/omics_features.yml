unit_tests:
  - name: a_value_at_the_limit_of_detection_is_detected
    model: omics_features
    description: Only a value below its limit is changed, and one with no limit is kept. That comes before averaging.
    overrides:
      macros:
        get_omics_matrices:
          - {matrix_id: 1, scale: npx, below_lod: lod, is_averaged: true}
          - {matrix_id: 2, scale: npx, below_lod: missing}
          - {matrix_id: 3, scale: npx, below_lod: keep}
    given:
      - input: source('raw', 'omics_features')
        format: sql
        rows: |
          select matrix_id, matrix_id::varchar as feature, '' as input_name, [''] as names, '' as unit,
              [1.4999, 1.5, 2, null, 1]::float[] as readings, [1.5, 1.5, 1.5, 1.5, null]::float[] as limits
          from range(1, 4) as matrices (matrix_id)
      - input: ref('int_omics_samples')
        rows:
          - {matrix_id: 1, dataset: a, list_index: 1, runs: "[1, 3]"}
          - {matrix_id: 1, dataset: a, list_index: 2, runs: "[4]"}
          - {matrix_id: 1, dataset: a, list_index: 3, runs: "[5]"}
      - {input: "source('raw', 'omics_runs')", rows: []}
      - {input: ref('stg_omics_runs'), rows: []}
      - &dataset {input: "source('raw', 'datasets')", rows: [{dataset: a}]}
      - &matrices {input: "source('raw', 'omics_matrices')", rows: [{matrix_id: 1, scale: cq}]}
    expect:
      rows:
        - {feature: "1", sample_values: "[1.75, NULL, 1]"}
        - {feature: "2", sample_values: "[NULL, 1.5, 2, NULL, 1]"}
        - {feature: "3", sample_values: "[1.4999, 1.5, 2, NULL, 1]"}

  - name: log_counts_per_million_are_finite_at_zero
    model: omics_features
    description: Half a count is added, and one to the library size.
    overrides:
      macros:
        get_omics_matrices: [{matrix_id: 1, scale: counts, below_lod: keep}]
    given:
      - input: source('raw', 'omics_features')
        rows: [{matrix_id: 1, readings: "[0, 7.5, NULL]"}]
      - input: source('raw', 'omics_runs')
        format: csv
        rows: |
          matrix_id,run,total
          1,2,1999999
          1,1,999999
          1,3,999999
      - {input: ref('int_omics_samples'), rows: []}
      - {input: ref('stg_omics_runs'), rows: []}
      - *dataset
      - *matrices
    expect:
      rows: [{unit: log2 CPM, sample_values: "[-1, 2, NULL]"}]

  - name: delta_cq_averages_the_wells_that_amplified
    model: omics_features
    description: >
      The first sample has one well just below the last cycle and one at it. No well of the second amplified. The third
      lacks a reference gene, and the fourth was not tested for the gene.
    overrides:
      macros:
        get_omics_matrices: [{matrix_id: 1, scale: cq, below_lod: keep, has_unused_runs: true}]
    given:
      - input: source('raw', 'omics_features')
        rows:
          - {matrix_id: 1, feature: G, readings: "[39.75, 40, inf, 0, 30, NULL]"}
          - {matrix_id: 1, feature: R1, readings: "[19, 21, 20, NULL, 20, 20]"}
          - {matrix_id: 1, feature: R2, readings: "[22, NULL, 24, 24, 40, 20]"}
      - input: source('raw', 'omics_runs')
        format: sql
        rows: select 1 as matrix_id, run, null::double as total from range(1, 7) as runs (run)
      - input: ref('stg_omics_runs')
        format: sql
        rows: |
          select 1 as matrix_id, run, [1, 1, 3, 3, 5, 6][run] as reaction, 40 as non_detect_cq,
              ['R1', 'R2'] as reference_genes, 'used' as status
          from range(1, 7) as runs (run)
      - input: ref('int_omics_samples')
        rows:
          - {matrix_id: 1, dataset: a, list_index: 1, runs: "[1]"}
          - {matrix_id: 1, dataset: a, list_index: 2, runs: "[3]"}
          - {matrix_id: 1, dataset: a, list_index: 3, runs: "[5]"}
          - {matrix_id: 1, dataset: a, list_index: 4, runs: "[6]"}
      - *dataset
      - *matrices
    expect:
      rows: [{feature: G, unit: -delta Cq, sample_values: "[-18.75, -18, NULL, NULL]"}]
