title: Simplified Acute Physiology Score II
citation: Le Gall JR, Lemeshow S, Saulnier F. JAMA 1993;270:2957-2963.
status: confirmed
notes: >-
  For the first 24 hours in intensive care: predict at hour 24. The paper was not seen. The bands are those of its
  table as reprinted in Crit Care 2017;21:85, with which mimic-code agrees, except that the version read gives 5 points
  for a bicarbonate under 15. The risk equation was seen only in mimic-code and works derived from it. The score
  counts CPAP as ventilation, and takes the Glasgow coma scale from before sedation: map them so.
outcome: death_in_hospital
output: points
risk_equation: {intercept: -7.7631, score: 0.0737, log1p_score: 0.9971}
features:
  min_heart_rate_24h: {variable: heart_rate, aggregate: min, window_hours: [-24, 0]}
  max_heart_rate_24h: {variable: heart_rate, aggregate: max, window_hours: [-24, 0]}
  min_systolic_bp_24h: {variable: systolic_bp, aggregate: min, window_hours: [-24, 0]}
  max_systolic_bp_24h: {variable: systolic_bp, aggregate: max, window_hours: [-24, 0]}
  max_temperature_24h: {variable: temperature, aggregate: max, window_hours: [-24, 0]}
  ventilated_24h: {variable: ventilated, aggregate: max, window_hours: [-24, 0]}
  ventilated_pao2_fio2: {sql: case when ventilated then pao2_fio2 end, unit: mmHg}
  min_ventilated_pao2_fio2_24h: {variable: ventilated_pao2_fio2, aggregate: min, window_hours: [-24, 0]}
  saps2_pao2_fio2:
    sql: case when not ventilated_24h then 400 else min_ventilated_pao2_fio2_24h end
    unit: mmHg
    description: The lowest PaO2/FiO2 while ventilated. SAPS II needs none from other patients, who have 400.
  # The window's start is excluded, because a volume recorded then was passed before it.
  sum_urine_volume_24h: {variable: urine_volume, aggregate: sum, window_hours: [-23.999, 0]}
  last_urine_output_24h: {variable: urine_output, aggregate: last, window_hours: [-24, 0]}
  urine_output_24h:
    sql: coalesce(case when hours_from_index >= 24 then sum_urine_volume_24h end, last_urine_output_24h)
    unit: mL/day
    description: The urine volumes of a whole day, or else the last daily output
  max_urea_24h: {variable: urea, aggregate: max, window_hours: [-24, 0]}
  min_white_cells_24h: {variable: white_cells, aggregate: min, window_hours: [-24, 0]}
  max_white_cells_24h: {variable: white_cells, aggregate: max, window_hours: [-24, 0]}
  min_potassium_24h: {variable: potassium, aggregate: min, window_hours: [-24, 0]}
  max_potassium_24h: {variable: potassium, aggregate: max, window_hours: [-24, 0]}
  min_sodium_24h: {variable: sodium, aggregate: min, window_hours: [-24, 0]}
  max_sodium_24h: {variable: sodium, aggregate: max, window_hours: [-24, 0]}
  min_bicarbonate_24h: {variable: bicarbonate, aggregate: min, window_hours: [-24, 0]}
  max_bilirubin_24h: {variable: bilirubin, aggregate: max, window_hours: [-24, 0]}
  min_gcs_24h: {variable: gcs, aggregate: min, window_hours: [-24, 0]}
inputs:
  age: years
  min_heart_rate_24h: /min
  max_heart_rate_24h: /min
  min_systolic_bp_24h: mmHg
  max_systolic_bp_24h: mmHg
  max_temperature_24h: C
  ventilated_24h: boolean
  saps2_pao2_fio2: mmHg
  urine_output_24h: mL/day
  max_urea_24h:
    unit: mmol/L
    cutoffs_in: {unit: mg/dL BUN, step: 0.1, cutoffs: {10: 28, 30: 84}}
  min_white_cells_24h: 10^9/L
  max_white_cells_24h: 10^9/L
  min_potassium_24h: mmol/L
  max_potassium_24h: mmol/L
  min_sodium_24h: mmol/L
  max_sodium_24h: mmol/L
  min_bicarbonate_24h: mmol/L
  max_bilirubin_24h: umol/L
  min_gcs_24h: points
  aids: boolean
  haematological_cancer: boolean
  metastatic_cancer: boolean
  surgical_status: category
terms:
  age:
    band: age
    points: {"<40": 0, "[40, 60)": 7, "[60, 70)": 12, "[70, 75)": 15, "[75, 80)": 16, ">=80": 18}
  heart_rate:
    band: [min_heart_rate_24h, max_heart_rate_24h]
    points: {"<40": 11, "[40, 70)": 2, "[70, 120)": 0, "[120, 160)": 4, ">=160": 7}
  systolic_bp:
    band: [min_systolic_bp_24h, max_systolic_bp_24h]
    points: {"<70": 13, "[70, 100)": 5, "[100, 200)": 0, ">=200": 2}
  temperature: {when: max_temperature_24h >= 39, coefficient: 3}
  oxygenation:
    rules:
      - when: ventilated_24h
        then: {band: saps2_pao2_fio2, points: {"<100": 11, "[100, 200)": 9, ">=200": 6}}
    otherwise: 0
  urine_output:
    band: urine_output_24h
    points: {"<500": 11, "[500, 1000)": 4, ">=1000": 0}
  urea:
    band: max_urea_24h
    points: {"<10": 0, "[10, 30)": 6, ">=30": 10}
  white_cells:
    band: [min_white_cells_24h, max_white_cells_24h]
    points: {"<1": 12, "[1, 20)": 0, ">=20": 3}
  potassium:
    band: [min_potassium_24h, max_potassium_24h]
    points: {"<3": 3, "[3, 5)": 0, ">=5": 3}
  sodium:
    band: [min_sodium_24h, max_sodium_24h]
    points: {"<125": 5, "[125, 145)": 0, ">=145": 1}
  bicarbonate:
    band: min_bicarbonate_24h
    points: {"<15": 6, "[15, 20)": 3, ">=20": 0}
  bilirubin:
    band: max_bilirubin_24h
    points: {"<68.4": 0, "[68.4, 102.6)": 4, ">=102.6": 9}
  gcs:
    band: min_gcs_24h
    points: {"<6": 26, "[6, 9)": 13, "[9, 11)": 7, "[11, 14)": 5, ">=14": 0}
  chronic_disease:
    rules:
      - {when: aids, then: 17}
      - {when: haematological_cancer, then: 10}
      - {when: metastatic_cancer, then: 9}
    otherwise: 0
  admission: {category: surgical_status, points: {elective_surgery: 0, medical: 6, emergency_surgery: 8}}
examples:
  # 12 + 4 + 5 + 0 + 9 + 4 + 6 + 0 + 0 + 1 + 3 + 0 + 5 + 0 + 6.
  - inputs: {age: 67, min_heart_rate_24h: 65, max_heart_rate_24h: 125, min_systolic_bp_24h: 85,
      max_systolic_bp_24h: 205, max_temperature_24h: 38.9, ventilated_24h: true, saps2_pao2_fio2: 150,
      urine_output_24h: 800, max_urea_24h: 12, min_white_cells_24h: 9, max_white_cells_24h: 14, min_potassium_24h: 3.4,
      max_potassium_24h: 4.9, min_sodium_24h: 138, max_sodium_24h: 145, min_bicarbonate_24h: 18, max_bilirubin_24h: 30,
      min_gcs_24h: 13, aids: false, haematological_cancer: false, metastatic_cancer: false, surgical_status: medical}
    score: 55
    risk: 0.5754
  # The worst band of every item gives the published maximum.
  - inputs: {age: 80, min_heart_rate_24h: 39, max_heart_rate_24h: 160, min_systolic_bp_24h: 69,
      max_systolic_bp_24h: 200, max_temperature_24h: 39, ventilated_24h: true, saps2_pao2_fio2: 99,
      urine_output_24h: 499, max_urea_24h: 30, min_white_cells_24h: 0.9, max_white_cells_24h: 20,
      min_potassium_24h: 2.9, max_potassium_24h: 5, min_sodium_24h: 124, max_sodium_24h: 145, min_bicarbonate_24h: 14,
      max_bilirubin_24h: 102.6, min_gcs_24h: 5, aids: true, haematological_cancer: true, metastatic_cancer: true,
      surgical_status: emergency_surgery}
    score: 163
