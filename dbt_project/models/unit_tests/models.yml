unit_tests:
  - name: a_model_is_computable_with_its_inputs_and_weights
    description: An unpublished intercept can be fitted, so it does not stop scoring. Nor does an outcome's absence.
    model: model_availability
    given:
      - input: ref('int_absent_inputs')
        format: csv
        rows: |
          dataset,model,absent_inputs
          d,complete,
          d,no_input,urea
          d,no_weights,
          d,no_intercept,
          d,undefined_outcome,
      - input: source('raw', 'models')
        format: csv
        rows: |
          model,lacks,outcome
          complete,,death
          no_input,,death
          no_weights,weights,
          no_intercept,intercept,support
          undefined_outcome,,stroke
      - input: ref('int_outcome_coverage')
        format: csv
        rows: |
          dataset,outcome,reason
          d,death,
          d,support,not recorded
          other,stroke,
      - {input: "source('raw', 'datasets')", rows: [{dataset: d}]}
    expect:
      format: csv
      rows: |
        model,is_computable,outcome_reason
        complete,true,
        no_input,false,
        no_weights,false,
        no_intercept,true,not recorded
        undefined_outcome,true,the study file defines no outcome named stroke

  - name: catalog_functions_have_unique_names_and_range_checks
    description: A fitted model whose name another model has, in any case, is prefixed with its analysis.
    model: model_catalog
    given:
      - input: source('raw', 'models')
        format: csv
        rows: |
          model,is_from_workspace,has_score,has_risk,required_inputs,optional_inputs,plain_score_sql
          news,false,true,true,[age],[smoker],age / 10
          mine,true,false,false,[smoker],[],
      - input: ref('int_fitted_models')
        format: csv
        rows: |
          analysis,model,has_score,has_risk,required_inputs,optional_inputs,plain_score_sql
          refit,NEWS,true,false,[smoker],[],smoker
          refit,unique,true,true,[smoker],[],smoker
      - input: ref('stg_variables')
        rows: [{variable: age, unit: years, lowest: 0, highest: 120}, {variable: smoker}]
      - {input: "source('raw', 'analyses')", rows: []}
      - {input: "source('raw', 'feature_definitions')", rows: []}
    expect:
      format: csv
      rows: |
        model,origin,inputs,score_function,risk_function,function_parameters,score_sql
        news,published,"age (years), smoker",models.news,models.news_risk,"""age"", ""smoker"" := null","case when ""age"" not between 0 and 120 then null else age / 10 end"
        mine,workspace,smoker,,,"""smoker""",
        NEWS,fitted,smoker,models.refit__NEWS,,"""smoker""",smoker
        unique,fitted,smoker,models.unique,models.unique_risk,"""smoker""",smoker

  - name: leaderboard_ranks_within_an_evaluation_of_a_whole_cohort
    description: >
      AUCs that are equal to 9 decimals tie, and a missing AUC has no rank. An apparent AUC is ranked apart. A fitted
      model replaces the library's model of the same name.
    model: model_leaderboard
    given:
      - input: ref('metrics')
        format: csv
        rows: |
          analysis,dataset,outcome,model,evaluation,subgroup,metric,estimate,ci_lower
          v,d,death,a,external,all,auc,0.8,0.7
          v,d,death,a,external,all,brier,0.125,0.1
          v,d,death,a,external,site=A,auc,0.99,
          v,d,death,b,external,all,auc,0.8000000000001,
          v,d,death,age,external,all,auc,0.79999999,
          v,d,death,c,external,all,auc,,
          v,d,death,refitted,apparent,all,auc,0.9,
          v,d,death,a,external,cohort=later,auc,0.6,
      - input: ref('int_analysis_models')
        format: csv
        rows: |
          analysis,model,title,outcome
          v,a,A,death
          v,b,B,stroke
          v,refitted,Published,stroke
      - {input: ref('int_fitted_models'), rows: [{analysis: v, model: refitted, title: Refitted, outcome: death}]}
      - input: source('raw', 'analysis_predictors')
        rows: [{analysis: v, variable: age}, {analysis: other, variable: b}]
    expect:
      format: csv
      rows: |
        model,subgroup,title,auc_rank,auc_lower,brier,brier_lower,is_single_predictor,is_intended_outcome
        a,all,A,1,0.7,0.125,0.1,false,true
        b,all,B,1,,,,false,false
        age,all,,3,,,,true,false
        c,all,,,,,,false,false
        refitted,all,Refitted,1,,,,false,true
        a,cohort=later,A,1,,,,false,true
