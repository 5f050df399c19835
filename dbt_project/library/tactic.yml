title: TACTIC trial entry score
citation: Kulkarni S, et al. Trials 2020;21:626.
status: single_source
notes: The items are confirmed by Gupta 2020; one point for each is from the trial's protocol alone.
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
terms:
  age: {when: age >= 41, coefficient: 1}  # over 40 completed years
  sex: {category: sex, points: {female: 0, male: 1}}
  ethnicity: {category: ethnicity, points: {white: 0, black: 1, asian: 1, hispanic: 1, mixed: 1, other: 1}}
  diabetes: {when: diabetes, coefficient: 1}
  hypertension: {when: hypertension, coefficient: 1}
  neutrophils: {when: neutrophils > 8, coefficient: 1}
  crp: {when: crp > 40, coefficient: 1}
  radiograph: {when: rale_score > 3, coefficient: 1}
examples:
  - inputs: {age: 66, sex: male, ethnicity: white, diabetes: false, hypertension: true, neutrophils: 6.0, crp: 96.7,
      rale_score: 4}
    score: 5
  - inputs: {age: 38, sex: female, ethnicity: white, diabetes: false, hypertension: false, neutrophils: 3.0, crp: 8,
      rale_score: 0}
    score: 0
