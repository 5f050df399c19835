title: Acute Physiology and Chronic Health Evaluation II
citation: Knaus WA, Draper EA, Wagner DP, Zimmerman JE. Crit Care Med 1985;13:818-829.
status: confirmed
notes: >-
  For the first 24 hours in intensive care: predict at hour 24. There is no risk, because its equation needs a weight
  for the diagnosis. The paper was not seen: each band is one on which at least two independent implementations
  agree. The A-a gradient is from the alveolar gas equation at sea level, with a respiratory quotient of 0.8; the
  paper's own formula could not be confirmed. Nor could its bands of bicarbonate for patients with no blood gas, which
  are not used. The Glasgow coma scale is taken as recorded, even under sedation.
outcome: death_in_hospital
output: points
features:
  min_temperature_24h: {variable: temperature, aggregate: min, window_hours: [-24, 0]}
  max_temperature_24h: {variable: temperature, aggregate: max, window_hours: [-24, 0]}
  min_mean_arterial_pressure_24h: {variable: mean_arterial_pressure, aggregate: min, window_hours: [-24, 0]}
  max_mean_arterial_pressure_24h: {variable: mean_arterial_pressure, aggregate: max, window_hours: [-24, 0]}
  min_heart_rate_24h: {variable: heart_rate, aggregate: min, window_hours: [-24, 0]}
  max_heart_rate_24h: {variable: heart_rate, aggregate: max, window_hours: [-24, 0]}
  min_respiratory_rate_24h: {variable: respiratory_rate, aggregate: min, window_hours: [-24, 0]}
  max_respiratory_rate_24h: {variable: respiratory_rate, aggregate: max, window_hours: [-24, 0]}
  aa_gradient:
    sql: round((760 - 47) * fio2 - arterial_pco2 / 0.8 - arterial_po2, 9)
    unit: mmHg
    description: Alveolar-arterial oxygen gradient at sea level
  # Each blood gas is scored on the scale that its own FiO2 selects.
  apache2_oxygenation:
    sql: >-
      case
        when fio2 >= 0.5 then case
          when aa_gradient >= 500 then 4 when aa_gradient >= 350 then 3
          when aa_gradient >= 200 then 2 when aa_gradient < 200 then 0
        end
        when fio2 < 0.5 then case
          when arterial_po2 < 55 then 4 when arterial_po2 < 61 then 3
          when arterial_po2 <= 70 then 1 when arterial_po2 > 70 then 0
        end
      end
    unit: points
    description: APACHE II points of a blood gas, by its A-a gradient from an FiO2 of 0.5, and otherwise by its PaO2
  max_apache2_oxygenation_24h: {variable: apache2_oxygenation, aggregate: max, window_hours: [-24, 0]}
  min_arterial_ph_24h: {variable: arterial_ph, aggregate: min, window_hours: [-24, 0]}
  max_arterial_ph_24h: {variable: arterial_ph, aggregate: max, window_hours: [-24, 0]}
  min_sodium_24h: {variable: sodium, aggregate: min, window_hours: [-24, 0]}
  max_sodium_24h: {variable: sodium, aggregate: max, window_hours: [-24, 0]}
  min_potassium_24h: {variable: potassium, aggregate: min, window_hours: [-24, 0]}
  max_potassium_24h: {variable: potassium, aggregate: max, window_hours: [-24, 0]}
  min_creatinine_24h: {variable: creatinine, aggregate: min, window_hours: [-24, 0]}
  max_creatinine_24h: {variable: creatinine, aggregate: max, window_hours: [-24, 0]}
  acute_renal_failure_24h: {variable: acute_renal_failure, aggregate: max, window_hours: [-24, 0]}
  min_haematocrit_24h: {variable: haematocrit, aggregate: min, window_hours: [-24, 0]}
  max_haematocrit_24h: {variable: haematocrit, aggregate: max, window_hours: [-24, 0]}
  min_white_cells_24h: {variable: white_cells, aggregate: min, window_hours: [-24, 0]}
  max_white_cells_24h: {variable: white_cells, aggregate: max, window_hours: [-24, 0]}
  min_gcs_24h: {variable: gcs, aggregate: min, window_hours: [-24, 0]}
inputs:
  min_temperature_24h: C
  max_temperature_24h: C
  min_mean_arterial_pressure_24h: mmHg
  max_mean_arterial_pressure_24h: mmHg
  min_heart_rate_24h: /min
  max_heart_rate_24h: /min
  min_respiratory_rate_24h: /min
  max_respiratory_rate_24h: /min
  max_apache2_oxygenation_24h: points
  min_arterial_ph_24h: pH
  max_arterial_ph_24h: pH
  min_sodium_24h: mmol/L
  max_sodium_24h: mmol/L
  min_potassium_24h: mmol/L
  max_potassium_24h: mmol/L
  min_creatinine_24h: mg/dL
  max_creatinine_24h: mg/dL
  acute_renal_failure_24h: boolean
  min_haematocrit_24h: "%"
  max_haematocrit_24h: "%"
  min_white_cells_24h: 10^9/L
  max_white_cells_24h: 10^9/L
  min_gcs_24h: points
  age: years
  severe_organ_insufficiency: boolean
  immunosuppression: boolean
  surgical_status: category
terms:
  temperature:
    band: [min_temperature_24h, max_temperature_24h]
    points: {"<30": 4, "[30, 32)": 3, "[32, 34)": 2, "[34, 36)": 1, "[36, 38.5)": 0, "[38.5, 39)": 1, "[39, 41)": 3,
      ">=41": 4}
  mean_arterial_pressure:
    band: [min_mean_arterial_pressure_24h, max_mean_arterial_pressure_24h]
    points: {"<50": 4, "[50, 70)": 2, "[70, 110)": 0, "[110, 130)": 2, "[130, 160)": 3, ">=160": 4}
  heart_rate:
    band: [min_heart_rate_24h, max_heart_rate_24h]
    points: {"<40": 4, "[40, 55)": 3, "[55, 70)": 2, "[70, 110)": 0, "[110, 140)": 2, "[140, 180)": 3, ">=180": 4}
  respiratory_rate:
    band: [min_respiratory_rate_24h, max_respiratory_rate_24h]
    points: {"<6": 4, "[6, 10)": 2, "[10, 12)": 1, "[12, 25)": 0, "[25, 35)": 1, "[35, 50)": 3, ">=50": 4}
  oxygenation: {linear: max_apache2_oxygenation_24h, coefficient: 1}
  arterial_ph:
    band: [min_arterial_ph_24h, max_arterial_ph_24h]
    points: {"<7.15": 4, "[7.15, 7.25)": 3, "[7.25, 7.33)": 2, "[7.33, 7.5)": 0, "[7.5, 7.6)": 1, "[7.6, 7.7)": 3,
      ">=7.7": 4}
  sodium:
    band: [min_sodium_24h, max_sodium_24h]
    points: {"<111": 4, "[111, 120)": 3, "[120, 130)": 2, "[130, 150)": 0, "[150, 155)": 1, "[155, 160)": 2,
      "[160, 180)": 3, ">=180": 4}
  potassium:
    band: [min_potassium_24h, max_potassium_24h]
    points: {"<2.5": 4, "[2.5, 3)": 2, "[3, 3.5)": 1, "[3.5, 5.5)": 0, "[5.5, 6)": 1, "[6, 7)": 3, ">=7": 4}
  creatinine:
    interaction:
      - band: [min_creatinine_24h, max_creatinine_24h]
        points: {"<0.6": 2, "[0.6, 1.5)": 0, "[1.5, 2)": 2, "[2, 3.5)": 3, ">=3.5": 4}
      - {rules: [{when: acute_renal_failure_24h, then: 2}], otherwise: 1}
    coefficient: 1
  haematocrit:
    band: [min_haematocrit_24h, max_haematocrit_24h]
    points: {"<20": 4, "[20, 30)": 2, "[30, 46)": 0, "[46, 50)": 1, "[50, 60)": 2, ">=60": 4}
  white_cells:
    band: [min_white_cells_24h, max_white_cells_24h]
    points: {"<1": 4, "[1, 3)": 2, "[3, 15)": 0, "[15, 20)": 1, "[20, 40)": 2, ">=40": 4}
  gcs: {linear: min_gcs_24h, center: 15, coefficient: -1}
  age:
    band: age
    points: {"<45": 0, "[45, 55)": 2, "[55, 65)": 3, "[65, 75)": 5, ">=75": 6}
  chronic_health:
    rules:
      - when: {any: [severe_organ_insufficiency, immunosuppression]}
        then: {category: surgical_status, points: {elective_surgery: 2, medical: 5, emergency_surgery: 5}}
    otherwise: 0
examples:
  # 3 + 2 + 3 + 1 + 2 + 2 + 0 + 1 + 2 x 3 + 2 + 1 + 3 + 5 + 2.
  - inputs: {min_temperature_24h: 35.9, max_temperature_24h: 39, min_mean_arterial_pressure_24h: 69,
      max_mean_arterial_pressure_24h: 100, min_heart_rate_24h: 54, max_heart_rate_24h: 120,
      min_respiratory_rate_24h: 12, max_respiratory_rate_24h: 34, max_apache2_oxygenation_24h: 2,
      min_arterial_ph_24h: 7.32, max_arterial_ph_24h: 7.5, min_sodium_24h: 130, max_sodium_24h: 149,
      min_potassium_24h: 3.4, max_potassium_24h: 5.5, min_creatinine_24h: 1.2, max_creatinine_24h: 2,
      acute_renal_failure_24h: true, min_haematocrit_24h: 29, max_haematocrit_24h: 35, min_white_cells_24h: 8,
      max_white_cells_24h: 15, min_gcs_24h: 12, age: 65, severe_organ_insufficiency: false, immunosuppression: true,
      surgical_status: elective_surgery}
    score: 33
  # The worst band of every item gives the published maximum.
  - inputs: {min_temperature_24h: 29, max_temperature_24h: 37, min_mean_arterial_pressure_24h: 80,
      max_mean_arterial_pressure_24h: 160, min_heart_rate_24h: 39, max_heart_rate_24h: 80,
      min_respiratory_rate_24h: 16, max_respiratory_rate_24h: 50, max_apache2_oxygenation_24h: 4,
      min_arterial_ph_24h: 7.14, max_arterial_ph_24h: 7.4, min_sodium_24h: 110, max_sodium_24h: 140,
      min_potassium_24h: 4, max_potassium_24h: 7, min_creatinine_24h: 1, max_creatinine_24h: 3.5,
      acute_renal_failure_24h: true, min_haematocrit_24h: 19, max_haematocrit_24h: 35, min_white_cells_24h: 8,
      max_white_cells_24h: 40, min_gcs_24h: 3, age: 75, severe_organ_insufficiency: true, immunosuppression: false,
      surgical_status: medical}
    score: 71
