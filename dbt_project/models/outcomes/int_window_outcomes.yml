models:
  - name: int_window_outcomes
    description: One row per patient and window outcome, with how and when their time at risk ended.

unit_tests:
  - name: the_window_includes_its_end
    model: int_window_outcomes
    description: Follow-up must reach the horizon. Death without the event is no censoring.
    given:
      - input: ref('int_stays')
        format: csv
        rows: |
          dataset,patient_key,has_died,death_days,follow_up_days
          a,1,false,,28
          a,2,false,,28.01
          a,3,false,,28
          a,4,false,,27.99
          a,5,true,3,3
          a,6,false,,
          a,7,false,,40
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,target,form,within_days,in_hospital
          a,x,x,window,28,false
      - input: ref('int_first_events')
        format: csv
        rows: |
          patient_key,target,has_happened,event_days,possible_days
          1,x,true,28,28
          2,x,true,28.01,28.01
          7,x,true,,0
    expect:
      format: csv
      rows: |
        patient_key,value,ending,days
        1,1,event,28
        2,0,event_free,28
        3,0,event_free,28
        4,,censored,27.99
        5,0,competing,3
        6,,unknown,
        7,,unknown,

  - name: in_hospital_is_event_free_at_discharge
    model: int_window_outcomes
    description: Someone still in hospital has no outcome yet, whatever is assumed after follow-up.
    given:
      - input: ref('int_stays')
        format: csv
        rows: |
          dataset,patient_key,has_died,is_discharged,discharge_days,follow_up_days
          a,1,false,true,4,4
          a,2,false,false,,9
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,target,form,in_hospital,after_follow_up,records_discharge
          a,x,x,window,true,event_free,true
      - {input: ref('int_first_events'), rows: []}
    expect:
      format: csv
      rows: |
        patient_key,value,ending,days
        1,0,competing,4
        2,,censored,9

  - name: a_competing_event_is_not_censoring
    model: int_window_outcomes
    description: It is at the horizon (1), after it (2), undated (3), after a discharge (4) or tied with the event (5).
    given:
      - input: ref('int_stays')
        format: csv
        rows: |
          dataset,patient_key,has_died,is_discharged,discharge_days,follow_up_days
          a,1,false,false,,28
          a,2,false,false,,28.01
          a,3,false,false,,9
          a,4,false,true,3,9
          a,5,false,false,,9
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,target,form,within_days,in_hospital
          a,x,x,window,28,true
      - input: ref('int_first_events')
        format: csv
        rows: |
          patient_key,target,has_happened,event_days,possible_days,has_competing_event,competing_days
          1,x,false,,,true,28
          2,x,false,,,true,28.01
          3,x,false,,,true,
          4,x,false,,,true,9
          5,x,true,9,9,true,9
    expect:
      format: csv
      rows: |
        patient_key,value,ending,days
        1,0,competing,28
        2,0,event_free,28
        3,0,competing,
        4,0,competing,3
        5,1,event,9
