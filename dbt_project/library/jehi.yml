title: Jehi model for a positive test
citation: Jehi L, et al. Chest 2020. doi:10.1016/j.chest.2020.05.580, with the authors' calculator.
status: single_source
notes: >-
  The calculator's equation, with its own values for missing laboratory and area inputs, and without the second
  logistic step that it later added. It is very probably the paper's nomogram, but matches the printed example only
  in part: the paper gives 13.79% for a man whose BMI, origin and postcode it does not state. Define the outcome
  positive_test to validate it.
outcome: positive_test
output: logit
inputs:
  age: years
  sex: category
  ethnicity: category
  bmi: kg/m2
  hispanic_origin: {type: category, if_missing: unknown, optional: true}
  smoking: {type: category, if_missing: unknown, optional: true}
  platelets: {unit: 10^9/L, if_missing: 238, optional: true}
  ast: {unit: U/L, if_missing: 23, optional: true}
  area_income: {unit: 1000 USD, if_missing: 56.101, optional: true}
  area_density: {unit: /km2, if_missing: 1163.0001, optional: true}
  chloride: {unit: mmol/L, if_missing: 101, optional: true}
  creatinine: {unit: mg/dL, if_missing: 0.85, optional: true}
  haematocrit: {unit: "%", if_missing: 38.7, optional: true}
  potassium: {unit: mmol/L, if_missing: 4, optional: true}
  covid_exposure: boolean
  family_covid: boolean
  cough: boolean
  fever: boolean
  fatigue: boolean
  sputum: boolean
  flu_like_symptoms: boolean
  diarrhoea: boolean
  loss_of_appetite: boolean
  vomiting: boolean
  asthma: boolean
  coronary_artery_disease: boolean
  cancer: boolean
  transplant: boolean
  connective_tissue_disease: boolean
  inflammatory_bowel_disease: boolean
  immunosuppressive_treatment: boolean
  influenza_vaccine: boolean
  pneumococcal_vaccine: boolean
  nsaid: boolean
  steroid: boolean
  carvedilol: boolean
  ace_inhibitor: boolean
  angiotensin_receptor_blocker: boolean
  melatonin: boolean
intercept: -6.8314047
terms:
  sex: {category: sex, points: {female: 0, male: 0.50099021}}
  race:
    category: ethnicity
    points: {asian: 0, black: 0.95506387, white: 0.27706313, other: -0.13615823, mixed: -0.13615823}
    unscored: {hispanic: "this model takes race as ethnicity, and Hispanic origin apart from it"}
  hispanic_origin: {category: hispanic_origin, points: {hispanic: 0, non_hispanic: -0.57047701, unknown: -0.48561286}}
  smoking: {category: smoking, points: {current: 0, former: 1.1062719, never: 1.2742523, unknown: 1.4887334}}
  covid_exposure: {linear: covid_exposure, coefficient: 0.32981944}
  family_covid: {linear: family_covid, coefficient: 0.64273098}
  cough: {linear: cough, coefficient: 0.58864438}
  fever: {linear: fever, coefficient: 0.79436538}
  fatigue: {linear: fatigue, coefficient: 0.37271441}
  sputum: {linear: sputum, coefficient: -0.14264686}
  flu_like_symptoms: {linear: flu_like_symptoms, coefficient: 0.41643274}
  diarrhoea: {linear: diarrhoea, coefficient: 0.30767382}
  loss_of_appetite: {linear: loss_of_appetite, coefficient: 0.55731252}
  vomiting: {linear: vomiting, coefficient: -1.1005449}
  asthma: {linear: asthma, coefficient: -0.20225055}
  coronary_artery_disease: {linear: coronary_artery_disease, coefficient: -0.2915762}
  cancer: {linear: cancer, coefficient: -0.087412581}
  transplant: {linear: transplant, coefficient: -0.11542716}
  connective_tissue_disease: {linear: connective_tissue_disease, coefficient: -0.3308003}
  inflammatory_bowel_disease: {linear: inflammatory_bowel_disease, coefficient: -0.034007181}
  immunosuppressive_treatment: {linear: immunosuppressive_treatment, coefficient: -0.031237669}
  influenza_vaccine: {linear: influenza_vaccine, coefficient: -0.45654051}
  pneumococcal_vaccine: {linear: pneumococcal_vaccine, coefficient: -0.034966535}
  nsaid: {linear: nsaid, coefficient: -0.11893737}
  steroid: {linear: steroid, coefficient: -0.3790772}
  carvedilol: {linear: carvedilol, coefficient: -0.1129015}
  ace_inhibitor: {linear: ace_inhibitor, coefficient: -0.14115996}
  angiotensin_receptor_blocker: {linear: angiotensin_receptor_blocker, coefficient: 0.073490518}
  melatonin: {linear: melatonin, coefficient: -0.33749904}
  age:
    spline: age
    slope: 0.039720118
    cubes: {21.99281: -6.0027158e-6, 47.97014: 1.1917031e-5, 74.33575: -5.9143153e-6}
  bmi:
    spline: bmi
    slope: 0.012286021
    cubes: {22.33501: -2.5859868e-5, 28.53731: 4.4969304e-5, 36.93058: -1.9109436e-5}
  platelets:
    spline: platelets
    slope: -0.0079035012
    cubes: {198: 5.1614672e-7, 239: -9.7619054e-7, 285: 4.6004382e-7}
  ast:
    spline: ast
    slope: 0.11621071
    cubes: {20: -0.0012138332, 24: 0.0024276664, 28: -0.0012138332}
  area_income:
    spline: area_income
    slope: 0.0086756173
    cubes: {28.418: -6.4128686e-7, 58.5: 1.0668967e-6, 103.826: -4.2560983e-7}
  area_density: {linear: area_density, transform: log10_1p, coefficient: 0.33334605}
  chloride: {linear: chloride, coefficient: -0.038364194}
  creatinine: {linear: creatinine, coefficient: 0.0049505418}
  haematocrit: {linear: haematocrit, coefficient: 0.042078588}
  potassium: {linear: potassium, coefficient: -0.13210575}
examples:
  - inputs: {age: 60, sex: male, ethnicity: white, bmi: 21, hispanic_origin: non_hispanic, smoking: former,
      covid_exposure: true, family_covid: true, cough: true, fever: true, fatigue: false, sputum: false,
      flu_like_symptoms: false, diarrhoea: false, loss_of_appetite: false, vomiting: false, asthma: false,
      coronary_artery_disease: true, cancer: false, transplant: false, connective_tissue_disease: false,
      inflammatory_bowel_disease: false, immunosuppressive_treatment: false, influenza_vaccine: false,
      pneumococcal_vaccine: false, nsaid: false, steroid: false, carvedilol: false, ace_inhibitor: false,
      angiotensin_receptor_blocker: false, melatonin: true}
    score: -1.9420
    risk: 0.1254
  - inputs: {age: 60, sex: male, ethnicity: black, bmi: 21, hispanic_origin: non_hispanic, smoking: former,
      covid_exposure: true, family_covid: true, cough: true, fever: true, fatigue: false, sputum: false,
      flu_like_symptoms: false, diarrhoea: false, loss_of_appetite: false, vomiting: false, asthma: false,
      coronary_artery_disease: true, cancer: false, transplant: false, connective_tissue_disease: false,
      inflammatory_bowel_disease: false, immunosuppressive_treatment: false, influenza_vaccine: false,
      pneumococcal_vaccine: false, nsaid: false, steroid: false, carvedilol: false, ace_inhibitor: false,
      angiotensin_receptor_blocker: false, melatonin: true}
    score: -1.2640
    risk: 0.2203
