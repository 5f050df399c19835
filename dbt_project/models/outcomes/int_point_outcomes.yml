models:
  - name: int_point_outcomes
    description: One row per declared prediction point and outcome, with the window counted from the point.

unit_tests:
  - name: a_window_excludes_its_start_and_includes_its_end
    model: int_point_outcomes
    description: >
      The event is at the point (1), at the window's end (2) or after it (3). Follow-up ends at the point (4) or just
      after it (5). Patient 6 may already have had the event.
    overrides:
      macros: {has_raw_rows: true}
    given:
      - input: ref('int_points')
        format: csv
        rows: |
          point_key,patient_key,dataset,is_baseline,days,day
          11,1,a,false,0.25,0
          12,2,a,false,0.25,0
          13,3,a,false,0.25,0
          14,4,a,false,0.25,0
          15,5,a,false,0.25,0
          16,6,a,false,0.25,0
      - input: ref('int_first_events')
        format: csv
        rows: |
          patient_key,target,has_happened,event_days,possible_days
          1,x,true,0.25,0.25
          2,x,true,1.25,1.25
          3,x,true,1.26,1.26
          6,x,true,0.5,0.2
      - input: ref('int_stays')
        format: csv
        rows: |
          patient_key,has_died,is_discharged,follow_up_days
          1,false,false,9
          2,false,false,9
          3,false,false,9
          4,false,false,0.25
          5,false,false,0.26
          6,false,false,9
      - input: ref('stg_patients')
        format: sql
        rows: select range::integer as patient_key, 0.1 as follow_up_days from range(1, 7)
      - input: ref('int_outcome_plans')
        rows: [{dataset: a, outcome: x, target: x, form: window, within_days: 1, in_hospital: false}]
      - {input: ref('int_single_outcomes'), rows: []}
      - {input: ref('stg_fields'), rows: []}
      - {input: "source('raw', 'cohorts')", rows: [{analysis: v, dataset: a}]}
      - {input: "source('raw', 'analysis_outcomes')", rows: [{analysis: v, outcome: x}]}
      - {input: "source('raw', 'analysis_models')", rows: []}
      - {input: "source('raw', 'models')", rows: []}
      - {input: "source('raw', 'prediction_times')", rows: [{analysis: v}]}
    expect:
      format: csv
      rows: |
        patient_key,ending,days,exclusion
        11,event,0,event
        12,event,1,
        13,event_free,1,
        14,censored,0,not_followed
        15,censored,0.01,
        16,event,0.25,unknown
