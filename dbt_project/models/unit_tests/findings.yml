unit_tests:
  - name: findings_are_numbered_by_step_and_then_as_written
    model: findings
    given:
      - input: ref('int_results')
        format: sql
        rows: |
          select
              analysis, step_order, false as is_synthetic,
              list_transform(topics, lambda topic: {'topic': topic, 'finding': topic}) as findings
          from (
              values ('v', 3, ['batch']), ('v', 1, ['headline', 'caveat']), ('v', 2, []), ('w', 2, ['selection'])
          ) as steps (analysis, step_order, topics)
    expect:
      format: csv
      rows: |
        analysis,position,topic
        v,1,headline
        v,2,caveat
        v,3,batch
        w,1,selection
