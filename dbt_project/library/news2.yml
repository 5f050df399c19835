title: National Early Warning Score 2
citation: Royal College of Physicians. National Early Warning Score (NEWS) 2. London, 2017.
status: confirmed
notes: >-
  SpO2 scale 1 applies unless a target of 88-92% is prescribed; the bands of scale 2 come from a single source.
  Temperature is banded as if rounded to one decimal, as the chart is.
outcome: deterioration_1d
output: points
inputs:
  respiratory_rate: /min
  spo2: "%"
  on_oxygen: boolean
  systolic_bp: mmHg
  heart_rate: /min
  altered_consciousness: boolean
  temperature: C
  hypercapnic_target: {type: boolean, if_missing: false, optional: true}
terms:
  respiratory_rate:
    band: respiratory_rate
    points: {"<=8": 3, "(8, 11]": 1, "(11, 20]": 0, "(20, 24]": 2, ">24": 3}
  spo2:
    rules:
      - when: not hypercapnic_target
        then: {band: spo2, points: {"<=91": 3, "(91, 93]": 2, "(93, 95]": 1, ">95": 0}}
      - when: {all: [on_oxygen, spo2 > 92]}
        then: {band: spo2, points: {"<=94": 1, "(94, 96]": 2, ">96": 3}}
    otherwise: {band: spo2, points: {"<=83": 3, "(83, 85]": 2, "(85, 87]": 1, ">87": 0}}
  oxygen: {when: on_oxygen, coefficient: 2}
  systolic_bp:
    band: systolic_bp
    points: {"<=90": 3, "(90, 100]": 2, "(100, 110]": 1, "(110, 220)": 0, ">=220": 3}
  heart_rate:
    band: heart_rate
    points: {"<=40": 3, "(40, 50]": 1, "(50, 90]": 0, "(90, 110]": 1, "(110, 130]": 2, ">130": 3}
  consciousness: {when: altered_consciousness, coefficient: 3}
  temperature:
    band: temperature
    points: {"<35.05": 3, "[35.05, 36.05)": 1, "[36.05, 38.05)": 0, "[38.05, 39.05)": 1, ">=39.05": 2}
examples:
  - inputs: {respiratory_rate: 24, spo2: 91, on_oxygen: false, systolic_bp: 131, heart_rate: 94,
      altered_consciousness: false, temperature: 38.2}
    score: 7
  - inputs: {respiratory_rate: 16, spo2: 98, on_oxygen: false, systolic_bp: 120, heart_rate: 78,
      altered_consciousness: false, temperature: 37.0}
    score: 0
  - inputs: {respiratory_rate: 24, spo2: 91, on_oxygen: false, systolic_bp: 131, heart_rate: 94,
      altered_consciousness: false, temperature: 38.2, hypercapnic_target: true}
    score: 4
