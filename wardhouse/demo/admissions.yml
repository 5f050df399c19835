datasets:
  # Synthetic admissions, shaped like Table 2 of Gupta 2020. In a mapping, the key is ours and the value is your column.
  admissions:
    synthetic: true                   # marks every result; leave it out for real patients
    patients:
      file: admissions.csv
      id: Hospital number
      index_time: Admitted
      follow_up_end: Last checked
      site: Hospital
      variables:
        age: Age
        sex: Sex
        ethnicity: Ethnicity
        clinical_frailty_scale: Frailty
        transferred_in: Transfer
        hospital_acquired: Hospital acquired
        pcr_confirmed: PCR positive
        rale_score: RALE
        pneumonia: Pneumonia
        infiltrates: Pneumonia
        hypertension: Hypertension
        cardiovascular_disease: Heart disease
        coronary_artery_disease: Coronary disease
        chronic_lung_disease: Lung disease
        copd: COPD
        sleep_apnoea: Sleep apnoea
        diabetes: Diabetes
        obesity: Obesity
        chronic_kidney_disease: Kidney disease
        liver_disease: Liver disease
        dementia: Dementia
        neurological_disease: Neurological disease
        connective_tissue_disease: Connective tissue disease
        hiv: HIV
        cancer: Cancer
        immunosuppression: Immunosuppression
        chronic_disease: Any chronic disease
    measurements:
      - file: admissions_vitals.csv   # wide: a column for each variable
        id: Hospital number
        time: Taken
        variables:
          respiratory_rate: Resp rate
          heart_rate: Pulse
          systolic_bp: Systolic
          diastolic_bp: Diastolic
          temperature: {column: Temp, unit: C}
          spo2: SpO2
          oxygen_device: Device
          oxygen_flow: Flow
          gcs: GCS
      - file: admissions_labs.csv     # long: a row for each result
        id: Hospital number
        time: Taken
        variable: Test
        value: Result
        unit: Units
        names:
          CRP: crp
          Lymphocytes: lymphocytes
          Neutrophils: neutrophils
          White cells: white_cells
          Platelets: platelets
          LDH: ldh
          D-dimer: d_dimer
          Urea: urea
          Creatinine: creatinine
          Albumin: albumin
    events:
      - {file: admissions_events.csv, id: Hospital number, time: When, event: What}

analyses:
  # Which published score works here, and does any beat age or oxygen saturation alone?
  # With no `outcome`, each model is judged on the one that it was made for, and all on the common ones.
  published_scores:
    kind: validate
    dataset: admissions
    eligibility: &eligible [adults, no_transfers, no_hospital_acquired]
    models: all
    predictors: gupta
    refit: [guo, huang]               # their weights were not found, so they are fitted here as guo_refit, huang_refit
    recalibrate: [xie]
    spline_checks: true
    predictor_optimism: true
    bootstraps: 100                   # in full: 200

  # The paper's sensitivity analyses, here for a few of the models.
  complete_cases: &sensitivity
    kind: validate
    dataset: admissions
    eligibility: *eligible
    models: [news2, curb65, carr_final, xie]
    predictors: {age: higher, spo2_room_air: lower}
    common_outcomes: []
    subgroups: []
    missing: complete_case
  confirmed_cases:
    <<: *sensitivity
    missing: impute
    where: pcr_confirmed
  without_early_events:
    <<: *sensitivity
    missing: impute
    exclude_early_events: {within_hours: 4}
