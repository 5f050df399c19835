title: Ji CALL score
citation: Ji D, et al. Clin Infect Dis 2020. doi:10.1093/cid/ciaa414.
status: confirmed
notes: The lowest score is 4. Sources differ at an LDH of exactly 250, which scores 1 here.
outcome: deterioration_10d
output: points
inputs:
  hypertension: boolean
  diabetes: boolean
  cardiovascular_disease: boolean
  chronic_lung_disease: boolean
  hiv: boolean
  age: years
  lymphocytes: 10^9/L
  ldh: U/L
terms:
  comorbidity:
    rules:
      - {when: {any: [hypertension, diabetes, cardiovascular_disease, chronic_lung_disease, hiv]}, then: 4}
    otherwise: 1
  age: {band: age, points: {"<61": 1, ">=61": 3}}  # over 60 completed years
  lymphocytes: {band: lymphocytes, points: {"<=1": 3, ">1": 1}}
  ldh: {band: ldh, points: {"<=250": 1, "(250, 500]": 2, ">500": 3}}
examples:
  - inputs: {hypertension: true, diabetes: false, cardiovascular_disease: false, chronic_lung_disease: false,
      hiv: false, age: 66, lymphocytes: 0.9, ldh: 395}
    score: 12
  - inputs: {hypertension: false, diabetes: false, cardiovascular_disease: false, chronic_lung_disease: false,
      hiv: false, age: 38, lymphocytes: 1.8, ldh: 190}
    score: 4
