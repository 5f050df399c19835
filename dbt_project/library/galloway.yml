title: Galloway score
citation: Galloway JB, et al. J Infect 2020. doi:10.1016/j.jinf.2020.05.064.
status: unconfirmed
notes: >-
  The items and cut-offs are from Table 1 of Gupta 2020. One point for each item was not seen in any source: check
  it against the paper before relying on it.
outcome: deterioration_in_hospital
output: points
inputs:
  age: years
  sex: category
  ethnicity: category
  diabetes: boolean
  hypertension: boolean
  neutrophils: 10^9/L
  crp: mg/L
  rale_score: points
  spo2: "%"
  creatinine: umol/L
  albumin: g/L
  chronic_lung_disease: boolean
terms:
  age: {when: age >= 41, coefficient: 1}  # over 40 completed years
  sex: {category: sex, points: {female: 0, male: 1}}
  ethnicity: {category: ethnicity, points: {white: 0, black: 1, asian: 1, hispanic: 1, mixed: 1, other: 1}}
  diabetes: {when: diabetes, coefficient: 1}
  hypertension: {when: hypertension, coefficient: 1}
  neutrophils: {when: neutrophils > 8, coefficient: 1}
  crp: {when: crp > 40, coefficient: 1}
  radiograph: {when: rale_score > 3, coefficient: 1}
  spo2: {when: spo2 < 93, coefficient: 1}
  creatinine: {when: creatinine > 100, coefficient: 1}
  albumin: {when: albumin < 34, coefficient: 1}
  chronic_lung_disease: {when: chronic_lung_disease, coefficient: 1}
examples:
  - inputs: {age: 66, sex: male, ethnicity: white, diabetes: false, hypertension: true, neutrophils: 6.0, crp: 96.7,
      rale_score: 4, spo2: 91, creatinine: 90, albumin: 37, chronic_lung_disease: false}
    score: 6
  - inputs: {age: 38, sex: female, ethnicity: white, diabetes: false, hypertension: false, neutrophils: 3.0, crp: 8,
      rale_score: 0, spo2: 98, creatinine: 62, albumin: 43, chronic_lung_disease: false}
    score: 0
