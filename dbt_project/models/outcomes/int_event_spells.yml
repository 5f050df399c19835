models:
  - name: int_event_spells
    description: One row per patient, outcome and stretch of time that was, or may have been, spent in a state.

unit_tests:
  - name: events_open_and_close_spells
    model: int_event_spells
    description: >
      Patient 1 returns, 2 is out and in again on one day, and 3 in and out. The end of 4's spell was not recorded, nor
      the start of 5's. Patient 6 is lost while in the state, and 7 has an undated start.
    given:
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,days_from,until_events,after_follow_up
          a,x,[enter],[leave],event_free
      - input: ref('int_stays')
        format: csv
        rows: |
          dataset,patient_key,has_died,is_discharged,discharge_days,follow_up_days
          a,1,false,false,,30
          a,2,false,false,,30
          a,3,false,false,,30
          a,4,false,true,9,30
          a,5,false,false,,30
          a,6,false,false,,12
          a,7,false,false,,30
      - {input: ref('int_event_follow_up'), rows: []}
      - input: ref('int_episodes')
        format: csv
        rows: |
          patient_key,event,days,is_certain
          1,enter,1,true
          1,leave,3,true
          1,enter,5,true
          1,leave,6.5,true
          2,enter,1,true
          2,leave,3,true
          2,enter,3,true
          2,leave,4,true
          3,enter,2,true
          3,leave,2,true
          4,enter,2,true
          5,leave,4,true
          6,enter,10,true
          7,enter,,true
    expect:
      format: csv
      rows: |
        patient_key,start_days,end_days,doubt
        1,1,3,
        1,5,6.5,
        2,1,4,
        4,2,infinity,record
        5,0,4,record
        6,10,12,
        6,12,infinity,follow_up
        7,0,infinity,record
