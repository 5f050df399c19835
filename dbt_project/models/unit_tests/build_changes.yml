unit_tests:
  - name: a_limit_is_breached_beyond_its_bounds_or_with_no_estimate
    description: >
      An estimate equal to a bound passes. The drop in patients is from the previous build, 200, to this one, 150.
    model: limit_checks
    given:
      - input: source('history', 'limits')
        format: csv
        rows: |
          position,metric,at_least,at_most,model,variable,subgroup
          1,auc,0.75,,,,all
          2,auc,0.5,0.625,a,,site=*
          3,brier,,0.25,,,all
          4,patient_drop,,0.25,,,all
          5,patients,151,,,,all
          6,share_missing,,0.1,,crp,all
      - input: ref('metrics')
        format: csv
        rows: |
          analysis,model,subgroup,metric,estimate
          v,a,all,auc,0.75
          v,b,all,auc,0.7499
          v,c,all,auc,
          v,a,site=A,auc,0.625
          v,a,site=B,auc,0.6251
          v,b,site=A,auc,0.1
      - input: ref('builds')
        rows:
          - {is_current: true, built_at: "2021-01-03", patient_counts: '{"d": 150}'}
          - {is_current: false, built_at: "2021-01-02", patient_counts: '{"d": 200, "removed": 9}'}
          - {is_current: false, built_at: "2021-01-01", patient_counts: '{"d": 999}'}
      - {input: "source('raw', 'datasets')", rows: [{dataset: d}]}
      - input: ref('missingness')
        rows: [{dataset: d, variable: crp, share_missing: 0.5}, {dataset: d, variable: urea, share_missing: 0.9}]
    expect:
      format: csv
      rows: |
        limit_number,estimate,is_breached,message
        1,0.75,false,"Limit 1: auc is 0.75 for v, a; it must be at least 0.75."
        1,0.7499,true,"Limit 1: auc is 0.7499 for v, b; it must be at least 0.75."
        1,,true,"Limit 1: auc could not be computed for v, c."
        2,0.625,false,"Limit 2: auc is 0.625 for v, a, site=A; it must be at least 0.5 and at most 0.625."
        2,0.6251,true,"Limit 2: auc is 0.6251 for v, a, site=B; it must be at least 0.5 and at most 0.625."
        3,,true,Limit 3: no brier matches it.
        4,0.25,false,Limit 4: patient_drop is 0.25 for d; it must be at most 0.25.
        5,150,true,Limit 5: patients is 150 for d; it must be at least 151.
        6,0.5,true,"Limit 6: share_missing is 0.5 for d, crp; it must be at most 0.1."

  - name: a_metric_changes_by_more_than_rounding_or_in_its_patients
    description: The comparison is with the latest past build. A metric that appears or disappears has changed.
    model: metric_changes
    given:
      - input: ref('metrics')
        format: csv
        rows: |
          analysis,dataset,outcome,evaluation,subgroup,metric,model,estimate,n_patients
          v,d,o,e,all,auc,rounding,0.5000000005,10
          v,d,o,e,all,auc,moved,0.75,10
          v,d,o,e,all,auc,resized,0.5,11
          v,d,o,e,all,auc,failed,,10
          v,d,o,e,all,auc,never_computed,,10
          v,d,o,e,all,auc,added,0.5,10
      - input: source('history', 'past_builds')
        format: sql
        rows: |
          select built_at, list({
              'analysis': 'v', 'dataset': 'd', 'outcome': 'o', 'evaluation': 'e', 'subgroup': 'all', 'metric': 'auc',
              'model': model, 'estimate': estimate::double, 'n_patients': 10, 'is_synthetic': false
          }) as metrics
          from (
              values (2, 'rounding', 0.5), (2, 'moved', 0.5), (2, 'resized', 0.5), (2, 'failed', 0.5),
              (2, 'never_computed', null), (2, 'removed', 0.5), (1, 'older', 0.9)
          ) as past (built_at, model, estimate)
          group by built_at
      - {input: ref('input_changes'), rows: [{input: labs.csv}, {input: duckdb}]}
    expect:
      format: csv
      rows: |
        model,previous_estimate,estimate,difference,previous_n_patients,n_patients,changed_inputs
        moved,0.5,0.75,0.25,10,10,"duckdb, labs.csv"
        resized,0.5,0.5,0,10,11,"duckdb, labs.csv"
        failed,0.5,,,10,10,"duckdb, labs.csv"
        added,,0.5,,,10,"duckdb, labs.csv"
        removed,0.5,,,10,,"duckdb, labs.csv"

  - name: no_metric_changes_in_a_first_build
    model: metric_changes
    given:
      - {input: ref('metrics'), rows: [{model: m, metric: auc, estimate: 0.5}]}
      - input: source('history', 'past_builds')
        format: sql
        rows: |
          select 1 as built_at, [{
              'analysis': '', 'dataset': '', 'outcome': '', 'evaluation': '', 'subgroup': '', 'metric': '',
              'model': '', 'estimate': 0.5, 'n_patients': 10, 'is_synthetic': false
          }] as metrics
          where false
      - {input: ref('input_changes'), rows: []}
    expect: {rows: []}

  - name: inputs_are_compared_with_the_previous_build
    model: input_changes
    given:
      - input: ref('builds')
        rows:
          - is_current: true
            built_at: "2021-01-03"
            input_checksums: '{"same.csv": "a", "edited.csv": "b", "new.csv": "c"}'
            package_versions: '{"duckdb": "2"}'
            study_file: edited
          - is_current: false
            built_at: "2021-01-02"
            input_checksums: '{"same.csv": "a", "edited.csv": "x", "old.csv": "d"}'
            package_versions: '{"duckdb": "1"}'
            study_file: original
          - {is_current: false, built_at: "2021-01-01", input_checksums: '{"older.csv": "e"}', package_versions: "{}"}
    expect:
      format: csv
      rows: |
        kind,input,change
        file,edited.csv,changed
        file,new.csv,added
        file,old.csv,removed
        file,wardhouse.yml,changed
        package,duckdb,changed

  - name: no_input_changes_in_a_first_build
    model: input_changes
    given:
      - input: ref('builds')
        rows: [{is_current: true, input_checksums: '{"a.csv": "a"}', package_versions: "{}", study_file: text}]
    expect: {rows: []}
