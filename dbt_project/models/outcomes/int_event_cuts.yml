models:
  - name: int_event_cuts
    description: One row per analysis at baseline, outcome, patient and event from which no value may be used.

unit_tests:
  - name: an_event_in_the_outcomes_window_cuts_the_baseline
    model: int_event_cuts
    description: >
      The event is at the index time (1), on the index day (2), a death on that day (3), on the baseline window's last
      day (4), after that day (5), or after the outcome's window (6).
    overrides:
      macros: {has_features_after_index: false}
    given:
      - input: ref('int_first_events')
        format: csv
        rows: |
          patient_key,target,event_days,event_day,event_instant,ends_stay
          1,x,0,0,2020-03-01 12:00:00,false
          2,x,0,0,,false
          3,x,0,0,,true
          4,x,1,1,,false
          5,x,7,7,,false
          6,x,7.01,7,,false
      - input: ref('int_stays')
        format: sql
        rows: select 'a' as dataset, range::integer as patient_key from range(1, 7)
      - {input: ref('int_outcome_plans'), rows: [{dataset: a, outcome: x, target: x, form: window, within_days: 7}]}
      - input: ref('stg_patients')
        format: sql
        rows: select range::integer as patient_key, null::timestamp as index_at, index_at as index_instant from range(7)
      - {input: ref('int_duration_outcomes'), rows: []}
      - {input: "source('raw', 'datasets')", rows: [{dataset: a, baseline_window_hours: 24}]}
      - {input: "source('raw', 'cohorts')", rows: [{analysis: v, dataset: a}]}
      - {input: "source('raw', 'analysis_outcomes')", rows: [{analysis: v, outcome: x}]}
      - {input: "source('raw', 'analysis_models')", rows: []}
      - {input: "source('raw', 'models')", rows: []}
      - {input: "source('raw', 'prediction_times')", rows: []}
    expect:
      format: csv
      rows: |
        patient_key,cut_day,is_at_index,is_in_reach
        1,0,true,true
        2,0,false,true
        3,1,false,true
        4,1,false,true
        5,7,false,false
