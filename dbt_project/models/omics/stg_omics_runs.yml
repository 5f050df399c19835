models:
  - name: stg_omics_runs
    description: Each run of a sample, and whether it is used.

unit_tests:
  - name: quality_control_comes_before_the_rule_for_repeats
    model: stg_omics_runs
    description: A failed run is never used, and so is nobody's first. Replicate qPCR wells are not repeats.
    given:
      - input: source('raw', 'omics_matrices')
        format: csv
        rows: |
          matrix_id,dataset,scale,is_dated,repeats,qc_warnings
          1,a,npx,false,first,keep
          2,a,npx,false,first,drop
          3,a,cq,false,,keep
      - input: source('raw', 'omics_runs')
        format: csv
        rows: |
          matrix_id,run,sample_id,patient_id,qc
          1,1,s,p,"FAIL, PASS"
          1,2,s,p,Warning
          1,3,s,p,Pass
          1,4,t,other,Pass
          2,1,s,p,Warning
          2,2,s,p,"PASS, Pass"
          3,1,s,p,
          3,2,s,p,
      - input: ref('stg_patients')
        rows: [{dataset: a, patient_id: p, patient_key: 1}]
    expect:
      format: csv
      rows: |
        matrix_id,run,status,n_repeats
        1,1,failed_qc,
        1,2,used,2
        1,3,repeat,2
        1,4,unmatched,
        2,1,failed_qc,
        2,2,used,1
        3,1,used,1
        3,2,used,1

  - name: a_library_with_too_few_reads_fails_quality_control
    model: stg_omics_runs
    description: >
      The limit is 1% of the upper quartile of the patients' libraries, unless it is declared. A library at the limit
      passes, and an empty one never does.
    given:
      - input: source('raw', 'omics_matrices')
        format: csv
        rows: |
          matrix_id,dataset,scale,is_dated,repeats,min_library_size
          1,a,counts,false,mean,
          2,a,counts,false,mean,0
      - input: source('raw', 'omics_runs')
        format: csv
        rows: |
          matrix_id,run,patient_id,total
          1,1,p,60
          1,2,p,9999
          1,3,p,10000
          1,4,p,1000000
          1,5,p,2000000
          1,6,other,900000000
          2,1,p,0
          2,2,p,60
          2,3,p,1000000
      - input: ref('stg_patients')
        rows: [{dataset: a, patient_id: p, patient_key: 1}]
    expect:
      format: csv
      rows: |
        matrix_id,run,status,qc_failure
        1,1,failed_qc,too few reads
        1,2,failed_qc,too few reads
        1,3,used,
        1,4,used,
        1,5,used,
        1,6,unmatched,
        2,1,failed_qc,too few reads
        2,2,used,
        2,3,used,
