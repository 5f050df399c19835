models:
  - name: chk_ambiguous_units
    description: One message per column that states no unit and looks to be in another.

unit_tests:
  - name: a_tenth_may_look_like_another_unit
    model: chk_ambiguous_units
    description: One value in 10 may, but not one in 9. The bound itself does not count, nor does a stated unit.
    given:
      - input: ref('stg_readings')
        format: sql
        rows: |
          select field_id, source_row, has_unit, case when source_row = 1 then first_value else 90 end as value
          from (values (1, 10, 2.9, false), (2, 9, 2.9, false), (3, 1, 3, false), (4, 1, 1.5, true))
              as sizes (field_id, n, first_value, has_unit), range(1, n + 1) as numbers (source_row)
      - {input: "source('raw', 'row_origins')", rows: []}
      - input: ref('stg_fields')
        format: csv
        rows: |
          field_id,role,name,file_name,source_column
          1,variable,egfr,f.csv,A
          2,variable,egfr,f.csv,B
          3,variable,egfr,f.csv,C
          4,variable,egfr,f.csv,D
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('ambiguous_units'), format: sql, rows: select * from seeds.ambiguous_units}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
    expect:
      format: csv
      rows: |
        message
        "f.csv, row 1, column 'B': 1 of the 9 values of egfr lie between 0 and 3, which is rare in mL/min/1.73m2 and usual in mL/s. State the unit: 'unit: mL/s' or 'unit: mL/min/1.73m2'. To score a file, head the column like 'egfr (mL/min/1.73m2)'."
