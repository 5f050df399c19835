models:
  - name: chk_events
    description: One message for each kind of event or status that would make an outcome wrong.

unit_tests:
  - name: a_patient_dies_once
    model: chk_events
    description: An event at the index time is in order, and one that no outcome uses is not judged.
    given:
      - input: ref('stg_events')
        format: csv
        rows: |
          field_id,source_row,patient_key,written,event,who_low,days,day,is_certain
          1,1,1,swab,swab,,-3,-3,true
          1,2,1,death,death,10,0,0,true
          1,3,1,death,death,10,0.1,0,true
          1,4,1,death,death,10,1,1,true
      - {input: ref('stg_status'), rows: []}
      - {input: ref('stg_outcome_definitions'), rows: []}
      - {input: "source('raw', 'row_origins')", rows: []}
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,file_name,source_column
          1,f.csv,E
    expect:
      format: csv
      rows: |
        message
        "f.csv, row 4, column 'E': 'death' cannot be used, because the patient already has a death on an earlier day."
