models:
  - name: int_first_events
    description: >
      One row per patient and target of a window outcome: when it certainly, and when it possibly, first happened.

unit_tests:
  - name: in_hospital_ends_at_the_first_live_discharge
    model: int_first_events
    description: Patient 2 is readmitted, 3 has an undated discharge, and 4 a coarse status.
    given:
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,target,form,events,at_least,in_hospital,has_support_events
          a,x,x,window,[],6,true,true
      - input: ref('int_stays')
        format: csv
        rows: |
          dataset,patient_key,has_died,death_days,earliest_death_days,death_day,is_discharged,discharge_day
          a,1,false,,,,true,5
          a,2,false,,,,true,5
          a,3,true,9,9,9,true,
          a,4,false,,,,false,
      - input: ref('int_episodes')
        format: csv
        rows: |
          patient_key,who_low,who_high,days,day,is_certain
          1,6,6,5,5,true
          2,6,6,6,6,true
          4,5,5,1,1,true
          4,5,6,2,2,true
          4,7,9,3,3,true
      - {input: ref('int_daily_status'), rows: []}
      - {input: ref('int_event_follow_up'), rows: []}
    expect:
      format: csv
      rows: |
        patient_key,has_happened,event_days,possible_days
        1,true,5,5
        3,false,,9
        4,true,3,2

  - name: a_competing_event_ends_the_risk
    model: int_first_events
    description: >
      The transplant precedes the relapse (1), ties with it (2), follows it (3), precedes it by an hour (4), is undated
      (5), is uncertain and earlier (6) or later (7), or is alone (8). Patient 9's relapse is undated.
    given:
      - input: ref('int_outcome_plans')
        format: csv
        rows: |
          dataset,outcome,target,form,events,competing_events,in_hospital
          a,x,x,window,[relapse],[transplant],false
      - input: ref('int_stays')
        format: sql
        rows: |
          select
              'a' as dataset, range::integer as patient_key, false as has_died, false as is_discharged,
              null::double as death_days, null::double as earliest_death_days, null::double as discharge_days,
              null::integer as death_day, null::integer as discharge_day, null::integer as last_day_alive,
              null::timestamp as death_instant, null::timestamp as discharge_instant, 28 as follow_up_day
          from range(1, 10)
      - input: ref('int_episodes')
        format: csv
        rows: |
          patient_key,event,days,day,instant,is_certain
          1,transplant,4,4,,true
          1,relapse,5,5,,true
          2,transplant,5,5,,true
          2,relapse,5,5,,true
          3,transplant,6,6,,true
          3,relapse,5,5,,true
          4,transplant,5.25,5,2020-01-06 06:00:00,true
          4,relapse,5.29,5,2020-01-06 07:00:00,true
          5,transplant,,,,true
          5,relapse,5,5,,true
          6,transplant,4,4,,false
          6,relapse,5,5,,true
          7,transplant,6,6,,false
          7,relapse,5,5,,true
          8,transplant,,,,true
          9,transplant,4,4,,true
          9,relapse,,,,true
      - {input: ref('int_daily_status'), rows: []}
      - {input: ref('int_event_follow_up'), rows: []}
    expect:
      format: csv
      rows: |
        patient_key,has_happened,event_days,possible_days,has_competing_event,competing_days
        1,false,,,true,4
        2,true,5,5,true,5
        3,true,5,5,true,6
        4,false,,,true,5.25
        5,false,,5,true,
        6,false,,5,false,
        7,true,5,5,false,
        8,false,,,true,
        9,false,,0,true,4
