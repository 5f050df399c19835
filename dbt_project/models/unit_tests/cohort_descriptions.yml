unit_tests:
  - name: characteristics_compare_each_group_with_its_reference
    description: >
      Group a has ages 1, 3, 5 and group b has 5, 7, 9. Both variances are 4, so the standardised difference is
      (7 - 3) / 2. The missing group is never the reference, and a grouping with one group is left out.
    model: baseline_characteristics
    overrides:
      macros: {fetch_rows: []}
    given:
      - input: ref('int_group_members')
        format: csv
        rows: |
          analysis,cohort,patient_key,grouped_by,patient_group,preference
          v,main,1,arm,a,1
          v,main,2,arm,a,1
          v,main,3,arm,a,1
          v,main,4,arm,b,2
          v,main,5,arm,b,2
          v,main,6,arm,b,2
          v,main,7,arm,b,2
          v,main,8,arm,,0
          v,main,1,site,only,1
      - input: ref('int_baseline_values')
        format: csv
        rows: |
          patient_key,variable,value
          1,age,1
          2,age,3
          3,age,5
          4,age,5
          5,age,7
          6,age,9
          1,died,1
      - input: ref('stg_variables')
        rows: [{variable: age, type: number, unit: years}, {variable: died, type: boolean}]
      - {input: "source('raw', 'own_variables')", rows: [{variable: died}]}
      - {input: ref('stg_outcome_definitions'), rows: [{outcome: death, variable: died}]}
      - &no_coverage {input: ref('int_dataset_variables'), rows: []}
      - &no_labels {input: ref('int_measured_baseline'), rows: []}
      - &main_cohort {input: "source('raw', 'cohorts')", rows: [{analysis: v, cohort: main, dataset: d}]}
      - &analyses {input: ref('int_analyses'), rows: [{analysis: v, is_synthetic: true}]}
    expect:
      format: csv
      rows: |
        patient_group,reference_group,characteristic,category,n_patients,n_available,mean,std_dev,lower_quartile,median_value,upper_quartile,standardised_difference,reason
        a,a,age,all,3,3,3,2,2,3,4,,
        b,a,age,all,4,3,7,2,6,7,8,2,
        (missing),a,age,all,1,0,,,,,,,nobody in the group has such a value

  - name: characteristics_count_levels_and_ranges_among_the_known
    description: A proportion's denominator is the patients with a value. A range is a category beside the exact values.
    model: baseline_characteristics
    overrides:
      macros: {fetch_rows: []}
    given:
      - input: ref('int_group_members')
        format: sql
        rows: |
          select 'v' as analysis, 'main' as cohort, range as patient_key, 'cohort' as grouped_by,
              'main' as patient_group, 0 as preference
          from range(1, 6)
      - input: ref('int_baseline_values')
        format: csv
        rows: |
          patient_key,variable,value,label
          1,diabetes,1,
          2,diabetes,0,
          3,diabetes,0,
          4,diabetes,0,
          1,asthma,0,
          1,sex,,female
          2,sex,,male
          1,crp,,<5
          2,crp,10,
          3,crp,20,
          4,crp,60,
      - input: ref('stg_variables')
        format: csv
        rows: |
          variable,type
          diabetes,boolean
          asthma,boolean
          sex,category
          crp,number
      - {input: "source('raw', 'own_variables')", rows: []}
      - {input: ref('stg_outcome_definitions'), rows: []}
      - *no_coverage
      - *no_labels
      - *main_cohort
      - *analyses
    expect:
      format: csv
      rows: |
        characteristic,category,n_patients,n_available,n_in_category,proportion,median_value
        diabetes,true,5,4,1,0.25,
        asthma,true,5,1,0,0,
        sex,female,5,2,1,0.5,
        sex,male,5,2,1,0.5,
        crp,<5,5,4,1,0.25,
        crp,exact values,5,3,,,20

  - name: case_mix_summarises_each_input_by_site_and_quarter
    description: >
      A patient counts once, however many imputed copies they have. A patient with no site is in no site's subgroup.
      An input that is no variable, and a single predictor, which has no version, are left out.
    model: case_mix
    given:
      - input: ref('int_analysis_models')
        rows:
          - {analysis: v, model: m, version: 1, required_inputs: "[age]", optional_inputs: "[olink.IL6]"}
          - {analysis: v, model: age, required_inputs: "[age]", optional_inputs: "[]"}
      - input: ref('int_cohort_values')
        format: sql
        rows: |
          select 'v' as analysis, 'd' as dataset, *
          from (
              values (1, 'A', '2020Q1'), (1, 'A', '2020Q1'), (2, 'A', null), (3, null, null), (4, 'B', null)
          ) as patients (_own_patient_key, site, enrollment_quarter)
      - input: ref('int_baseline_values')
        format: csv
        rows: |
          patient_key,variable,value
          1,age,50
          2,age,70
          3,age,60
      - {input: ref('stg_variables'), rows: [{variable: age}]}
      - *analyses
    expect:
      format: csv
      rows: |
        model,variable,subgroup,n_patients,share_missing,mean,std_dev
        m,age,all,4,0.25,60,10
        m,age,site=A,2,0,60,14.142135624
        m,age,site=B,1,1,,
        m,age,enrollment_quarter=2020Q1,1,0,50,

  - name: missingness_lists_what_a_dataset_has_or_maps
    description: A mapped variable with no values is wholly missing. One that this dataset does not map is left out.
    model: missingness
    given:
      - {input: "source('raw', 'prediction_times')", rows: []}
      - input: ref('stg_patients')
        rows: [{dataset: d}, {dataset: d}, {dataset: d}, {dataset: d}, {dataset: e}]
      - input: ref('int_dataset_variables')
        format: csv
        rows: |
          dataset,variable,n_patients,n_derived,n_ranges
          d,age,4,0,1
          d,bmi,1,1,0
          d,crp,0,0,0
          d,urea,0,0,0
          e,crp,0,0,0
          e,age,1,0,0
      - input: ref('stg_fields')
        rows: [{dataset: d, name: crp, role: variable}, {dataset: d, name: urea, role: event}]
      - input: source('raw', 'datasets')
        rows: [{dataset: d, is_synthetic: false}, {dataset: e, is_synthetic: true}]
    expect:
      format: csv
      rows: |
        dataset,variable,n_patients,n_available,n_derived,n_ranges,share_missing,is_synthetic
        d,age,4,4,0,1,0,false
        d,bmi,4,1,1,0,0.75,false
        d,crp,4,0,0,0,1,false
        e,age,1,1,0,0,0,true

  - name: eligibility_joins_the_main_cohorts_conditions_in_order
    model: analyses
    given:
      - {input: ref('int_analyses'), rows: [{analysis: v}, {analysis: unrestricted}]}
      - input: source('raw', 'cohort_rules')
        format: csv
        rows: |
          analysis,cohort,step,condition
          v,main,2,adult
          v,main,1,confirmed
          v,later,3,recent
    expect:
      rows: [{analysis: v, eligibility: confirmed and adult}, {analysis: unrestricted, eligibility: null}]

  - name: attrition_subtracts_each_step_in_order
    description: >
      A rule that excludes nobody keeps its row, and patients for whom a rule is unknown have their own. Exclusions
      from the whole analysis continue the main cohort's steps. Those from one model or a validation cohort have no step.
    model: attrition
    given:
      - input: ref('int_eligibility')
        format: csv
        rows: |
          analysis,cohort,failed_step,is_unknown
          v,main,1,false
          v,main,1,false
          v,main,1,true
          v,main,,
          v,main,,
          v,main,,
          v,main,,
          v,later,,
      - {input: ref('int_analysis_points'), rows: []}
      - {input: "source('raw', 'prediction_times')", rows: []}
      - input: source('raw', 'cohort_rules')
        rows: [{analysis: v, cohort: main, step: 1, rule: adults}, {analysis: v, cohort: main, step: 2, rule: tested}]
      - input: ref('int_results')
        format: sql
        rows: |
          select 'v' as analysis, true as is_synthetic, [
              {'cohort': 'main', 'model': null, 'outcome': null, 'reason': 'no arm', 'n_excluded': 1},
              {'cohort': 'main', 'model': null, 'outcome': null, 'reason': 'early event', 'n_excluded': 2},
              {'cohort': 'main', 'model': 'm', 'outcome': null, 'reason': 'missing: age', 'n_excluded': 1},
              {'cohort': 'later', 'model': null, 'outcome': null, 'reason': 'no arm', 'n_excluded': 1}
          ] as exclusions
      - input: source('raw', 'cohorts')
        rows: [{analysis: v, cohort: main, dataset: d}, {analysis: v, cohort: later, dataset: e}]
      - *analyses
    expect:
      format: csv
      rows: |
        cohort,dataset,step,model,reason,n_excluded,n_remaining
        main,d,0,,in the dataset,0,7
        main,d,1,,does not meet: adults,2,5
        main,d,1,,not known whether: adults,1,4
        main,d,2,,does not meet: tested,0,4
        main,d,3,,early event,2,2
        main,d,4,,no arm,1,1
        main,d,,m,missing: age,1,
        later,e,0,,in the dataset,0,1
        later,e,,,no arm,1,
