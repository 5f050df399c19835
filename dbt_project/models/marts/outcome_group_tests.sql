{# Generated from the table declarations by `make tables`. #}
{{ analysis_result('outcome_group_tests') }}
