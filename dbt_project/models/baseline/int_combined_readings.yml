models:
  - name: int_combined_readings
    description: One row per patient and variable whose closest reading may share its time with others.

unit_tests:
  - name: readings_of_one_time_agree_or_combine
    model: int_combined_readings
    description: A range agrees with a value at its end, and with none beyond. The worst status counts.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,variable,field_id,source_row,days,is_flagged,value,low,high,label
          1,crp,1,1,0,false,5,,,
          1,crp,1,2,0,false,,0,5,<=5
          2,crp,1,3,0,false,5.1,,,
          2,crp,1,4,0,false,,0,5,<=5
          3,crp,2,5,0,false,7,,,
          3,crp,2,6,0,false,,0,5,<=5
          4,avpu,3,7,0,false,,,,pain
          4,avpu,3,8,0,false,,,,voice
          5,who_score,4,9,0,false,4,,,
          5,who_score,4,10,0,false,6,,,
          6,crp,1,11,0,true,9,,,
          6,crp,1,12,0,false,3,,,
      - {input: ref('int_oxygen_readings'), rows: []}
      - input: ref('int_measured_baseline')
        format: csv
        rows: |
          patient_key,variable,field_id,days,may_be_tied
          1,crp,1,0,true
          2,crp,1,0,true
          3,crp,1,0,true
          4,avpu,1,0,true
          5,who_score,1,0,true
          6,crp,1,0,true
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,role,is_dated,repeats
          1,variable,true,
          2,variable,true,mean
          3,variable,true,max
          4,status,true,
      - input: ref('int_points')
        format: sql
        rows: |
          select range as point_key, null::timestamp as instant from range(10)
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('level_ranks'), format: sql, rows: select * from seeds.level_ranks}
    expect:
      format: csv
      rows: |
        patient_key,value,low,high,label,is_worst_status
        1,5,,,,false
        2,,,,,false
        3,,3.5,6,3.5-6,false
        4,,,,pain,false
        5,6,,,,true
        6,9,,,,false
