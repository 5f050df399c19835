title: Colombi clinical model
citation: Colombi D, et al. Radiology 2020. doi:10.1148/radiol.2020201433, Table 3.
status: single_source
notes: >-
  No intercept was published. Higher platelets do add risk. Hypertension is not counted as cardiovascular disease.
outcome: deterioration_in_hospital
output: logit
inputs:
  age: years
  cardiovascular_disease: boolean
  platelets: 10^9/L
  ldh: U/L
  crp: mg/L
intercept: unknown
terms:
  age: {when: age >= 69, coefficient: 1.2}  # over 68 completed years
  cardiovascular_disease: {when: cardiovascular_disease, coefficient: 1.3}
  platelets: {when: platelets > 180, coefficient: 1.0}
  ldh: {when: ldh > 347, coefficient: 1.1}
  crp: {when: crp > 76, coefficient: 1.0}
examples:
  - inputs: {age: 66, cardiovascular_disease: false, platelets: 210, ldh: 395, crp: 96.7}
    score: 3.1
  - inputs: {age: 38, cardiovascular_disease: false, platelets: 260, ldh: 190, crp: 8}
    score: 1.0
