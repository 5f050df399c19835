unit_tests:
  - name: predictions_keep_unscored_patients_and_mark_synthetic_analyses
    model: predictions
    given:
      - input: ref('int_predictions')
        format: sql
        rows: |
          select 'm' as model, 'd' as dataset, *
          from (
              values ('real', '1', 2.0, 0.25, 0.5, null), ('made_up', '2', null, null, null, 'missing: age')
          ) as predictions (analysis, patient_id, score, risk, uncorrected_risk, reason)
      - input: ref('int_analyses')
        rows: [{analysis: real, is_synthetic: false}, {analysis: made_up, is_synthetic: true}]
      - {input: "source('raw', 'prediction_times')", rows: []}
    expect:
      format: csv
      rows: |
        analysis,patient_id,score,risk,uncorrected_risk,reason,is_synthetic
        real,1,2,0.25,0.5,,false
        made_up,2,,,,missing: age,true

  - name: components_pair_each_term_with_its_contribution
    description: A patient with no score has no components. A contribution of zero is kept.
    model: score_components
    given:
      - input: ref('int_predictions')
        format: sql
        rows: |
          select 'v' as analysis, 'm' as model, 'd' as dataset, *
          from (values ('1', 3.0, [3.0, 0.0]), ('2', null, null)) as predictions (patient_id, score, components)
      - input: ref('int_analysis_models')
        rows: [{analysis: v, model: m, term_names: "[age, urea]"}, {analysis: other, model: m, term_names: "[sex]"}]
      - {input: ref('int_analyses'), rows: [{analysis: v}]}
      - {input: "source('raw', 'prediction_times')", rows: []}
    expect:
      rows: [{patient_id: "1", term: age, contribution: 3}, {patient_id: "1", term: urea, contribution: 0}]

  - name: each_benefit_index_is_paired_with_its_fallback
    description: The compiled SQL sees both scores. The reason stays that of the patient's own index.
    model: benefit_scores
    overrides:
      macros:
        fetch_rows:
          - analysis: b
            model: full
            fallback: basic
            benefit_sql: &benefit_sql >
              {'benefit_index': coalesce(score, "fallback score"), 'odds_ratio': 0.5, 'benefit_group': 'B2',
              'two_groups': 'B', 'is_fallback': score is null and "fallback score" is not null}
          - {analysis: b, model: basic, fallback: null, benefit_sql: *benefit_sql}
    given:
      - input: ref('int_predictions')
        format: sql
        rows: |
          select 'd' as dataset, patient_key::varchar as patient_id, *
          from (
              values
              ('b', 'full', 1, 0.0, null),
              ('b', 'basic', 1, 9.0, null),
              ('b', 'full', 2, null, 'missing: crp'),
              ('b', 'basic', 2, -1.0, null),
              ('b', 'full', 3, null, 'missing: crp, age'),
              ('b', 'basic', 3, null, 'missing: age'),
              ('b', 'news', 1, 7.0, null),
              ('other', 'basic', 3, 5.0, null)
          ) as predictions (analysis, model, patient_key, score, reason)
      - {input: ref('int_fitted_models'), rows: []}
      - {input: ref('int_analysis_models'), rows: []}
      - {input: ref('int_analyses'), rows: [{analysis: b}, {analysis: other}]}
    expect:
      format: csv
      rows: |
        model,patient_id,benefit_index,benefit_group,two_way_group,scored_by,reason
        full,1,0,B2,B,full,
        full,2,-1,B2,B,basic,missing: crp
        full,3,,B2,B,,"missing: crp, age"
        basic,1,9,B2,B,basic,
        basic,2,-1,B2,B,basic,
        basic,3,,B2,B,,missing: age

  - name: scored_cohort_column_names_are_unique_in_any_case
    description: >
      A fixed name, then a variable, keeps a name that two columns want. The other gets the first 8 digits of the MD5
      of its kind, analysis and name, as does a name over 63 characters. A library model has one column for all analyses.
    model: scored_cohort_columns
    given:
      - {input: "source('raw', 'prediction_times')", rows: []}
      - input: ref('int_dataset_variables')
        format: csv
        rows: |
          variable,n_patients,n_ranges
          crp,2,1
          absent,0,0
          Site,1,0
          outcome_death,1,0
          olink.IL-6,1,0
          length_63_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,1,0
          length_64_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,1,0
      - input: ref('int_outcome_coverage')
        rows: [{outcome: death, is_binary: true}, {outcome: stroke, reason: not recorded, is_declared: false}]
      - input: ref('int_analysis_models')
        format: csv
        rows: |
          analysis,model,output,has_score,has_risk,reason
          v,news,points,true,false,
          w,news,points,true,false,
          v,sofa,points,true,false,no inputs
      - input: ref('int_fitted_models')
        format: csv
        rows: |
          analysis,model,output,has_score,has_risk
          v,v,logit,true,true
          w,basic,index,true,false
      - input: source('raw', 'cohorts')
        rows: [{analysis: v, cohort: main}, {analysis: v, cohort: later}]
    expect:
      format: csv
      rows: |
        column_name,kind
        crp,variable
        crp_low,range_low
        crp_high,range_high
        Site_de74c507,variable
        outcome_death,variable
        outcome_death_3d3dbb4d,outcome
        olink_IL_6,variable
        length_63_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,variable
        length_64_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_fbf44186,variable
        in_v,cohort
        in_v_later,cohort
        eligible_v,eligibility
        eligible_v_later,eligibility
        score_news,score
        score_v,score
        risk_v,risk
        benefit_index_w_basic,benefit_index
        benefit_group_w_basic,benefit_group
        two_way_group_w_basic,two_way_group

  - name: scored_cohort_has_one_row_for_each_patient
    description: >
      Patient 1 is analysed, 2 is eligible but left out by the analysis, and 3 is not eligible. A library model's
      column takes no score from a single predictor or a fitted model of its name. A range's open end is null.
    model: scored_cohort
    overrides:
      macros:
        get_named_features: []
        fetch_rows:
          - {position: 1, column_name: crp, kind: variable, name: crp}
          - {position: 2, column_name: crp_low, kind: range_low, name: crp}
          - {position: 3, column_name: crp_high, kind: range_high, name: crp}
          - {position: 4, column_name: in_v, kind: cohort, analysis: v, name: main}
          - {position: 5, column_name: eligible_v, kind: eligibility, analysis: v, name: main}
          - {position: 6, column_name: outcome_death, kind: outcome, name: death}
          - {position: 7, column_name: score_m, kind: score, analysis: null, name: m}
          - {position: 8, column_name: risk_refit_m, kind: risk, analysis: refit, name: m}
          - {position: 9, column_name: benefit_group_b, kind: benefit_group, analysis: b, name: b}
    given:
      - input: ref('int_patient_values')
        format: sql
        rows: |
          select
              *, 'd' as dataset, patient_key::varchar as patient_id, '' as person_id, '' as index_at, '' as site,
              '' as trial, '' as arm, '' as enrollment_quarter
          from (
              values (1, 12::double, null), (2, null, map {'crp': ['-infinity'::double, 5]}), (3, null, null)
          ) as patients (patient_key, crp, ranges)
      - input: ref('int_eligibility')
        format: csv
        rows: |
          analysis,cohort,patient_key,row_key,failed_step
          v,main,1,1,
          v,main,2,2,
          v,main,3,3,1
      - {input: ref('stg_patients'), rows: [{patient_key: 1}, {patient_key: 2}, {patient_key: 3}]}
      - {input: ref('int_points'), rows: []}
      - input: ref('int_results')
        format: sql
        rows: select 'v' as analysis, [{'cohort':'main', 'patient_key':2}] as excluded_patients, false as is_synthetic
      - input: ref('outcomes')
        format: csv
        rows: |
          dataset,patient_id,outcome,value
          d,1,death,1
          d,1,stroke,0
          d,2,death,0
          other,3,death,1
      - input: ref('int_predictions')
        format: sql
        rows: |
          select 'm' as model, analysis, patient_key, score::double as score, risk::double as risk
          from (
              values ('v', 1, 7, 0.5), ('refit', 1, 2, 0.25), ('single', 1, 1, null), ('single', 2, 1, null)
          ) as predictions (analysis, patient_key, score, risk)
      - {input: ref('int_fitted_models'), rows: [{analysis: refit, model: m}]}
      - {input: "source('raw', 'analysis_models')", rows: [{analysis: v, model: m}, {analysis: refit, model: m}]}
      - {input: ref('benefit_scores'), rows: [{analysis: b, model: b, dataset: d, patient_id: "2", benefit_group: B1}]}
      - {input: "source('raw', 'datasets')", rows: [{dataset: d}]}
      - {input: ref('scored_cohort_columns'), rows: []}
      - {input: ref('int_feature_values'), rows: []}
    expect:
      format: csv
      rows: |
        patient_id,crp,crp_low,crp_high,in_v,eligible_v,outcome_death,score_m,risk_refit_m,benefit_group_b
        1,12,,,true,true,1,7,0.25,
        2,,,5,false,true,0,,,B1
        3,,,,false,false,,,,
