datasets:
  # Synthetic inpatients with the sizes of the IMPACC study: 1,102 at 15 centres, 305 severe, 99 deaths.
  # It has 592 features, or 123,000 in full. IL6, FGF23, LTA, TNFRSF11B and ribitol are planted; the rest is noise.
  omics_cohort:
    synthetic: true
    patients:
      file: omics_cohort.csv
      id: Participant
      site: Centre
      variables:
        trajectory: {column: Trajectory, type: number}
        in_icu: {column: ICU, type: boolean}
        age: Age
        sex: Sex
        ethnicity: Race
        hispanic_origin: Hispanic
        bmi: BMI
        hypertension: Hypertension
        diabetes: Diabetes
        spo2_fio2: SpO2/FiO2
        # The rest of what SOFA needs.
        ventilated: Ventilated
        gcs: GCS
        mean_arterial_pressure: MAP
        norepinephrine: Norepinephrine
        epinephrine: Epinephrine
        dopamine: Dopamine
        dobutamine: Dobutamine
        bilirubin: {column: Bilirubin, unit: mg/dL}
        platelets: {column: Platelets, unit: 10^9/L}
        creatinine: {column: Creatinine, unit: mg/dL}
    events:
      - {file: omics_cohort.csv, id: Participant, day: Last day, event: Left}
    omics:                            # a row for each sample, unless `layout` says otherwise
      - {file: omics_cohort_olink.csv, assay: olink, id: Participant}
      - {file: omics_cohort_metabolomics.csv, assay: metabolomics, id: Participant}
      - {file: omics_cohort_transcriptomics.csv, assay: transcriptomics, layout: samples_in_columns}

outcomes:
  severe_course: {variable: trajectory, at_least: 4}

analyses:
  # Does any laboratory feature add to what is known at the bedside? The paper's design, for each of its outcomes.
  severity: &omics_study
    kind: develop
    dataset: omics_cohort
    outcome: severe_course
    split: {test_share: 0.4, within: site}
    predictors: [spo2_fio2, age, bmi_category, sex, hypertension, diabetes, platelets, creatinine]
    max_missing: 0.2
    imputation: forest
    balance: true
    method: lasso_and_aic
    max_predictors: 3
    spline_knots: 0
    omics:
      assays: [olink, transcriptomics]  # in full: [olink, metabolomics, transcriptomics]
      max_features: 4
      together: false
    compare_with: {models: [sofa_spo2_rice], predictors: {spo2_fio2: lower}}
    subgroups: [in_icu, sex, ethnicity, hispanic_origin]
    forest_trees: 5                   # in full: 100
    # The paper has one split and no resampling. For a real study, delete these three lines and take the defaults.
    bootstraps: 20                    # in full: 0
    repeats: 1                        # in full: 0
    outer_folds: 5
  mortality:
    <<: *omics_study
    outcome: death_in_hospital_28d
    imputation: median                # in full: forest
    omics:
      assays: [olink, metabolomics]   # in full: [olink, metabolomics, transcriptomics]
      max_features: 2
    subgroups: [in_icu]
