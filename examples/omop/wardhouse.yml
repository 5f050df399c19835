# 28 synthetic people in OMOP CDM 5.4, as `wardhouse init DIR Synthea27Nj_5.4.zip` maps them.
#
# The data (Apache-2.0, OHDSI, generated with Synthea) are in the GitHub repository OHDSI/EunomiaDatasets.
# Put the zip, unopened, in `data` beside this file. The cohort is each person's first inpatient visit.
# The draft also stores the source codes of conditions and drugs, and has no `features`.
datasets:
  omop:
    synthetic: true
    sources:
      condition_occurrence: data/Synthea27Nj_5.4.zip/CONDITION_OCCURRENCE.csv
      visit_occurrence: data/Synthea27Nj_5.4.zip/VISIT_OCCURRENCE.csv
    patients:
      file: data/Synthea27Nj_5.4.zip/VISIT_OCCURRENCE.csv
      id: person_id
      only_rows: {visit_concept_id: [9201, 262]}
      repeats: earliest
      index_time: {date: visit_start_date, time: visit_start_datetime}
      follow_up_end: {date: visit_end_date, time: visit_end_datetime}
      site: care_site_id
    measurements:
      - file: data/Synthea27Nj_5.4.zip/PERSON.csv
        id: person_id
        unknown_patients: ignore
        birth_date: birth_datetime
        variables:
          sex: {column: gender_concept_id, codes: {8507: male, 8532: female}, missing: [0]}
          ethnicity: {column: race_concept_id, codes: {8527: white, 8516: black, 8515: asian, 8657: other, 8557: other}, missing: [0]}
          hispanic_origin: {column: ethnicity_concept_id, codes: {38003563: hispanic, 38003564: non_hispanic}, missing: [0]}
      - file: data/Synthea27Nj_5.4.zip/MEASUREMENT.csv
        id: person_id
        unknown_patients: ignore
        time: {date: measurement_date, time: measurement_datetime}
        variable: measurement_concept_id
        value: value_as_number
        unit:                         # the standard concept; the source's text only where there is none
          - column: unit_concept_id
            codes: {8541: /min, 8554: "%", 8582: cm, 8636: g/L, 8713: g/dL, 8748: ug/L, 8753: mmol/L, 8840: mg/dL,
                    8845: pg/mL, 8848: 10*3/uL, 8876: "mm[Hg]", 9529: kg, 9531: kg/m2, 586323: Cel}
            missing: [0]
          - unit_source_value
        comparator: {column: operator_concept_id, codes: {0: "=", 4172703: "=", 4171756: "<", 4171754: "<=", 4172704: ">", 4171755: ">="}}
        names:
          3000285: sodium
          3000483: glucose
          3000905: white_cells
          3000963: haemoglobin
          3001122: ferritin
          3004249: systolic_bp
          3004295: bun
          3004501: glucose
          3005456: potassium
          3006923: alt
          3009542: haematocrit
          3012888: diastolic_bp
          3013682: bun
          3013721: ast
          3014576: chloride
          3016502: spo2
          3016723: creatinine
          3018572: chloride
          3019550: sodium
          3020891: temperature
          3023103: potassium
          3023314: haematocrit
          3024128: bilirubin
          3024171: respiratory_rate
          3024561: albumin
          3024929: platelets
          3025315: weight
          3027018: heart_rate
          3036277: height
          3038553: bmi
          3051825: creatinine
          36306105: troponin
    coded_records:
      - query: |
          select person_id, condition_concept_id,
            -- A condition may be coded at discharge, so it counts from the day after its visit.
            1 + greatest(condition_start_date::date, (
              select max(visit_end_date::date) from visit_occurrence as visit
              where visit.person_id = condition_occurrence.person_id and (
                visit.visit_occurrence_id = condition_occurrence.visit_occurrence_id
                or visit_concept_id in ('9201', '262')
                and condition_start_date::date between visit_start_date::date and visit_end_date::date
              )
            )) as known_date
          from condition_occurrence
        id: person_id
        unknown_patients: ignore
        time: known_date
        code: {column: condition_concept_id, missing: [0]}
        code_system: omop
      - file: data/Synthea27Nj_5.4.zip/DRUG_EXPOSURE.csv
        id: person_id
        unknown_patients: ignore
        time: {date: drug_exposure_start_date, time: drug_exposure_start_datetime}
        code: {column: drug_concept_id, missing: [0]}
        code_system: omop
    events:
      - file: data/Synthea27Nj_5.4.zip/VISIT_OCCURRENCE.csv
        id: person_id
        unknown_patients: ignore
        only_rows: {visit_concept_id: [9201, 262]}
        except_rows: {visit_type_concept_id: 32220}    # still in hospital on the day of the extract
        time: {date: visit_end_date, time: visit_end_datetime}
        name: discharge
      - file: data/Synthea27Nj_5.4.zip/DEATH.csv
        id: person_id
        unknown_patients: ignore
        time: {date: death_date, time: death_datetime}
        name: death

features:                             # by standard concept id
  essential_hypertension: {codes: [320128], code_system: omop}
  on_simvastatin: {codes: [1539411, 1539463], code_system: omop, window_days: [-365, 0]}
