datasets:
  # Synthetic PCR tests, with the sizes of Jehi 2020: 11,672 at four sites, then 2,295 at a fifth.
  testing_registry:
    synthetic: true
    patients:
      file: testing_registry.csv
      id: Accession                   # a row is a test
      person: MRN                     # one person's tests stay on one side of every split
      index_time: Collected
      site: Site
      variables:
        pcr_positive: {column: PCR result, type: boolean, codes: {Detected: true, Not detected: false}}
        age: Age
        sex: Sex
        ethnicity: Race
        smoking: Smoking
        bmi: BMI
        area_income: {column: Area income ($), unit: USD}
        hypertension: Hypertension
        diabetes: Diabetes
        coronary_artery_disease: Coronary disease
        copd: COPD
        asthma: Asthma
        chronic_kidney_disease: Kidney disease
        cancer: Cancer
        transplant: Transplant
        connective_tissue_disease: Connective tissue disease
        inflammatory_bowel_disease: Inflammatory bowel disease
        influenza_vaccine: Flu vaccine
        pneumococcal_vaccine: Pneumococcal vaccine
        immunosuppressive_treatment: Immunosuppressant
        nsaid: NSAID
        steroid: Steroid
        carvedilol: Carvedilol
        ace_inhibitor: ACE inhibitor
        angiotensin_receptor_blocker: ARB
        melatonin: Melatonin
        covid_exposure: Known exposure
        family_covid: Family member ill
        cough: Cough
        fever: Fever
        fatigue: Fatigue
        sputum: Sputum
        flu_like_symptoms: Flu-like symptoms
        shortness_of_breath: Short of breath
        diarrhoea: Diarrhoea
        loss_of_appetite: Loss of appetite
        vomiting: Vomiting
        # Fewer than half had blood taken.
        platelets: {column: Platelets (K/uL), unit: K/uL}
        lymphocytes: {column: Lymphocytes (K/uL), unit: K/uL}
        haematocrit: Haematocrit (%)
        ast: {column: AST (U/L), unit: U/L}
        albumin: {column: Albumin (g/dL), unit: g/dL}
        urea: {column: Urea nitrogen (mg/dL), unit: mg/dL BUN}
        creatinine: {column: Creatinine (mg/dL), unit: mg/dL}
        chloride: Chloride (mEq/L)
        potassium: Potassium (mEq/L)

outcomes:
  pcr_positive: {variable: pcr_positive}

analyses:
  # Who will test positive? A lasso with splines, validated on later tests from another site.
  positive_test:
    kind: develop
    dataset: testing_registry
    outcome: pcr_positive
    where: site <> 'South Coast'
    validate_on:
      south_coast: {dataset: testing_registry, where: site = 'South Coast'}
    predictors: [
      age, sex, ethnicity, smoking, bmi, area_income,
      hypertension, diabetes, coronary_artery_disease, copd, asthma, chronic_kidney_disease, cancer, transplant,
      connective_tissue_disease, inflammatory_bowel_disease,
      influenza_vaccine, pneumococcal_vaccine, immunosuppressive_treatment, nsaid, steroid, carvedilol,
      ace_inhibitor, angiotensin_receptor_blocker, melatonin,
      covid_exposure, family_covid, cough, fever, fatigue, sputum, flu_like_symptoms, shortness_of_breath,
      diarrhoea, loss_of_appetite, vomiting,
      platelets, lymphocytes, haematocrit, ast, albumin, urea, creatinine, chloride, potassium
    ]
    interactions: [[age, sex]]
    leave_one_site_out: true
    bootstraps: 50                    # in full: 1000
    repeats: 1                        # in full: 5
    imputation_bootstraps: 5          # in full: 1000
    imputations: 1                    # of each resample, when median imputation is compared with chained; default 5
    imputation_iterations: 5          # as in R's mice; default 10
