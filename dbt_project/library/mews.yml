title: Modified Early Warning Score
citation: Subbe CP, et al. QJM 2001.
status: confirmed
notes: >-
  Implementations differ at a pulse of exactly 40, which scores 2 here. The score has no level for new confusion,
  which is counted here as responding to voice.
outcome: deterioration_in_hospital
output: points
inputs:
  systolic_bp: mmHg
  heart_rate: /min
  respiratory_rate: /min
  temperature: C
  avpu: category
  confusion: {type: boolean, if_missing: false, optional: true}
terms:
  systolic_bp:
    band: systolic_bp
    points: {"<=70": 3, "(70, 80]": 2, "(80, 100]": 1, "(100, 200)": 0, ">=200": 2}
  heart_rate:
    band: heart_rate
    points: {"<=40": 2, "(40, 50]": 1, "(50, 100]": 0, "(100, 110]": 1, "(110, 130)": 2, ">=130": 3}
  respiratory_rate:
    band: respiratory_rate
    points: {"<9": 2, "[9, 15)": 0, "[15, 21)": 1, "[21, 30)": 2, ">=30": 3}
  temperature:
    band: temperature
    points: {"<35": 2, "[35, 38.5)": 0, ">=38.5": 2}
  consciousness:
    rules:
      - {when: {all: [avpu = alert, confusion]}, then: 1}
    otherwise: {category: avpu, points: {alert: 0, confused: 1, voice: 1, pain: 2, unresponsive: 3}}
examples:
  - inputs: {systolic_bp: 131, heart_rate: 94, respiratory_rate: 24, temperature: 38.2, avpu: alert}
    score: 2
  - inputs: {systolic_bp: 120, heart_rate: 78, respiratory_rate: 16, temperature: 37.0, avpu: alert}
    score: 1
