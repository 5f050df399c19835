name: wardhouse
version: "0.1.0"
require-dbt-version: ">=1.11.0"

# `wardhouse publish` accepts only what a complete, passing build left.
on-run-start: "{{ wardhouse.clear_build_record() }}"
on-run-end: "{{ wardhouse.record_complete_build(results) }}"

seeds:
  +schema: seeds
  +fast: false  # the fast path reads files from SQL, which is switched off

models:
  wardhouse:
    +materialized: replaced_table
    +schema: staging
    analyses:
      int_imputations: &python {+materialized: table}
      int_descriptions: *python
      int_fits: *python
      int_evaluations: *python
    core: &published
      +schema: core
      +contract: {enforced: true}
    marts:
      <<: *published
      +schema: marts
    audit:
      <<: *published
      +schema: audit

unit_tests:
  +enabled: "{{ (env_var('WARDHOUSE_UNIT_TESTS', '') != '') | as_bool }}"
