models:
  - name: chk_baseline
    description: Stops the build where a baseline value cannot be right.
  - name: chk_repeats
    description: One message per dataset and type of variable whose baseline readings disagree.
  - name: chk_derived_values
    description: One message per variable with too many impossible derived values.

unit_tests:
  - name: derived_and_recorded_values_share_the_five_percent
    model: chk_derived_values
    description: Two in 40 may be rejected, but not two in 39.
    given:
      - input: ref('int_rejected_derivations')
        format: csv
        rows: |
          dataset,patient_key,variable,label,field_id,source_row,rejection
          a,1,bmi,357,1,2,bad
          b,2,bmi,357,1,2,bad
      - input: ref('int_reading_counts')
        format: csv
        rows: |
          dataset,variable,field_id,rejection,n_values,source_row
          a,bmi,2,unread,1,3
          a,bmi,2,,20,4
          b,bmi,2,unread,1,3
          b,bmi,2,,19,4
      - input: ref('int_baseline')
        format: sql
        rows: |
          select unnest(['a', 'b']) as dataset, 'bmi' as variable, null::integer as field_id from range(18)
      - {input: "source('raw', 'row_origins')", rows: []}
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,file_name,source_column
          1,f.csv,H
      - {input: ref('stg_outcome_definitions'), rows: []}
    expect:
      format: csv
      rows: |
        message
        "f.csv, row 2, column 'H': '357' cannot be bmi, because bad. That rejects 2 of its 39 values in the dataset 'b'; the limit is 5%."
