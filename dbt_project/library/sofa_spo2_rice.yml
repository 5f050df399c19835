title: SOFA with the SpO2/FiO2 cut-offs of Rice 2007
citation: Vincent JL, et al. Intensive Care Med 1996. Rice TW, et al. 2007.
status: single_source
notes: >-
  Scored from baseline values, not the worst of a day. Where urine output was not recorded, creatinine alone scores
  the kidneys. The SpO2/FiO2 cut-offs follow from S/F = 64 + 0.84 P/F, which was fitted for an SpO2 of 97% or less;
  other substitutes are in use.
outcome: death_in_hospital
output: points
inputs:
  spo2_fio2: ratio
  ventilated: boolean
  platelets: 10^9/L
  bilirubin:
    unit: umol/L
    cutoffs_in: {unit: mg/dL, step: 0.01, cutoffs: {20: 1.2, 33: 2, 102: 6, 204: 12}}
  mean_arterial_pressure: mmHg
  dopamine: ug/kg/min
  dobutamine: ug/kg/min
  epinephrine: ug/kg/min
  norepinephrine: ug/kg/min
  gcs: points
  creatinine:
    unit: umol/L
    cutoffs_in: {unit: mg/dL, step: 0.01, cutoffs: {110: 1.2, 171: 2, 300: 3.5, 440: 5}}
  urine_output: {unit: mL/day, if_missing: 500, optional: true}
terms:
  respiration:
    rules:
      - {when: {all: [ventilated, spo2_fio2 < 148]}, then: 4}
      - {when: {all: [ventilated, spo2_fio2 < 232]}, then: 3}
    otherwise: {band: spo2_fio2, points: {"<316": 2, "[316, 400)": 1, ">=400": 0}}
  platelets:
    band: platelets
    points: {"<20": 4, "[20, 50)": 3, "[50, 100)": 2, "[100, 150)": 1, ">=150": 0}
  bilirubin:
    band: bilirubin
    points: {"<20": 0, "[20, 33)": 1, "[33, 102)": 2, "[102, 204]": 3, ">204": 4}
  circulation:
    rules:
      - {when: {any: [dopamine > 15, epinephrine > 0.1, norepinephrine > 0.1]}, then: 4}
      - {when: {any: [dopamine > 5, epinephrine > 0, norepinephrine > 0]}, then: 3}
      - {when: {any: [dopamine > 0, dobutamine > 0]}, then: 2}
      - {when: mean_arterial_pressure < 70, then: 1}
    otherwise: 0
  gcs:
    band: gcs
    points: {"<6": 4, "[6, 10)": 3, "[10, 13)": 2, "[13, 15)": 1, ">=15": 0}
  kidneys:
    rules:
      - {when: {any: [creatinine > 440, urine_output < 200]}, then: 4}
      - {when: {any: [creatinine >= 300, urine_output < 500]}, then: 3}
    otherwise: {band: creatinine, points: {"<110": 0, "[110, 171)": 1, ">=171": 2}}
examples:
  - inputs: {spo2_fio2: 460, ventilated: false, platelets: 210, bilirubin: 10, mean_arterial_pressure: 90,
      dopamine: 0, dobutamine: 0, epinephrine: 0, norepinephrine: 0, gcs: 15, creatinine: 80}
    score: 0
  - inputs: {spo2_fio2: 200, ventilated: true, platelets: 99, bilirubin: 20, mean_arterial_pressure: 90, dopamine: 0,
      dobutamine: 0, epinephrine: 0, norepinephrine: 0.1, gcs: 12, creatinine: 171, urine_output: 150}
    score: 15
