models:
  - name: stg_coded_records
    description: "One row per coded record and patient: the code and when it was known, or why it is rejected."

unit_tests:
  - name: codes_are_normalised_and_need_a_time
    model: stg_coded_records
    description: Dots, case and spaces do not matter, and leading zeros do.
    given:
      - input: ref('stg_cells')
        format: csv
        rows: |
          source_row,role,written,meaning,days,has_time
          1,code,i50. 9,ICD-10,-3,true
          2,code,V04.2,icd9,,false
          3,variable,5,,0,true
    expect:
      format: csv
      rows: |
        source_row,code_system,code,rejection
        1,icd10,I509,
        2,icd9,V042,it has no time
