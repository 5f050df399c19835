models:
  - name: int_reading_counts
    description: One row per field and reason for rejecting its values, and one for its accepted values.
  - name: chk_readings
    description: One message per variable with too many rejected values.

unit_tests:
  - name: five_percent_is_tolerated
    model: chk_readings
    description: One value in 20 may be rejected, but not one in 19, nor any of an outcome.
    given:
      - input: ref('int_reading_counts')
        format: csv
        rows: |
          dataset,variable,field_id,rejection,n_values,source_row,label
          d,a,1,bad,1,1,x
          d,a,1,,19,2,
          d,b,2,bad,1,1,x
          d,b,2,,18,2,
          d,c,3,bad,1,1,x
          d,c,3,,98,2,
      - {input: "source('raw', 'row_origins')", rows: []}
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,dataset,name,file_name,source_column
          1,d,a,f.csv,A
          2,d,b,f.csv,B
          3,d,c,f.csv,C
      - input: ref('stg_outcome_definitions')
        format: csv
        rows: |
          variable
          c
    expect:
      format: csv
      rows: |
        message
        "f.csv, row 1, column 'B': 'x' cannot be b, because bad. That rejects 1 of its 19 values in the dataset 'd'; the limit is 5%."
        "f.csv, row 1, column 'C': 'x' cannot be c, because bad. That rejects 1 of its 99 values in the dataset 'd'; an outcome may have none."
