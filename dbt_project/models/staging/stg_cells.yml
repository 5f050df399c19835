models:
  - name: stg_cells
    description: One row per cell and patient, timed from their index time.

unit_tests:
  - name: times_count_hours_and_dates_count_days
    model: stg_cells
    description: Elapsed time needs both times of day. Otherwise the index day is day 0.
    given:
      - input: source('raw', 'cells')
        format: csv
        rows: |
          field_id,source_row,patient_id,recorded_at,instant,day_number
          1,1,p,2020-03-02 06:00:00,2020-03-02 06:00:00,
          1,2,p,2020-03-02 00:00:00,,
          1,3,p,,,-0.5
          1,4,p,,,
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,dataset,role,is_dated,ignores_unknown_patients,is_by_person
          1,a,variable,true,false,false
      - input: ref('stg_patients')
        format: csv
        rows: |
          patient_key,dataset,patient_id,index_at,index_instant
          1,a,p,2020-03-01 18:00:00,2020-03-01 18:00:00
      - {input: ref('stg_site_units'), rows: []}
    expect:
      format: csv
      rows: |
        source_row,days,day
        1,0.5,1
        2,1,1
        3,-0.5,-1
        4,,
  - name: a_person_reaches_each_stay
    model: stg_cells
    description: A row keyed by person is timed from each stay's index, and never reaches a stay that has its id.
    given:
      - input: source('raw', 'cells')
        format: csv
        rows: |
          field_id,source_row,patient_id,recorded_at
          1,1,7,2020-03-05 00:00:00
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,dataset,role,is_dated,ignores_unknown_patients,is_by_person
          1,a,variable,true,false,true
      - input: ref('stg_patients')
        format: csv
        rows: |
          patient_key,dataset,patient_id,person_id,index_at
          1,a,1,7,2020-03-01 00:00:00
          2,a,2,7,2020-03-11 00:00:00
          3,a,7,8,2020-03-01 00:00:00
      - {input: ref('stg_site_units'), rows: []}
    expect:
      format: csv
      rows: |
        patient_key,days
        1,4
        2,-6
