models:
  - name: int_oxygen_readings
    description: Readings derived from what a patient was breathing at one moment.

unit_tests:
  - name: fio2_follows_device_and_flow
    model: int_oxygen_readings
    description: A recorded FiO2 wins, and a flow outside the convention gives none.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,field_id,variable,value,label,days
          1,1,oxygen_device,,nasal_cannula,0
          1,1,oxygen_flow,6,,0
          2,1,oxygen_device,,nasal_cannula,0
          2,1,oxygen_flow,7,,0
          3,1,oxygen_device,,nasal_cannula,0
          3,1,oxygen_flow,6,,0
          3,1,fio2,0.3,,0
          4,1,oxygen_device,,room_air,0
          4,1,oxygen_device,,simple_mask,0
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,is_dated,is_wide
          1,true,false
      - {input: ref('oxygen_devices'), format: sql, rows: select * from seeds.oxygen_devices}
      - {input: ref('level_ranks'), format: sql, rows: select * from seeds.level_ranks}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,variable,value
        1,on_oxygen,1
        1,fio2,0.44
        2,on_oxygen,1
        3,on_oxygen,1
        3,fio2,0.3
        4,on_oxygen,1

  - name: spo2_pairs_within_an_hour
    model: int_oxygen_readings
    description: Only the saturation of 84 is close enough to the record of room air.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,field_id,source_row,variable,value,day,instant
          1,1,1,on_oxygen,0,0,2020-03-01 12:00:00
          1,1,2,spo2,84,0,2020-03-01 13:00:00
          1,1,3,spo2,90,0,2020-03-01 10:59:59
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,is_dated,is_wide
          1,true,false
      - {input: ref('oxygen_devices'), format: sql, rows: select * from seeds.oxygen_devices}
      - {input: ref('level_ranks'), format: sql, rows: select * from seeds.level_ranks}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        variable,value
        on_oxygen,0
        fio2,0.21
        oxygen_flow,0
        spo2_room_air,84
        spo2_fio2,400

  - name: flows_of_one_moment_combine_only_by_repeats
    model: int_oxygen_readings
    description: Without it they give no FiO2.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,field_id,variable,value,label,days
          1,1,oxygen_device,,nasal_cannula,0
          1,1,oxygen_flow,2,,0
          1,1,oxygen_flow,4,,0
          2,1,oxygen_device,,nasal_cannula,0
          2,2,oxygen_flow,2,,0
          2,2,oxygen_flow,4,,0
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,is_dated,is_wide,repeats
          1,true,false,
          2,true,false,mean
      - {input: ref('oxygen_devices'), format: sql, rows: select * from seeds.oxygen_devices}
      - {input: ref('level_ranks'), format: sql, rows: select * from seeds.level_ranks}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,variable,value
        1,on_oxygen,1
        2,on_oxygen,1
        2,fio2,0.32

  - name: pao2_is_divided_by_the_fio2_of_its_own_time
    model: int_oxygen_readings
    description: The PaO2 of 60 has no FiO2 within an hour, and that of 500 would give an impossible ratio.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,field_id,source_row,variable,value,day,instant
          1,1,1,fio2,0.5,0,2020-03-01 12:00:00
          1,1,2,arterial_po2,80,0,2020-03-01 13:00:00
          1,1,3,arterial_po2,60,0,2020-03-01 10:59:59
          1,1,4,arterial_po2,500,0,2020-03-01 12:00:00
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,is_dated,is_wide
          1,true,false
      - {input: ref('oxygen_devices'), format: sql, rows: select * from seeds.oxygen_devices}
      - {input: ref('level_ranks'), format: sql, rows: select * from seeds.level_ranks}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,variable,value
        1,on_oxygen,1
        1,fio2,0.5
        1,pao2_fio2,160
