models:
  - name: int_measured_baseline
    description: "One row per patient and variable: the reading closest to the index time."

unit_tests:
  - name: the_closest_reading_wins
    model: int_measured_baseline
    description: A flag wins first. At an equal distance the earlier wins, then a recorded over a derived one.
    given:
      - input: ref('int_window_readings')
        format: csv
        rows: |
          patient_key,variable,field_id,days,value,is_flagged
          1,x,1,-0.5,1,false
          1,x,1,0.4,2,false
          2,x,1,0.5,1,false
          2,x,1,-0.5,2,false
          3,x,1,0,2,false
          3,x,1,0,1,false
          4,x,1,0,2,false
          5,x,1,0,1,false
          5,x,1,-7,2,true
          6,x,1,0,2,false
          6,x,1,1,3,false
          6,x,1,1,4,false
      - input: ref('int_oxygen_readings')
        format: csv
        rows: |
          patient_key,variable,days,value,is_flagged
          4,x,0,1,false
    expect:
      format: csv
      rows: |
        patient_key,value,may_be_tied
        1,2,false
        2,2,false
        3,1,true
        4,2,false
        5,2,false
        6,2,false
