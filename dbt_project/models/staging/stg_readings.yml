models:
  - name: stg_readings
    description: >
      One row per value of a variable: a number in the dictionary's unit, a range or a level, or why it is rejected.

unit_tests:
  - name: units_are_converted
    model: stg_readings
    description: A converted value lands exactly on the cut-off that it stands for.
    given:
      - input: ref('stg_cells')
        format: sql
        rows: |
          select
              *, 1 as field_id, 1 as patient_key, 'variable' as role, 0 as days, 0 as day, true as has_time,
              null::timestamp as clock_time, null::double as available_days, null::double as end_days,
              false as is_flagged, null::timestamp as instant, null::varchar as meaning, null::varchar as problem
          from (values
              (1, 'temperature', '100.4', 'F', '.'),
              (2, 'crp', '5', 'mg/dL', '.'),
              (3, 'urea', '20', 'mg/dL BUN', '.'),
              (4, 'urea', '60', 'mg/dL urea', '.'),
              (5, 'creatinine', '1.2', 'mg/dL', '.'),
              (6, 'd_dimer', '500', 'ng/mL DDU', '.'),
              (7, 'd_dimer', '500', 'ng/mL FEU', '.'),
              (8, 'lymphocytes', '1,200', '/uL', '.'),
              (9, 'fio2', '21', '%', '.'),
              (10, 'crp', '1,5', 'mg/L', ','),
              (11, 'crp', '12 mg/L', 'mg/L', '.')
          ) as cells (source_row, name, written, unit, decimal_mark)
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('spellings'), format: sql, rows: select * from seeds.spellings}
    expect:
      format: csv
      rows: |
        source_row,value
        1,38
        2,50
        3,7.14
        4,9.99
        5,106.08
        6,1
        7,0.5
        8,1.2
        9,0.21
        10,1.5
        11,12

  - name: ranges_keep_their_bounds
    model: stg_readings
    description: An open bound moves in by a step, and an absent one is the possible limit.
    given:
      - input: ref('stg_cells')
        format: sql
        rows: |
          select
              *, 1 as field_id, 1 as patient_key, 'variable' as role, 0 as days, 0 as day, true as has_time,
              null::timestamp as clock_time, null::double as available_days, null::double as end_days,
              false as is_flagged, null::timestamp as instant, null::varchar as meaning, null::varchar as problem
          from (values
              (1, 'crp', '<5', 'mg/L', '.'),
              (2, 'crp', '<=5', 'mg/L', '.'),
              (3, 'crp', '< 0,5', 'mg/dL', ','),
              (4, 'crp', '>1000', 'mg/L', '.'),
              (5, 'age', '(59,74]', null, ','),
              (6, 'age', '90+', null, '.'),
              (7, 'age', '60-69', null, '.'),
              (8, 'age', '(-inf, 17]', null, '.'),
              (9, 'gcs', '>14', null, '.')
          ) as cells (source_row, name, written, unit, decimal_mark)
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('spellings'), format: sql, rows: select * from seeds.spellings}
    expect:
      format: csv
      rows: |
        source_row,value,low,high
        1,,0,4.999999
        2,,0,5
        3,,0,4.99999
        4,,1000.000001,1200
        5,,60,74
        6,,90,122
        7,,60,69
        8,,0,17
        9,15,,

  - name: only_impossible_values_are_rejected
    model: stg_readings
    description: The possible range includes its ends.
    given:
      - input: ref('stg_cells')
        format: sql
        rows: |
          select
              *, 1 as field_id, 1 as patient_key, 'variable' as role, 0 as days, 0 as day, true as has_time,
              null::timestamp as clock_time, null::double as available_days, null::double as end_days,
              false as is_flagged, null::timestamp as instant, null::varchar as meaning, null::varchar as problem
          from (values
              (1, 'spo2', '100', null, '.'),
              (2, 'spo2', '55', null, '.'),
              (3, 'spo2', '10', null, '.'),
              (4, 'spo2', '9.9', null, '.'),
              (5, 'spo2', '100.1', null, '.'),
              (6, 'spo2', '>100', null, '.'),
              (7, 'spo2', 'inf', null, '.'),
              (8, 'spo2', '9_5', null, '.'),
              (9, 'spo2', '9.5', null, ','),
              (10, 'age', '69-60', null, '.'),
              (11, 'crp', '5', null, '.'),
              (12, 'who_score', '2.6', null, '.'),
              (13, 'diabetes', '1.0', null, '.'),
              (14, 'diabetes', 'No', null, '.'),
              (15, 'diabetes', '2', null, '.')
          ) as cells (source_row, name, written, unit, decimal_mark)
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('spellings'), format: sql, rows: select * from seeds.spellings}
    expect:
      format: csv
      rows: |
        source_row,value,rejection
        1,100,
        2,55,
        3,10,
        4,,"it is outside the possible 10 to 100 % (check the unit, and any code for missing)"
        5,,"it is outside the possible 10 to 100 % (check the unit, and any code for missing)"
        6,,"it is outside the possible 10 to 100 % (check the unit, and any code for missing)"
        7,,it is not a number
        8,,it is not a number
        9,,it is not a number
        10,,it is an empty range
        11,,it has no unit
        12,,it is not a whole number
        13,1,
        14,0,
        15,,"it is none of false, true (other words need codes)"

  - name: zero_is_a_placeholder_only_where_it_cannot_be_a_result
    model: stg_readings
    description: A range down to zero is a result, and so is a zero that a code declares.
    given:
      - input: ref('stg_cells')
        format: sql
        rows: |
          select
              *, 1 as field_id, 1 as patient_key, 'variable' as role, 0 as days, 0 as day, true as has_time,
              null::timestamp as clock_time, null::double as available_days, null::double as end_days,
              false as is_flagged, null::timestamp as instant, '.' as decimal_mark, null::varchar as problem
          from (values
              (1, 'ferritin', '0.0', null, null),
              (2, 'ferritin', '0.1', null, null),
              (3, 'ferritin', '0', '<5', null),
              (4, 'ferritin', '0', '0', null),
              (5, 'neutrophils', '0', null, '10^9/L'),
              (6, 'troponin', '0', null, 'ng/L')
          ) as cells (source_row, name, written, meaning, unit)
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('spellings'), format: sql, rows: select * from seeds.spellings}
    expect:
      format: csv
      rows: |
        source_row,value,high,rejected_number
        1,,,0
        2,0.1,,
        3,,4.999999,
        4,0,,
        5,0,,
        6,0,,
