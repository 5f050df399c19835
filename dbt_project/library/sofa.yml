title: Sequential Organ Failure Assessment
citation: Vincent JL, et al. Intensive Care Med 1996.
status: confirmed
notes: >-
  Scored from baseline values, not the worst of a day. Where urine output was not recorded, creatinine alone scores
  the kidneys. The cut-offs were rounded separately for each unit, and a value takes those of its own.
outcome: death_in_hospital
output: points
inputs:
  pao2_fio2:
    unit: mmHg
    cutoffs_in: {unit: kPa, step: 0.1, cutoffs: {100: 13.3, 200: 26.7, 300: 40, 400: 53.3}}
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
      - {when: {all: [ventilated, pao2_fio2 < 100]}, then: 4}
      - {when: {all: [ventilated, pao2_fio2 < 200]}, then: 3}
    otherwise: {band: pao2_fio2, points: {"<300": 2, "[300, 400)": 1, ">=400": 0}}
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
  - inputs: {pao2_fio2: 420, ventilated: false, platelets: 210, bilirubin: 10, mean_arterial_pressure: 90,
      dopamine: 0, dobutamine: 0, epinephrine: 0, norepinephrine: 0, gcs: 15, creatinine: 80}
    score: 0
  - inputs: {pao2_fio2: 150, ventilated: true, platelets: 99, bilirubin: 20, mean_arterial_pressure: 90, dopamine: 0,
      dobutamine: 0, epinephrine: 0, norepinephrine: 0.1, gcs: 12, creatinine: 171, urine_output: 150}
    score: 15
