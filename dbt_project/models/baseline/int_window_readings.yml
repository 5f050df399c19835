models:
  - name: int_window_readings
    description: "Readings that could be a baseline: inside the window, and not after death."

unit_tests:
  - name: the_window_includes_its_ends
    model: int_window_readings
    description: >
      A reading at the moment of death counts, and a later one does not. A flag reaches back any distance, but not
      past the window's end.
    given:
      - input: ref('stg_readings')
        format: csv
        rows: |
          source_row,patient_key,days,day,instant,rejection,is_flagged
          1,1,-1.0001,-1,,,false
          2,1,-1,-1,,,false
          3,1,1,1,,,false
          4,1,1.0001,1,,,false
          5,2,0.25,0,2020-03-01 12:00:00,,false
          6,2,0.26,0,2020-03-01 12:00:01,,false
          7,2,1,1,,,false
          8,1,0,0,,bad,false
          9,1,-400,-400,,,true
          10,1,1.0001,1,,,true
      - {input: ref('stg_status'), rows: []}
      - {input: ref('stg_fields'), rows: []}
      - input: ref('int_points')
        format: csv
        rows: |
          point_key,patient_key,is_baseline
          1,1,true
          2,2,true
      - input: ref('int_stays')
        format: csv
        rows: |
          patient_key,dataset,death_day,death_instant
          1,a,,
          2,a,0,2020-03-01 12:00:00
      - input: source('raw', 'datasets')
        format: csv
        rows: |
          dataset,baseline_window_hours
          a,24
    expect:
      format: csv
      rows: |
        source_row
        2
        3
        5
        9
  - name: late_results_and_ended_intervals_are_no_baseline
    model: int_window_readings
    given:
      - input: ref('stg_readings')
        format: csv
        rows: |
          source_row,patient_key,days,available_days,end_days,is_flagged
          1,1,0.5,1,,false
          2,1,0.5,1.0001,,false
          3,1,-3,,0.0001,false
          4,1,-0.5,,0,false
      - {input: ref('stg_status'), rows: []}
      - {input: ref('stg_fields'), rows: []}
      - {input: ref('int_points'), rows: [{point_key: 1, patient_key: 1, is_baseline: true}]}
      - {input: ref('int_stays'), rows: [{patient_key: 1, dataset: a}]}
      - {input: "source('raw', 'datasets')", rows: [{dataset: a, baseline_window_hours: 24}]}
    expect:
      format: csv
      rows: |
        source_row,days
        1,0.5
        3,0
