title: Oxford Acute Severity of Illness Score
citation: Johnson AEW, Kramer AA, Clifford GD. Crit Care Med 2013;41:1711-1718.
status: confirmed
notes: >-
  For the first 24 hours in intensive care: predict at hour 24. The paper was not seen. The bands are those of the
  Python code in the first author's repository, and the risk of death in hospital is from its MATLAB code and
  mimic-code. The MATLAB code puts an age of 77 and a pulse of 88, 106 or 125 in the band above. The version of
  mimic-code that was read exchanges the points of the two longest stays before intensive care.
outcome: death_in_hospital
output: points
risk_equation: {intercept: -6.1746, score: 0.1275}
features:
  min_gcs_24h: {variable: gcs, aggregate: min, window_hours: [-24, 0]}
  min_heart_rate_24h: {variable: heart_rate, aggregate: min, window_hours: [-24, 0]}
  max_heart_rate_24h: {variable: heart_rate, aggregate: max, window_hours: [-24, 0]}
  min_mean_arterial_pressure_24h: {variable: mean_arterial_pressure, aggregate: min, window_hours: [-24, 0]}
  max_mean_arterial_pressure_24h: {variable: mean_arterial_pressure, aggregate: max, window_hours: [-24, 0]}
  min_respiratory_rate_24h: {variable: respiratory_rate, aggregate: min, window_hours: [-24, 0]}
  max_respiratory_rate_24h: {variable: respiratory_rate, aggregate: max, window_hours: [-24, 0]}
  min_temperature_24h: {variable: temperature, aggregate: min, window_hours: [-24, 0]}
  max_temperature_24h: {variable: temperature, aggregate: max, window_hours: [-24, 0]}
  # The coldest band has fewer points than the next, so the worst temperature may be at neither extreme.
  oasis_temperature: {sql: case when temperature >= 33.22 then temperature end, unit: C}
  min_oasis_temperature_24h: {variable: oasis_temperature, aggregate: min, window_hours: [-24, 0]}
  # The window's start is excluded, because a volume recorded then was passed before it.
  sum_urine_volume_24h: {variable: urine_volume, aggregate: sum, window_hours: [-23.999, 0]}
  last_urine_output_24h: {variable: urine_output, aggregate: last, window_hours: [-24, 0]}
  urine_output_24h:
    sql: coalesce(case when hours_from_index >= 24 then sum_urine_volume_24h end, last_urine_output_24h)
    unit: mL/day
    description: The urine volumes of a whole day, or else the last daily output
  ventilated_24h: {variable: ventilated, aggregate: max, window_hours: [-24, 0]}
inputs:
  pre_icu_stay: hours
  age: years
  min_gcs_24h: points
  min_heart_rate_24h: /min
  max_heart_rate_24h: /min
  min_mean_arterial_pressure_24h: mmHg
  max_mean_arterial_pressure_24h: mmHg
  min_respiratory_rate_24h: /min
  max_respiratory_rate_24h: /min
  min_temperature_24h: C
  max_temperature_24h: C
  min_oasis_temperature_24h: {unit: C, if_missing: 36.5, optional: true}
  urine_output_24h: mL/day
  ventilated_24h: boolean
  surgical_status: category
terms:
  pre_icu_stay:
    band: pre_icu_stay
    points: {"<0.17": 5, "[0.17, 4.95)": 3, "[4.95, 24]": 0, "(24, 311.8]": 2, ">311.8": 1}
  age:
    band: age
    points: {"<24": 0, "[24, 54)": 3, "[54, 78)": 6, "[78, 90)": 9, ">=90": 7}
  gcs:
    band: min_gcs_24h
    points: {"<8": 10, "[8, 14)": 4, "[14, 15)": 3, ">=15": 0}
  heart_rate:
    band: [min_heart_rate_24h, max_heart_rate_24h]
    points: {"<33": 4, "[33, 88]": 0, "(88, 106]": 1, "(106, 125]": 3, ">125": 6}
  mean_arterial_pressure:
    band: [min_mean_arterial_pressure_24h, max_mean_arterial_pressure_24h]
    points: {"<20.65": 4, "[20.65, 51)": 3, "[51, 61.33)": 2, "[61.33, 143.44]": 0, ">143.44": 3}
  respiratory_rate:
    band: [min_respiratory_rate_24h, max_respiratory_rate_24h]
    points: {"<6": 10, "[6, 13)": 1, "[13, 22]": 0, "(22, 30]": 1, "(30, 44]": 6, ">44": 9}
  temperature:
    band: [min_temperature_24h, min_oasis_temperature_24h, max_temperature_24h]
    points: {"<33.22": 3, "[33.22, 35.94)": 4, "[35.94, 36.4)": 2, "[36.4, 36.88]": 0, "(36.88, 39.88]": 2, ">39.88": 6}
  urine_output:
    band: urine_output_24h
    points: {"<671": 10, "[671, 1427)": 5, "[1427, 2544)": 1, "[2544, 6896]": 0, ">6896": 8}
  ventilation: {when: ventilated_24h, coefficient: 9}
  admission: {category: surgical_status, points: {elective_surgery: 0, medical: 6, emergency_surgery: 6}}
examples:
  # Rewarmed from 32 C, through the band of 4 points: 2 + 6 + 4 + 3 + 2 + 1 + 4 + 5 + 9 + 6.
  - inputs: {pre_icu_stay: 48, age: 77, min_gcs_24h: 8, min_heart_rate_24h: 50, max_heart_rate_24h: 125,
      min_mean_arterial_pressure_24h: 60, max_mean_arterial_pressure_24h: 110, min_respiratory_rate_24h: 12,
      max_respiratory_rate_24h: 30, min_temperature_24h: 32, min_oasis_temperature_24h: 34, max_temperature_24h: 37,
      urine_output_24h: 1000, ventilated_24h: true, surgical_status: medical}
    score: 42
    risk: 0.3058
  - inputs: {pre_icu_stay: 12, age: 23, min_gcs_24h: 15, min_heart_rate_24h: 33, max_heart_rate_24h: 88,
      min_mean_arterial_pressure_24h: 62, max_mean_arterial_pressure_24h: 143, min_respiratory_rate_24h: 13,
      max_respiratory_rate_24h: 22, min_temperature_24h: 36.4, min_oasis_temperature_24h: 36.4,
      max_temperature_24h: 36.8, urine_output_24h: 2544, ventilated_24h: false, surgical_status: elective_surgery}
    score: 0
