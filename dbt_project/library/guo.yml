title: Guo early warning score (EWAS)
citation: Guo Y, et al. Preprint doi:10.1101/2020.04.17.20064691.
status: weights_not_found
notes: >-
  The items are from Gupta 2020, which does not say whether D-dimer is in FEU. The weights add up to 4.5, so a count
  of the items is not this score.
outcome: deterioration_14d
output: points
inputs:
  age: years
  chronic_disease: boolean
  neutrophil_lymphocyte_ratio: ratio
  crp: mg/L
  d_dimer: ng/mL FEU
terms:
  age: {when: age >= 51, coefficient: unknown}  # over 50 completed years
  chronic_disease: {when: chronic_disease, coefficient: unknown}
  nlr: {when: neutrophil_lymphocyte_ratio > 5, coefficient: unknown}
  crp: {when: crp > 25, coefficient: unknown}
  d_dimer: {when: d_dimer > 800, coefficient: unknown}
