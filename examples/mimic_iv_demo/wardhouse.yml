# Death in hospital for the 140 ICU stays of the MIMIC-IV Clinical Database Demo 2.2, predicted at hour 24 from the
# first day's laboratory values and earlier admissions' diagnoses. So few deaths show the method, and validate nothing.
#
# The data (ODbL) are on PhysioNet. Put the directories `hosp` and `icu`, unchanged, in `data` beside this file.
# Credit: Johnson A, Bulgarelli L, Pollard T, Horng S, Celi LA, Mark R; Beth Israel Deaconess Medical Center.
#
# `wardhouse init DIR data` drafts a fuller mapping of the same files.
datasets:
  mimic:
    sources:
      icustays: data/icu/icustays.csv.gz
      admissions: data/hosp/admissions.csv.gz
      patients: data/hosp/patients.csv.gz
      labevents: data/hosp/labevents.csv.gz
      d_labitems: data/hosp/d_labitems.csv.gz
      diagnoses_icd: data/hosp/diagnoses_icd.csv.gz
    patients:
      query: |
        select stay_id, subject_id, intime, gender,
          anchor_age::integer + year(intime::date) - anchor_year::integer as age
        from icustays
        left join patients using (subject_id)
      id: stay_id
      person: subject_id              # a person's stays are never split between training and testing
      index_time: intime
      variables: {age: age, sex: gender}
    measurements:
      - query: |
          select subject_id, charttime, storetime, label, fluid, valueuom,
            -- A result such as <0.2 has no valuenum, and is at the start of the comments.
            coalesce(valuenum, regexp_extract(comments, '^[<>]\d*\.?\d+')) as result
          from labevents
          left join d_labitems using (itemid)
        person: subject_id            # a quarter of the rows have no hadm_id
        only_rows: {fluid: Blood}     # other fluids share labels such as Glucose
        except_rows: {label: [D-Dimer, Lymphocytes, Neutrophils, Temperature]}   # not as the dictionary means them
        time: charttime
        available_time: storetime     # a result counts only once it was reported
        variable: label
        value: result
        unit: valueuom
        repeats: mean
        names:                        # a label that is a name in the dictionary, such as Sodium, needs no entry
          Bilirubin, Total: bilirubin
          Platelet Count: platelets
          Urea Nitrogen: bun
          White Blood Cells: white_cells
    coded_records:
      - query: |
          -- Diagnoses are coded at discharge, and a death may be timed after dischtime.
          select subject_id, icd_code, icd_version, greatest(dischtime, deathtime) as coded_time
          from diagnoses_icd
          left join admissions using (subject_id, hadm_id)
        person: subject_id
        time: coded_time
        code: icd_code
        code_system: {column: icd_version, codes: {9: icd9, 10: icd10}}
    events:
      - query: |
          select stay_id, hospital_expire_flag, coalesce(deathtime, dischtime) as end_time
          from icustays
          left join admissions using (subject_id, hadm_id)
        id: stay_id
        time: end_time
        event: {column: hospital_expire_flag, codes: {1: death, 0: discharge}}

features:                             # windows count back from the prediction time
  max_urea: {variable: urea, aggregate: max, window_hours: [-24, 0]}
  max_creatinine: {variable: creatinine, aggregate: max, window_hours: [-24, 0]}
  max_white_cells: {variable: white_cells, aggregate: max, window_hours: [-24, 0]}
  min_bicarbonate: {variable: bicarbonate, aggregate: min, window_hours: [-24, 0]}
  min_platelets: {variable: platelets, aggregate: min, window_hours: [-24, 0]}
  prior_heart_failure: {codes: {icd9: ["428*"], icd10: ["I50*"]}, scope: prior_stays}

analyses:
  single_predictors:
    kind: validate
    dataset: mimic
    outcome: death_in_hospital
    prediction_times: {hours: [24]}
    predictors:
      age: higher
      max_urea: higher
      max_creatinine: higher
      max_white_cells: higher
      min_bicarbonate: lower
      min_platelets: lower
      charlson_index: higher          # built in, from the codes known at hour 24
  first_day:
    kind: develop
    dataset: mimic
    outcome: death_in_hospital
    prediction_times: {hours: [24]}
    predictors: [age, max_urea, max_white_cells, min_bicarbonate, min_platelets, charlson_index, prior_heart_failure]
    spline_knots: 0                   # 18 deaths cannot support curves
    bootstraps: 200
    repeats: 1
