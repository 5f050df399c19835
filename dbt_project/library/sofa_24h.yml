title: Sequential Organ Failure Assessment, on the worst values of 24 hours
citation: Vincent JL, et al. Intensive Care Med 1996.
status: confirmed
notes: >-
  The bands of `sofa`, on the 24 hours that end at the prediction time. PaO2/FiO2 scores 3 or 4 only if the patient
  was ventilated when it was measured. A drug counts at its highest dose, although the paper asks that it run for an
  hour. Where a whole day's urine was not recorded, creatinine alone scores the kidneys. The Glasgow coma scale is
  taken as recorded, even under sedation.
outcome: death_in_hospital
output: points
features:
  min_pao2_fio2_24h: {variable: pao2_fio2, aggregate: min, window_hours: [-24, 0]}
  ventilated_24h: {variable: ventilated, aggregate: max, window_hours: [-24, 0]}
  ventilated_pao2_fio2: {sql: case when ventilated then pao2_fio2 end, unit: mmHg}
  min_ventilated_pao2_fio2_24h: {variable: ventilated_pao2_fio2, aggregate: min, window_hours: [-24, 0]}
  min_platelets_24h: {variable: platelets, aggregate: min, window_hours: [-24, 0]}
  max_bilirubin_24h: {variable: bilirubin, aggregate: max, window_hours: [-24, 0]}
  min_mean_arterial_pressure_24h: {variable: mean_arterial_pressure, aggregate: min, window_hours: [-24, 0]}
  max_dopamine_24h: {variable: dopamine, aggregate: max, window_hours: [-24, 0]}
  max_dobutamine_24h: {variable: dobutamine, aggregate: max, window_hours: [-24, 0]}
  max_epinephrine_24h: {variable: epinephrine, aggregate: max, window_hours: [-24, 0]}
  max_norepinephrine_24h: {variable: norepinephrine, aggregate: max, window_hours: [-24, 0]}
  min_gcs_24h: {variable: gcs, aggregate: min, window_hours: [-24, 0]}
  max_creatinine_24h: {variable: creatinine, aggregate: max, window_hours: [-24, 0]}
  # The window's start is excluded, because a volume recorded then was passed before it.
  sum_urine_volume_24h: {variable: urine_volume, aggregate: sum, window_hours: [-23.999, 0]}
  last_urine_output_24h: {variable: urine_output, aggregate: last, window_hours: [-24, 0]}
  urine_output_24h:
    sql: coalesce(case when hours_from_index >= 24 then sum_urine_volume_24h end, last_urine_output_24h)
    unit: mL/day
    description: The urine volumes of a whole day, or else the last daily output
inputs:
  min_pao2_fio2_24h:
    unit: mmHg
    cutoffs_in: {unit: kPa, step: 0.1, cutoffs: {100: 13.3, 200: 26.7, 300: 40, 400: 53.3}}
  ventilated_24h: boolean
  min_ventilated_pao2_fio2_24h: {unit: mmHg, if_missing: 400, optional: true}
  min_platelets_24h: 10^9/L
  max_bilirubin_24h:
    unit: umol/L
    cutoffs_in: {unit: mg/dL, step: 0.01, cutoffs: {20: 1.2, 33: 2, 102: 6, 204: 12}}
  min_mean_arterial_pressure_24h: mmHg
  max_dopamine_24h: ug/kg/min
  max_dobutamine_24h: ug/kg/min
  max_epinephrine_24h: ug/kg/min
  max_norepinephrine_24h: ug/kg/min
  min_gcs_24h: points
  max_creatinine_24h:
    unit: umol/L
    cutoffs_in: {unit: mg/dL, step: 0.01, cutoffs: {110: 1.2, 171: 2, 300: 3.5, 440: 5}}
  urine_output_24h: {unit: mL/day, if_missing: 500, optional: true}
terms:
  respiration:
    rules:
      - {when: {all: [ventilated_24h, min_ventilated_pao2_fio2_24h < 100, min_pao2_fio2_24h < 100]}, then: 4}
      - {when: {all: [ventilated_24h, min_ventilated_pao2_fio2_24h < 200, min_pao2_fio2_24h < 200]}, then: 3}
    otherwise: {band: min_pao2_fio2_24h, points: {"<300": 2, "[300, 400)": 1, ">=400": 0}}
  platelets:
    band: min_platelets_24h
    points: {"<20": 4, "[20, 50)": 3, "[50, 100)": 2, "[100, 150)": 1, ">=150": 0}
  bilirubin:
    band: max_bilirubin_24h
    points: {"<20": 0, "[20, 33)": 1, "[33, 102)": 2, "[102, 204]": 3, ">204": 4}
  circulation:
    rules:
      - {when: {any: [max_dopamine_24h > 15, max_epinephrine_24h > 0.1, max_norepinephrine_24h > 0.1]}, then: 4}
      - {when: {any: [max_dopamine_24h > 5, max_epinephrine_24h > 0, max_norepinephrine_24h > 0]}, then: 3}
      - {when: {any: [max_dopamine_24h > 0, max_dobutamine_24h > 0]}, then: 2}
      - {when: min_mean_arterial_pressure_24h < 70, then: 1}
    otherwise: 0
  gcs:
    band: min_gcs_24h
    points: {"<6": 4, "[6, 10)": 3, "[10, 13)": 2, "[13, 15)": 1, ">=15": 0}
  kidneys:
    rules:
      - {when: {any: [max_creatinine_24h > 440, urine_output_24h < 200]}, then: 4}
      - {when: {any: [max_creatinine_24h >= 300, urine_output_24h < 500]}, then: 3}
    otherwise: {band: max_creatinine_24h, points: {"<110": 0, "[110, 171)": 1, ">=171": 2}}
examples:
  # The ratio of 90 was measured before intubation: 3 + 2 + 1 + 3 + 2 + 4.
  - inputs: {min_pao2_fio2_24h: 90, ventilated_24h: true, min_ventilated_pao2_fio2_24h: 150, min_platelets_24h: 99,
      max_bilirubin_24h: 20, min_mean_arterial_pressure_24h: 60, max_dopamine_24h: 0, max_dobutamine_24h: 0,
      max_epinephrine_24h: 0, max_norepinephrine_24h: 0.1, min_gcs_24h: 12, max_creatinine_24h: 171,
      urine_output_24h: 150}
    score: 15
  # Never ventilated: 2 + 0 + 0 + 1 + 0 + 0.
  - inputs: {min_pao2_fio2_24h: 90, ventilated_24h: false, min_platelets_24h: 150, max_bilirubin_24h: 10,
      min_mean_arterial_pressure_24h: 69, max_dopamine_24h: 0, max_dobutamine_24h: 0, max_epinephrine_24h: 0,
      max_norepinephrine_24h: 0, min_gcs_24h: 15, max_creatinine_24h: 80}
    score: 3
