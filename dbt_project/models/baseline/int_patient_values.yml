models:
  - name: int_patient_values
    description: >
      One row per patient and a column per variable, with derived values: what models and conditions read.

unit_tests:
  - name: bmi_classes_include_their_lower_bound
    model: int_patient_values
    description: A range settles whatever holds all of it.
    overrides:
      macros:
        get_variables: [{variable: comorbidity_count, derived_from: diabetes obesity}]
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,bmi,height,weight,ranges
          1,18.49,,,
          2,18.5,,,
          3,,160,64,
          4,29.99,200,200,
          5,30,,,
          6,40,,,
          7,,160,,
          8,,,,"{bmi=[30, 250]}"
          9,,,,"{bmi=[25, 29.9]}"
      - {input: ref('stg_variables'), rows: []}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,bmi,bmi_category,obesity
        1,18.49,underweight,false
        2,18.5,normal,false
        3,25,overweight,false
        4,29.99,overweight,false
        5,30,obesity_class_1_2,true
        6,40,obesity_class_3,true
        7,,unknown,
        8,,unknown,true
        9,,overweight,false

  - name: a_missing_input_derives_nothing
    model: int_patient_values
    description: Nor does a division by zero.
    overrides:
      macros:
        get_variables: [{variable: comorbidity_count, derived_from: diabetes obesity}]
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,systolic_bp,diastolic_bp,neutrophils,lymphocytes,gcs,diabetes,obesity
          1,100,55,6,1.5,15,true,true
          2,100,,6,0,14,true,
          3,,,,1,,false,false
      - {input: ref('stg_variables'), rows: []}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,mean_arterial_pressure,neutrophil_lymphocyte_ratio,altered_consciousness,avpu,comorbidity_count
        1,70,4,false,alert,2
        2,,,true,voice,
        3,,,,,0

  - name: egfr_is_reported_or_for_adults
    model: int_patient_values
    description: A reported value stands for both equations.
    overrides:
      macros:
        get_variables: [{variable: comorbidity_count, derived_from: diabetes obesity}]
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,age,sex,creatinine,egfr
          1,60,male,88.4,50
          2,17,male,88.4,
          3,60,,88.4,
      - {input: ref('stg_variables'), rows: []}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,egfr,egfr_2009
        1,50,50
        2,,
        3,,

  - name: a_derived_value_has_the_limits_of_a_recorded_one
    model: int_patient_values
    description: The limits include their ends, and nothing is derived from a rejected value.
    overrides:
      macros:
        get_variables: [{variable: comorbidity_count, derived_from: diabetes obesity}]
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,height,weight,lymphocytes,white_cells
          1,100,250,4,4
          2,100,250.1,4.1,4
          3,100,6,,
          4,100,5.9,,
      - {input: ref('stg_variables'), rows: []}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,bmi,obesity,lymphocyte_percent
        1,250,true,100
        2,,,
        3,6,false,
        4,,,

  - name: other_values_settle_a_blank
    model: int_patient_values
    description: A running drug settles the other doses, a device ventilation, and confusion an AVPU of alert.
    overrides:
      macros:
        get_variables: [{variable: comorbidity_count, derived_from: diabetes obesity}]
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,norepinephrine,oxygen_device,ventilated,gcs,confusion
          1,0.01,ventilator,,15,true
          2,0,non_invasive_ventilation,,8,true
          3,,high_flow,,,true
          4,,ventilator,false,,false
      - {input: ref('stg_variables'), rows: []}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
    expect:
      format: csv
      rows: |
        patient_key,dopamine,ventilated,avpu
        1,0,true,confused
        2,,,pain
        3,,false,confused
        4,,false,

  - name: bins_include_their_lower_bound_and_defaults_follow_derivation
    model: int_patient_values
    description: A range settles the bin that holds all of it, and takes no default. An infinite result is missing.
    # The columns blood_group and crp stand in for features, which a study's own names would add.
    overrides:
      macros:
        get_variables:
          - {variable: bmi, type: number, derived_from: height weight}
          - {variable: blood_group, type: category}
          - {variable: crp, type: number}
        get_default_values: [{dataset: d, variable: bmi, value: 22}]
        get_feature_definitions:
          - {feature: blood_group, kind: bins, variable: bmi, bins: [25, 30], sql: null, depth: 1, datasets: [d]}
          - {feature: crp, kind: sql, sql: 10 / (bmi - 25), depth: 1, datasets: [d]}
    given:
      - input: ref('int_measured_values')
        format: csv
        rows: |
          patient_key,dataset,bmi,height,weight,ranges
          1,d,,,,
          2,d,,200,100,
          3,d,30,,,
          4,d,,,,"{bmi=[30, 250]}"
          5,d,,,,"{bmi=[25, 30]}"
          6,other,,,,
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
      - {input: ref('egfr_equations'), format: sql, rows: select * from seeds.egfr_equations}
      - {input: ref('consciousness_levels'), format: sql, rows: select * from seeds.consciousness_levels}
      - {input: ref('bmi_categories'), format: sql, rows: select * from seeds.bmi_categories}
      - {input: ref('ventilation_devices'), format: sql, rows: select * from seeds.ventilation_devices}
      - {input: ref('variables'), format: sql, rows: select * from seeds.variables}
      - {input: ref('stg_variables'), rows: []}
    expect:
      format: csv
      rows: |
        patient_key,bmi,blood_group,crp
        1,22,<25,-3.3333333333333335
        2,25,25 to <30,
        3,30,>=30,2
        4,,>=30,
        5,,,
        6,,,
