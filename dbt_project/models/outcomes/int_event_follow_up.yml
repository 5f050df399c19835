models:
  - name: int_event_follow_up
    description: "One row per patient and event, where a table has its own follow-up: how long they were followed for it."

unit_tests:
  - name: a_table_extends_only_its_own_follow_up
    model: int_event_follow_up
    given:
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,file_id,dataset,role,declared_events
          1,1,a,event,[relapse]
          2,2,a,event,[Died]
          3,2,a,follow_up,[]
      - input: ref('stg_events')
        format: csv
        rows: |
          field_id,patient_key,event,days
          3,1,,900
          1,2,relapse,400
          3,2,,350
      - {input: ref('stg_status'), rows: []}
      - input: ref('stg_patients')
        format: csv
        rows: |
          patient_key,dataset,follow_up_days
          1,a,300
          2,a,300
      - {input: ref('spellings'), format: sql, rows: select * from seeds.spellings}
      - {input: ref('who_scales'), format: sql, rows: select * from seeds.who_scales}
    expect:
      format: csv
      rows: |
        patient_key,event,days
        1,relapse,300
        1,death,900
        2,relapse,400
        2,death,400
