# 8,000 stays in intensive care from the PhysioNet/Computing in Cardiology Challenge 2012, with a file for each stay.
#
# The data (ODC-By) are set-a.zip, set-b.zip, Outcomes-a.txt and Outcomes-b.txt, from
# https://physionet.org/content/challenge-2012/1.0.0/. Put them, unopened, in `data` beside this file.
# Credit: Silva I, Moody G, Scott DJ, Celi LA, Mark RG. Computing in Cardiology 2012;39:245-248.
#
# first_day: SOFA computed at 24 hours, beside the given one. Of the 3,715 stays of set a that have both, 2,567 (69%)
# agree exactly, the given score is higher in 1,135 and lower in 13. Their AUCs for death are 0.618 and, given, 0.628.
# - 915 differences fit vasopressors, which the files lack: the excess would put circulation at 2 to 4 points, and
#   in 678 at exactly 4. The given score is higher for 34% of those with a mean pressure under 70, and 10% of the rest.
# - 102 disappear if FiO2 and ventilation hold for 24 hours after they are recorded, where Wardhouse allows 4.
# - The other 131 are unexplained.
#
# early_warning: MEWS every 4 hours, for a first mean pressure under 60 within 12 hours. Death and discharge are
# given in whole days and follow the records, so they give no lead time. Ventilation is timed, but the files have a
# respiratory rate only for stays that were never ventilated: so it cannot be the outcome, and MEWS is judged on
# those stays alone. It predicts little: AUC 0.557 in 823 stays, 373 with the event. A cut-off of 4 catches 22% of
# events, 5.7 hours ahead, with 78 alerts for each 100 patient-days and 5.8 to evaluate for each true one.
#
# two_days: a lasso on every aggregate of the 48 hours, fitted to set a and validated on set b. Its AUC is 0.851 by
# nested cross-validation and 0.871 (0.856 to 0.886) on set b, where the given SAPS-I has 0.671 and SOFA 0.654.
datasets:
  set_a:
    sources:
      outcomes: data/Outcomes-a.txt
      records: {file: data/set-a.zip/set-a/*.txt, id_from_file_name: true}
    patients: &patients
      query: select *, 2 as recorded_days from outcomes
      id: RecordID
      follow_up_days: recorded_days   # the records end at 48 hours
      variables:
        died: {column: In-hospital_death, type: boolean}
        given_sofa: {column: SOFA, type: number, missing: [-1]}
        given_saps1: {column: SAPS-I, type: number, missing: [-1]}
    after_follow_up: censored
    measurements: &measurements
      - query: select * from records where Parameter in ('Age', 'Gender', 'Height', 'ICUType')
        id: id_from_file_name
        variable: Parameter
        value: {column: Value, missing: [-1]}
        names:
          Age: age
          Gender: {variable: sex, codes: {0: female, 1: male}}
          Height: {variable: height, unit: cm}
          ICUType: {variable: icu_type, type: category, codes: {1: coronary, 2: cardiac_surgery, 3: medical, 4: surgical}}
      - query: select * from records where Parameter not in ('RecordID', 'Age', 'Gender', 'Height', 'ICUType')
        id: id_from_file_name
        hours: Time
        variable: Parameter
        value: {column: Value, missing: [-1]}
        repeats: mean
        include_unmapped_variables: true    # ALP, Cholesterol, Mg, SaO2, TroponinI and TroponinT
        names:
          Albumin: {variable: albumin, unit: g/dL}
          ALT: {variable: alt, unit: U/L}
          AST: {variable: ast, unit: U/L}
          Bilirubin: {variable: bilirubin, unit: mg/dL}
          BUN: {variable: bun, unit: mg/dL}
          Creatinine: {variable: creatinine, unit: mg/dL}
          DiasABP: diastolic_bp
          FiO2: fio2
          GCS: gcs
          Glucose: {variable: glucose, unit: mg/dL}
          HCO3: bicarbonate
          HCT: haematocrit
          HR: heart_rate
          K: potassium
          Lactate: {variable: lactate, unit: mmol/L}
          MAP: &lower_pressure {variable: mean_arterial_pressure, repeats: min}
          MechVent: ventilated
          Na: sodium
          NIDiasABP: diastolic_bp
          NIMAP: *lower_pressure
          NISysABP: systolic_bp
          PaCO2: {variable: arterial_pco2, unit: mmHg}
          PaO2: {variable: arterial_po2, unit: mmHg}
          pH: arterial_ph
          Platelets: {variable: platelets, unit: 10^9/L}
          RespRate: {variable: respiratory_rate, missing: [0]}
          SysABP: systolic_bp
          Temp: {variable: temperature, unit: C}
          Urine: {variable: urine_volume, unit: mL, repeats: sum}
          WBC: {variable: white_cells, unit: 10^9/L}
          Weight: {variable: weight, unit: kg}
    events: &events
      - query: select * from records where Parameter in ('MAP', 'NIMAP') and Value::double >= 10 and Value::double < 60
        id: id_from_file_name
        hours: Time
        name: hypotension
    default_values: &default_values
      ventilated: false               # MechVent is recorded only while it is 1
      dopamine: 0 ug/kg/min           # the files have no drugs
      dobutamine: 0 ug/kg/min
      epinephrine: 0 ug/kg/min
      norepinephrine: 0 ug/kg/min
      bilirubin: 0.5 mg/dL            # not measured is taken as normal
      pao2_fio2: 400 mmHg
  set_b:
    sources:
      outcomes: data/Outcomes-b.txt
      records: {file: data/set-b.zip/set-b/*.txt, id_from_file_name: true}
    patients: *patients
    after_follow_up: censored
    measurements: *measurements
    default_values: *default_values

features:
  shock_index: {sql: heart_rate / systolic_bp}

outcomes:
  died: {variable: died}
  hypotension_12h: {event: hypotension, within_hours: 12}

analyses:
  first_day:
    kind: validate
    dataset: set_a
    outcome: died
    models: [sofa_24h]
    predictors: {given_sofa: higher}
    prediction_times: {hours: [24]}
    missing: complete_case
  early_warning:
    kind: validate
    dataset: set_a
    outcome: hypotension_12h
    models: [mews]
    predictors: {shock_index: higher}
    cutoffs: {mews: [3, 4, 5], shock_index: [0.7, 0.9, 1]}
    prediction_times: {interval_hours: 4, from_hours: 4, until_hours: 36}
    missing: complete_case
    bootstraps: 100
  two_days:
    kind: develop
    dataset: set_a
    outcome: died
    predictors: [age, sex, height, icu_type]
    aggregate_variables: all
    prediction_times: {hours: [48]}
    folds: 5
    outer_folds: 5
    repeats: 1
    bootstraps: 0
    validate_on: {set_b: {dataset: set_b}}
    compare_with: {predictors: {given_saps1: higher, given_sofa: higher}}
